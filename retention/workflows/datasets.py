"""A project's students as of one import."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache

from retention.errors import InputError
from retention.store import database, files, records
from retention.tables.health import Health, check_health
from retention.tables.predictors import Selection, select_predictors
from retention.tables.schema import Schema
from retention.tables.standing import Roll, call_roll
from retention.tables.students import Report
from retention.tables.table import Table
from retention.workflows.projects import Actor, find_project, open_project


@dataclass(frozen=True, eq=False)
class Dataset:
    source: str
    roll: Roll
    report: Report  # Of the latest upload.
    uploads: list[Table | str] = field(repr=False)  # Each a table still to be stored, or a stored one's name.
    based_on: int | None = None  # The import that it adds to.
    id: int | None = None  # None until it is stored.
    created_at: datetime | None = None

    @property
    def schema(self) -> Schema:
        return self.roll.schema

    @cached_property
    def selection(self) -> Selection:
        return self.select()

    @cached_property
    def health(self) -> Health:
        return check_health(self.roll, self.report, self.selection)

    def select(self, as_of: str = "") -> Selection:
        return select_predictors(self.roll, self.report.unreadable, as_of)


def find_dataset(actor: Actor, project: str) -> Dataset | None:
    found = find_project(actor, project)
    record = found and database.latest(records.imports, project_id=found.id)
    return load_dataset(record.id) if record else None


def open_dataset(actor: Actor, project: str) -> Dataset:
    open_project(actor, project)
    if dataset := find_dataset(actor, project):
        return dataset
    raise InputError(f'The project "{project}" has no data yet. Import a file first.')


def load_dataset(import_id: int) -> Dataset:
    return _load(import_id, database.get(records.imports, import_id).students_file)


def load_schema(import_id: int) -> Schema:
    schema_id = database.get(records.imports, import_id).schema_id
    return Schema.from_choices(database.get(records.schemas, schema_id).document)


@lru_cache(maxsize=4)
def _load(import_id: int, students_file: str) -> Dataset:
    """Imports never change, so they can be kept. The file's name tells one home's import from another's."""
    record = database.get(records.imports, import_id)
    roll = call_roll(files.load_frame(students_file), load_schema(import_id))
    return Dataset(record.source, roll, Report(**record.report), record.uploads, None, record.id, record.created_at)
