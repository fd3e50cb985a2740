"""An advisor's students, and what is done for each. This is an advisor's only way to the data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import partial

import pandas as pd

from retention.decisions import queue
from retention.decisions.queue import progress_for
from retention.errors import ChangedMeanwhileError, InputError
from retention.memo import remember
from retention.store import database, records
from retention.tables.columns.cohorts import cohort_keys
from retention.tables.columns.schema import Schema
from retention.tables.values.text import fold
from retention.workflows.access import ADVISING, ANALYSING, ANYONE, Actor, NotAllowedError, audit, may, membership
from retention.workflows.administer.team import list_supports, support_for
from retention.workflows.advise.explanations import Explanation, explain_student, weekly_activity, with_reasons
from retention.workflows.advise.listing import student_list
from retention.workflows.data.datasets import open_dataset
from retention.workflows.data.notes import notes_on, progress_on
from retention.workflows.flag import history
from retention.workflows.flag.scoring import Scores, project_scores
from retention.workflows.projects import open_project

MOST_CHARACTERS = 10_000
_ONE_VIEW, _ONE_ENTRY = timedelta(minutes=10), timedelta(seconds=5)


@dataclass(frozen=True, eq=False)
class Caseload:
    scores: Scores  # Of these students alone.
    queue: pd.DataFrame
    advisors: pd.Series
    mine: pd.Series
    takes_notes: bool
    weekly: Callable[[int], dict[str, pd.DataFrame]]  # Its cohort means are of all the students.


@dataclass(frozen=True)
class Case:
    person: str  # "" if the project has no real ID.
    cohort: str
    explanation: Explanation  # Its predictors have their `support`.
    over_time: pd.DataFrame
    weekly: dict[str, pd.DataFrame]
    notes: pd.DataFrame


def open_caseload(actor: Actor, project: str) -> Caseload:
    scores = _scores(actor, project)
    owner, member = scores.dataset.project_id, membership(actor)
    # All that a caseload follows from, beside the scores themselves.
    state = (
        actor.trusted,
        member,
        date.today(),
        *(database.state(table, project_id=owner) for table in (records.notes, records.runs)),
    )
    return _caseload(actor, scores, state)


def open_case(actor: Actor, project: str, caseload: Caseload, student: int) -> Case:
    """The view goes into the audit log."""
    scores, reader = caseload.scores, actor.checked(ANYONE)
    row, schema = scores.rows.loc[[student]], scores.schema
    _check_theirs(actor, row, schema)
    person = str(row[schema.person].iloc[0]) if schema.person else ""
    seen = {
        "project": project,
        "action": "viewed a student",
        "person": person,
        "detail": "" if person else f"row {student + 1}",
    }
    last = database.latest(records.audit, None, created_by=actor.name, **seen)
    if last is None or _age(last.created_at) > _ONE_VIEW:
        with database.transaction() as connection:
            audit(connection, actor, **seen)
    explanation, supports = explain_student(reader, project, scores, student), list_supports(actor)
    suggested = [support_for(name, schema, supports) for name in explanation.predictors["predictor"]]
    notes = notes_on(scores.dataset, student)
    return Case(
        person * queue.has_real_id(schema),
        cohort_keys(row, schema).iloc[0],
        replace(explanation, predictors=explanation.predictors.assign(support=suggested)),
        history.risk_over_time(scores.dataset, student),
        caseload.weekly(student),
        notes if may(actor, ADVISING) else notes.iloc[:0],
    )


def add_note(
    actor: Actor,
    project: str,
    person: str,
    kind: str,
    text: str = "",
    due: date | None = None,
    cohort: str | None = None,
    risk: float | None = None,
) -> None:
    """On the person with this ID, wherever the list has moved to since. `cohort` is by default their latest.

    `risk` is the one that the writer saw, which a dismissal is later measured from.
    """
    dataset = open_dataset(actor.checked(ADVISING), project)
    schema, text = dataset.schema, text.replace("\x00", "").strip()
    if not queue.has_real_id(schema):
        raise InputError("Notes need a real student ID, and this project has none. Import the data with one.")
    check_entry(kind, text, due)
    rows = dataset.roll.rows[dataset.roll.rows[schema.person] == person]
    if len(current := rows.index.intersection(dataset.roll.current.index)):
        rows = rows.loc[current]
    if rows.empty and may(actor, ANALYSING):
        raise InputError(f'There is no student "{person}" in this project.')
    _check_theirs(actor, rows, schema)
    cohort = cohort_keys(rows, schema).iloc[-1] if cohort is None else cohort
    about = {"project_id": open_project(actor, project, ADVISING).id, "person": person, "id_column": schema.person}
    entry = {"cohort": cohort, "kind": kind, "text": text, "due": due, "risk": risk}
    with database.transaction() as connection:
        dataset.check_still_stored(connection)
        last = database.latest(records.notes, connection, **about)
        twice = last and last.created_by == actor.name and _age(last.created_at) < _ONE_ENTRY
        if not (twice and all(getattr(last, name) == value for name, value in entry.items())):
            database.insert(connection, records.notes, actor.name, **about, **entry)
            audit(connection, actor, project, f"logged: {kind}", person=person)


def export_list(actor: Actor, project: str, caseload: Caseload, students: pd.Index) -> pd.DataFrame:
    scores = caseload.scores
    students = students[_visible(actor, scores.rows.loc[students], scores.schema)]
    return student_list(with_reasons(actor.checked(ANYONE), project, scores), students)


def _scores(actor: Actor, project: str) -> Scores:
    if may(actor, ANALYSING):
        return project_scores(actor, project)
    reader = actor.checked(ADVISING)
    open_project(actor, project, ADVISING)
    try:
        scores = project_scores(reader, project)
    except ChangedMeanwhileError:
        raise
    except InputError as error:  # Its message may quote the data.
        raise InputError("There is no list yet. An analyst needs to look at this project's data or model.") from error
    if not scores.current:
        raise InputError("There are no current students yet. They appear here once an analyst has uploaded them.")
    return scores


@remember(
    lambda actor, scores, state: (actor, scores.dataset, scores.stored_as, scores.policy, scores.threshold, state),
    64,
    seconds=600,
)
def _caseload(actor: Actor, scores: Scores, state: tuple) -> Caseload:
    schema, shown = scores.schema, _visible(actor, scores.rows, scores.schema)
    weekly = partial(weekly_activity, scores)
    if not shown.all():
        scores = replace(
            scores, rows=scores.rows[shown], assessed=scores.assessed[shown], flagged=scores.flagged[shown]
        )
    rows, takes_notes = scores.rows, scores.current and queue.has_real_id(schema) and may(actor, ADVISING)
    before = (
        history.previous(scores.run, scores.dataset)
        if scores.run
        else pd.DataFrame(columns=["risk", "flagged"], dtype=float)
    )
    progress = progress_for(progress_on(scores.dataset, rows.index if takes_notes else rows.index[:0]), rows.index)
    table = queue.make_queue(scores.risk, scores.flagged, before.reindex(rows.index), progress, date.today())
    # Without an ID, or among past students, nothing says who was flagged before.
    table["new"] &= scores.current and queue.has_real_id(schema)
    advisors = queue.advisors_of(rows, schema)
    return Caseload(scores, table, advisors, _mine(actor, advisors), takes_notes, weekly)


def _mine(actor: Actor, advisors: pd.Series) -> pd.Series:
    member = membership(actor)
    names = {fold(member.advisor), member.email} if member else set()
    return advisors.isin([name for name in advisors.unique() if fold(name) in names and name != queue.POOL])


def _visible(actor: Actor, rows: pd.DataFrame, schema: Schema) -> pd.Series:
    if may(actor, ANALYSING):
        return pd.Series(True, index=rows.index)
    advisors = queue.advisors_of(rows, schema)
    return (_mine(actor, advisors) | (advisors == queue.POOL)) & may(actor, ADVISING)


def _check_theirs(actor: Actor, rows: pd.DataFrame, schema: Schema) -> None:
    if not _visible(actor, rows, schema).any():
        raise NotAllowedError("This student is not among yours, or is no longer.")


def check_entry(kind: str, text: str, due: date | None) -> None:
    text = text.strip()
    needs = {queue.NOTE: "the note", queue.REFERRAL: "where they were referred", queue.DISMISSAL: "the reason"}
    if kind not in queue.KINDS:
        raise InputError(f'There is no kind of entry "{kind}". The kinds are {", ".join(queue.KINDS)}.')
    if kind in needs and not text and not (kind == queue.NOTE and due):
        raise InputError(f"Write {needs[kind]}.")
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The text has {len(text):,} characters, and an entry holds {MOST_CHARACTERS:,}. Split it.")
    if due and not 2000 <= due.year <= 2200:
        raise InputError(f"The follow-up is dated {due}. Check the year.")


def _age(moment: datetime) -> timedelta:
    return datetime.now(UTC) - moment.replace(tzinfo=UTC)
