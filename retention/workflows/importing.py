"""Importing files. Each is first staged, which changes nothing, and then stored in one transaction."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace

from retention.errors import InputError
from retention.signals.events import key_columns
from retention.signals.placing import match_rows
from retention.signals.recipes import to_document
from retention.signals.sources import Attached
from retention.store import database, files, records
from retention.store.database import Connection, Record
from retention.tables.guessing import guess_schema
from retention.tables.joining import join_tables
from retention.tables.outcomes import check_meanings
from retention.tables.roster import refresh, with_advisors
from retention.tables.schema import Choices, overlay
from retention.tables.standing import Roll, call_roll
from retention.tables.students import REOPENED, read_students, row_hashes
from retention.tables.table import Table
from retention.tables.text import match_names
from retention.wording import count
from retention.workflows.access import ANALYSING, Actor, audit, require
from retention.workflows.datasets import Dataset, find_dataset, load_sources
from retention.workflows.projects import check_takes_data, ensure_project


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
    table = join_tables([_table(upload) for upload in tables], dataset.schema.id)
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
    history, advisor = _table(first), choices.get("advisor", "")
    # The advisor column may be in the rosters alone.
    elsewhere = (
        advisor
        and not match_names([advisor], history.cells)
        and any(match_names([advisor], _table(each).cells) for each in later)
    )
    staged = replace(stage_history([history], choices | {"advisor": ""} if elsewhere else choices), uploads=[first])
    for upload in later:
        staged, _ = stage_refresh(staged, [upload], advisor)
    return replace(_with_sources(staged, dataset), based_on=dataset.changed().based_on)


def lightened(dataset: Dataset) -> Dataset:
    """With any very large upload already on disk, so that training has its memory. Call it while `writing`."""
    large = [isinstance(upload, Table) and upload.cells.size > 10_000_000 for upload in dataset.uploads]
    if not any(large):
        return dataset
    return replace(
        dataset,
        uploads=[
            files.save_upload(_table(each)) if spill else each
            for each, spill in zip(dataset.uploads, large, strict=True)
        ],
    )


def first_upload(dataset: Dataset) -> Table:
    return _table(dataset.uploads[0])


def store_dataset(actor: Actor, project: str, dataset: Dataset) -> Dataset:
    with dataset.writing():
        insert = write_dataset(actor, project, dataset)
        with database.transaction() as connection:
            record = insert(connection)
    return replace(dataset, uploads=record.uploads, sources=load_sources(record), record=record)


def write_dataset(actor: Actor, project: str, dataset: Dataset) -> Callable[[Connection], Record]:
    """Writes its files now, and gives the step that records them. The same data twice is stored once."""
    require(actor, ANALYSING)
    held = dataset if dataset.id else find_dataset(actor, project)
    if held and (record := held.record) and same_data(held, dataset):
        return lambda _: record
    sources = [
        {"recipe": to_document(each.recipe), "notes": each.notes, "file": _file(each)} for each in dataset.sources
    ]
    with ThreadPoolExecutor() as pool:
        students = pool.submit(files.save_frame, dataset.roll.rows)
        uploads = [upload if isinstance(upload, str) else files.save_upload(upload) for upload in dataset.uploads]

    def insert(connection: Connection) -> Record:
        owner = {"project_id": ensure_project(connection, actor, project).id}
        latest = database.latest(records.imports, connection, **owner)
        if dataset.based_on and latest and latest.students_file != dataset.based_on:
            raise InputError("Another file was imported in the meantime, so this one was not. Try again.")
        if latest and held and latest.id == held.id and held.schema == dataset.schema:
            schema_id = latest.schema_id
        else:
            schema_id = database.insert(
                connection, records.schemas, actor.name, **owner, document=dataset.schema.to_choices()
            ).id
        audit(connection, actor, project, "imported data", dataset.source)
        values = {
            "source": dataset.source,
            "uploads": uploads,
            "students_file": students.result(),
            "report": asdict(dataset.report),
        }
        return database.insert(
            connection, records.imports, actor.name, **owner, schema_id=schema_id, sources=sources, **values
        )

    return insert


def same_data(held: Dataset, staged: Dataset) -> bool:
    def sources(dataset: Dataset) -> list[tuple[object, object]]:
        return [(to_document(source.recipe), source.records) for source in dataset.sources]

    return held.schema == staged.schema and sources(held) == sources(staged) and held.roll.rows.equals(staged.roll.rows)


def _file(source: Attached) -> str:
    return source.records.name if isinstance(source.records, files.StoredFrame) else files.save_frame(source.records())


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


def _table(upload: Table | str) -> Table:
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
