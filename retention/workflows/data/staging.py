"""Reads files into a dataset that can be looked over. Nothing is stored until it is imported."""

from collections.abc import Sequence
from dataclasses import replace

from retention.errors import InputError
from retention.signals.events import key_columns
from retention.signals.placing import match_rows
from retention.signals.sources import Attached
from retention.store import files
from retention.tables.columns.guessing import guess_schema
from retention.tables.columns.outcomes import check_meanings
from retention.tables.columns.schema import Choices, overlay
from retention.tables.files.table import Table
from retention.tables.rows.joining import join_tables
from retention.tables.rows.roster import refresh, with_advisors
from retention.tables.rows.standing import Roll, call_roll
from retention.tables.rows.students import REOPENED, read_students, row_hashes
from retention.tables.values.text import match_names
from retention.wording import count
from retention.workflows.access import Actor
from retention.workflows.data.datasets import Dataset, find_dataset
from retention.workflows.projects import check_takes_data


def stage_history(tables: Sequence[Table], choices: Choices) -> Dataset:
    """Past students, and any current ones among them."""
    table = join_tables(tables, choices.get("id"))
    schema = guess_schema(table, choices)
    if not schema.outcome:
        raise InputError(f'Say which column of "{table.name}" tells whether each student left (--outcome).')
    check_meanings(table.cells[schema.outcome], schema)
    rows, report = read_students(table, schema)
    return Dataset(table.name, call_roll(rows, schema), report, [table])


def stage_refresh(dataset: Dataset, tables: Sequence[Table | str], advisor: str = "") -> tuple[Dataset, Roll]:
    """The project after a later file, which is read by the saved schema; and that file's own students."""
    table = join_tables([upload_table(upload) for upload in tables], dataset.schema.id)
    table, roll = with_advisors(table, dataset.roll, advisor)
    rows, report = read_students(table, roll.schema, roll.rows)
    roll, own, notes = refresh(roll, rows, report.absent)
    report = replace(report, notes=report.notes + notes)
    upload = tables[0] if len(tables) == 1 else table
    return dataset.changed(source=table.name, roll=roll, report=report, uploads=[*dataset.uploads, upload]), own


def stage_replacement(actor: Actor, project: str, tables: Sequence[Table], choices: Choices) -> Dataset:
    """A whole new history. Choices that name the outcome are a new schema; others amend the project's own."""
    check_takes_data(project)
    earlier = find_dataset(actor, project)
    if earlier is None:
        return stage_history(tables, choices)
    saved, headers = earlier.schema, [name for table in tables for name in table.cells]
    if "outcome" not in choices and match_names([saved.outcome], headers):
        advisor = {} if match_names([saved.advisor], headers) else {"advisor": ""}
        choices = overlay(saved.to_choices() | advisor, choices)
    else:
        # A column stays protected until someone says otherwise.
        protected = match_names([name for name, column in saved.columns.items() if column.role == "protected"], headers)
        choices = overlay({"columns": {name: {"role": "protected"} for name in protected}}, choices)
    if earlier.sources:
        timing = {"cohort_starts": saved.cohort_starts | choices.get("cohort_starts", {})}
        choices = choices | timing | {"prediction_day": choices.get("prediction_day") or saved.prediction_day}
    return _with_sources(_with_roster(stage_history(tables, choices), earlier), earlier)


def stage_schema_change(dataset: Dataset, choices: Choices) -> Dataset:
    """Every upload, read again by other choices."""
    first, *later = dataset.uploads
    history, advisor = upload_table(first), choices.get("advisor", "")
    # The advisor column may be in the rosters alone.
    elsewhere = (
        advisor
        and not match_names([advisor], history.cells)
        and any(match_names([advisor], upload_table(each).cells) for each in later)
    )
    staged = replace(stage_history([history], choices | {"advisor": ""} if elsewhere else choices), uploads=[first])
    for upload in later:
        staged, _ = stage_refresh(staged, [upload], advisor)
    return replace(_with_sources(staged, dataset), based_on=dataset.changed().based_on)


def first_upload(dataset: Dataset) -> Table:
    return upload_table(dataset.uploads[0])


def _with_sources(staged: Dataset, earlier: Dataset) -> Dataset:
    """Logs and surveys stay with a project for as long as its students can be matched with them."""

    def fits(source: Attached) -> bool:
        if not set(key_columns(source.recipe).values()) <= set(staged.schema.columns):
            return False
        return (
            staged.schema.prediction_day > 0
            and len(match_rows(source.records(), staged.roll.rows, source.recipe)[1]) > 0
        )

    kept = tuple(filter(fits, earlier.sources))
    notes = [
        f'"{each.recipe.name}" no longer fits the students or the prediction day, and was left out.'
        for each in earlier.sources
        if each not in kept
    ]
    return replace(staged, sources=kept, report=replace(staged.report, notes=staged.report.notes + notes))


def upload_table(upload: Table | str) -> Table:
    return files.load_upload(upload) if isinstance(upload, str) else upload


def _with_roster(staged: Dataset, earlier: Dataset) -> Dataset:
    """A history with no current students of its own leaves in place those who were uploaded apart."""
    if len(staged.roll.current) or earlier.roll.current.empty:
        return staged
    for upload in reversed(earlier.uploads[1:]):
        try:
            refreshed, own = stage_refresh(staged, [upload])
        except InputError:  # It has other IDs, and so belongs to the data that is being replaced.
            break
        if own.current.empty:
            continue
        foreign = set(refreshed.report.absent) & set(staged.selection.predictors)
        if foreign or len(own.past) or _now_past(own, staged.roll):
            break
        note = f'Kept the {count(len(own.current), "current student")} of "{refreshed.source}".'
        report = replace(staged.report, notes=[*staged.report.notes, note])
        return replace(refreshed, source=staged.source, report=report)
    note = "The project's earlier current students are no longer listed. Upload them again to have them scored."
    return replace(staged, report=replace(staged.report, notes=[*staged.report.notes, note]))


def _now_past(roster: Roll, history: Roll) -> bool:
    """Whether the history already holds the outcomes of the roster's students."""
    key = history.schema.key or [name for name in history.schema.columns if roster.rows[name].notna().any()]
    return bool(
        roster.rows[REOPENED].any() or row_hashes(roster.current, key).isin(row_hashes(history.past, key)).mean() > 0.5
    )
