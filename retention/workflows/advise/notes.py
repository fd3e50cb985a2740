"""Finds the notes of students. A note belongs to a person's ID, and never to a row."""

from datetime import UTC

import pandas as pd

from retention.decisions.queue import has_real_id, progress_of
from retention.store import database, records
from retention.tables.columns.schema import Schema
from retention.tables.values.text import fold
from retention.workflows.data.identity import column_now

_COLUMNS = ["id", "created_at", "created_by", "person", "id_column", "cohort", "kind", "text", "due", "risk"]


def notes_on(project_id: int, rows: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Oldest first, each with the index of its `student`, and whether it is from `this_cohort`."""
    found = database.find(records.notes, project_id=project_id) if has_real_id(schema) else []
    notes = pd.DataFrame(
        [[getattr(note, name) for name in _COLUMNS] for note in reversed(found)], columns=_COLUMNS, dtype=object
    )
    parts = []
    for column in notes["id_column"].unique() if found else [""]:
        name = column and column_now(project_id, column, schema)
        people = rows[name].astype("str") if name else pd.Series(dtype="str")
        people = people[people.isin(notes["person"])].rename("person").rename_axis("student").reset_index()
        parts.append(notes[notes["id_column"] == column].merge(people.astype({"person": object})))
    notes = pd.concat(parts).sort_values("id")
    cohorts = cohort_keys(rows.loc[notes["student"]], schema).to_numpy()
    days = [moment.replace(tzinfo=UTC).astimezone().date() for moment in notes["created_at"]]
    return notes.assign(day=days, this_cohort=(notes["cohort"] == cohorts) | (notes["cohort"] == "") | (cohorts == ""))


def progress_on(project_id: int, rows: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """A contact in an earlier cohort is history, and does not count in this one."""
    notes = notes_on(project_id, rows, schema)
    return progress_of(notes[notes["this_cohort"]], rows.index)


def cohort_keys(rows: pd.DataFrame, schema: Schema) -> pd.Series:
    if not schema.cohort:
        return pd.Series("", index=rows.index, dtype="str")
    cohorts = rows[schema.cohort]
    return pd.Series([*map(fold, cohorts.cat.categories), ""], dtype="str").take(cohorts.cat.codes).set_axis(rows.index)
