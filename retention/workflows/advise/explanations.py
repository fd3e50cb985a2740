"""The list of students, and the reasons behind each one's risk."""

from dataclasses import dataclass, replace
from functools import reduce

import pandas as pd

from retention.memo import remember
from retention.models.explaining.reasons import breakdown, top_reasons
from retention.models.model import BASE, FOLD, RISK, SCORE
from retention.signals.features import weekly_name
from retention.tables.columns.schema import Schema
from retention.tables.guards.predictors import predictor_values
from retention.tables.rows.students import identities
from retention.tables.values import vocabulary
from retention.tables.values.text import mentions
from retention.workflows.access import Actor
from retention.workflows.flag.scoring import Scores
from retention.workflows.train.training import load_model


@dataclass(frozen=True)
class Explanation:
    risk: float
    flagged: bool
    base: float
    score: float  # The base value plus every SHAP value.
    log_odds: bool
    predictors: pd.DataFrame


def student_list(scores: Scores, students: pd.Index | None = None) -> pd.DataFrame:
    """The ID columns, `risk`, `flagged` and three reasons, for all the students or those given."""
    rows = scores.rows if students is None else scores.rows.loc[students]
    assessed = scores.assessed.loc[rows.index]
    reasons = top_reasons(rows, assessed[scores.version.predictors], scores.schema, scores.version.typical)
    results = pd.DataFrame({"risk": assessed[RISK], "flagged": scores.flagged[rows.index]})
    return pd.concat([identities(rows, scores.schema), results, reasons], axis=1)


@remember(lambda scores, students: (scores.stored_as, students.to_numpy().tobytes()), 100)
def stored_reasons(scores: Scores, students: pd.Index) -> pd.Series:
    """The two main reasons of a project's own scores, a line each. They do not change with the threshold."""
    reasons = student_list(scores, students).iloc[:, -3:]
    return (reasons["reason_1"] + "\n" + reasons["reason_2"]).str.strip()


def student_names(rows: pd.DataFrame, schema: Schema) -> pd.Series:
    """The ID, and after it the name if the data has one that is neither ignored nor protected."""
    first, *others = (values.astype("str") for _, values in identities(rows, schema).items())
    named = [
        name
        for name, column in schema.columns.items()
        if column.role == "predictor" and mentions(name, vocabulary.NAME)
    ]
    parts = [rows[name].astype("str").fillna("") for name in named if name not in schema.id]
    others += [reduce(lambda start, part: start + " " + part, parts).str.strip()] if parts else []
    return reduce(
        lambda start, part: start + " · " + part.fillna(""), others, first if schema.id else "Row " + first
    ).str.removesuffix(" · ")


def with_reasons(actor: Actor, project: str, scores: Scores, students: pd.Index | None = None) -> Scores:
    """Works out any reasons that a slow learner left for later: the flagged students', or those of the ones given."""
    base = scores.assessed[BASE]
    base = base[scores.flagged] if students is None else base[students]
    wanted = base.index[base.isna()]
    if wanted.empty:
        return scores
    version, model = load_model(actor, project, scores.version)
    frame = predictor_values(scores.rows.loc[wanted], scores.schema, version.predictors)
    return replace(
        scores, assessed=scores.assessed.fillna(model.explain(frame, scores.assessed.loc[wanted, FOLD].to_numpy()))
    )


@remember(lambda actor, project, scores, student: (scores.stored_as, scores.threshold, student), 200)
def explain_student(actor: Actor, project: str, scores: Scores, student: int) -> Explanation:
    assessed = with_reasons(actor, project, scores, pd.Index([student])).assessed.loc[student]
    version = scores.version
    predictors = breakdown(
        scores.rows.loc[[student]],
        assessed[version.predictors].astype(float).to_frame().T,
        scores.schema,
        version.typical,
    )
    flagged = bool(scores.flagged[student])
    return Explanation(
        assessed[RISK], flagged, assessed[BASE], assessed[SCORE], version.calibrations[0].log_odds, predictors
    )


def weekly_activity(scores: Scores, student: int) -> dict[str, pd.DataFrame]:
    """For each log, the student's events in each week that the model saw, beside the mean of their cohort."""
    rows, cohort, found = scores.rows, scores.schema.cohort, {}
    peers = rows[cohort].eq(rows.loc[student, cohort]) | (rows.index == student) if cohort else slice(None)
    for source in scores.version.dataset.sources:
        weeks = {week: name for week in range(1, 54) if (name := weekly_name(source.recipe.name, week)) in rows}
        own = rows.loc[student, list(weeks.values())].astype(float)
        if own.notna().any():
            table = pd.DataFrame({"student": own, "cohort": rows.loc[peers, own.index].mean()})
            found[source.recipe.name] = table.set_axis(list(weeks))
    return found
