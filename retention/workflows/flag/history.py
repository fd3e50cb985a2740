"""What earlier scoring runs said of students."""

from functools import reduce

import numpy as np
import pandas as pd

from retention.decisions.queue import has_real_id
from retention.memo import remember
from retention.models.model import RISK
from retention.store import database, files, records
from retention.store.database import Record
from retention.tables.columns.cohorts import cohort_keys
from retention.tables.values.text import match_names
from retention.workflows.data.datasets import Dataset, load_schema
from retention.workflows.data.identity import column_now


def scorings(project_id: int, by: tuple[str, ...] = ("import_id",)) -> list[Record]:
    """The last run of each import, or of whatever else is named, oldest first."""
    runs = reversed(database.find(records.runs, project_id=project_id))
    return sorted({tuple(getattr(run, name) for name in by): run for run in runs}.values(), key=lambda run: run.id)


@remember(lambda run, dataset, current: (run.scores_file, run.threshold, dataset.record.students_file, current), 200)
def as_scored(run: Record, dataset: Dataset, current: bool) -> pd.DataFrame:
    """Of all the students or the current ones, those that it scored: `risk`, `flagged`, and their index `then`."""
    rows, schema = dataset.roll.current if current else dataset.roll.rows, dataset.schema
    scored, ids, person = _scored(run.import_id, run.scores_file)
    own_columns = {name: name for name in ids} | match_names(ids, schema.columns)
    names = [column_now(run.project_id, name, schema) if name == person else own_columns[name] for name in ids]
    if not (ids and has_real_id(schema) and set(names) <= set(schema.columns)):
        return pd.DataFrame(
            {"risk": [], "flagged": pd.Series(dtype=bool), "then": pd.Series(dtype=int)}, index=rows.index[:0]
        )
    own = pd.DataFrame({"key": _key(rows, names).array, "now": rows.index, "own": cohort_keys(rows, schema).array})
    pairs = own.merge(scored, on="key")
    pairs = pairs[(pairs["own"] == pairs["cohort"]) | (pairs["own"] == "") | (pairs["cohort"] == "")]
    # A run that had no cohorts was of each person's latest one.
    pairs = pairs.sort_values("now").drop_duplicates("then", keep="last").drop_duplicates("now").set_index("now")
    return pairs[["risk", "then"]].assign(flagged=pairs["risk"] >= run.threshold).rename_axis(None)


def previous(run: Record, dataset: Dataset) -> pd.DataFrame:
    """As the last different data scored them. The same file sorted afresh, or sent again, is no news."""
    now = np.sort(_scored(run.import_id, run.scores_file)[0]["risk"])
    for earlier in reversed(scorings(run.project_id)):
        then = _scored(earlier.import_id, earlier.scores_file)[0]["risk"]
        if earlier.import_id != run.import_id and not (len(then) == len(now) and np.allclose(np.sort(then), now)):
            return as_scored(earlier, dataset, current=True)
    return pd.DataFrame(columns=["risk", "flagged"], dtype=float)


def risk_over_time(dataset: Dataset, student: int) -> pd.DataFrame:
    """One student's risk at each scoring, and why it moved."""
    steps, last = [], None
    for run in scorings(dataset.project_id, ("import_id", "model_id")):
        if student in (found := as_scored(run, dataset, current=True)).index:
            now = run, database.get(records.models, run.model_id), found.at[student, "then"]
            cause = _cause(last, now) if last else "first scored"
            steps.append((run.created_at, found.at[student, "risk"], run.threshold, now[1].version, cause))
            last = now
    return pd.DataFrame(steps, columns=["scored", "risk", "threshold", "version", "cause"])


def _cause(before: tuple[Record, Record, int], after: tuple[Record, Record, int]) -> str:
    (old_run, old_model, _), (run, model, _) = before, after
    if old_model.id == model.id:
        return "new data"
    if (old_model.import_id, old_model.recipe) == (
        model.import_id,
        model.recipe,
    ) and old_model.checkpoint != model.checkpoint:
        return "new data"  # The same training, read at a later checkpoint.
    if old_run.import_id == run.import_id:
        return "a new model"
    imports = [database.get(records.imports, each.import_id) for each in (old_run, run)]
    used = [name for name in old_model.findings["importance"] if name in load_schema(imports[0]).columns]
    used = [name for name in used if name in load_schema(imports[1]).columns]
    old, new = (
        files.load_columns(each.students_file, used).loc[[step[2]]].astype("str").to_csv(index=False)
        for each, step in zip(imports, (before, after), strict=True)
    )
    same = old == new and imports[0].sources == imports[1].sources
    return "a new model" if same else "new data and a new model"


def _key(rows: pd.DataFrame, names: list[str]) -> pd.Series:
    first, *others = (rows[name].astype("str").fillna("") for name in names)
    return reduce(lambda key, part: key + "\t" + part, others, first)


@remember(most=200)
def _scored(import_id: int, scores_file: str) -> tuple[pd.DataFrame, tuple[str, ...], str]:
    record = database.get(records.imports, import_id)
    schema, risk = load_schema(record), files.load_columns(scores_file, [RISK])[RISK]
    if not has_real_id(schema):
        return pd.DataFrame({"risk": risk}), (), ""
    rows, ids = files.load_columns(record.students_file, schema.key).loc[risk.index], list(schema.id)
    columns = {"key": _key(rows, ids).array, "cohort": cohort_keys(rows, schema).array}
    return pd.DataFrame(columns | {"risk": risk.to_numpy(), "then": risk.index}), schema.id, schema.person
