"""A project's students and sources as of one import."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from retention.errors import ChangedMeanwhileError, InputError
from retention.memo import remember
from retention.signals.checkpoints import checkpoint_days
from retention.signals.recipes import from_document
from retention.signals.sources import Attached, days_covered, source_features
from retention.store import database, files, records, upkeep
from retention.store.database import Connection, Record
from retention.tables.columns.outcomes import LEFT, STAYED
from retention.tables.columns.schema import Column, Schema
from retention.tables.files.table import Table
from retention.tables.guards.predictors import Selection, checkpoint_reached, select_predictors
from retention.tables.rows.health import Health, check_health, describe_cohorts, describe_columns
from retention.tables.rows.standing import GONE, Roll, call_roll
from retention.tables.rows.students import Report
from retention.workflows.access import Actor
from retention.workflows.projects import find_project, open_project


@dataclass(frozen=True, eq=False)
class Dataset:
    source: str
    roll: Roll
    report: Report  # Of the latest upload.
    uploads: list[Table | str] = field(repr=False)  # Each a table still to be stored, or a stored one's name.
    based_on: str = ""  # The students' file of the import that it adds to.
    sources: tuple[Attached, ...] = ()
    record: Record | None = field(default=None, repr=False)  # None until it is stored.
    checkpoint: str = ""  # Set in the views that `at` gives.
    _views: dict[str, "Dataset"] = field(default_factory=dict, init=False, repr=False)

    @property
    def id(self) -> int | None:
        return self.record.id if self.record else None

    @property
    def project_id(self) -> int:
        assert self.record, "A dataset that is only staged has no project yet."
        return self.record.project_id

    @property
    def created_at(self) -> datetime | None:
        return self.record.created_at if self.record else None

    @property
    def schema(self) -> Schema:
        return self.roll.schema

    @cached_property
    def checkpoints(self) -> dict[str, int]:
        """Each with the days of events that it may see."""
        if not self.sources:
            return dict.fromkeys(self.schema.checkpoints, self.schema.prediction_day)
        return checkpoint_days(self.schema, weekly=any(source.timed for source in self.sources))

    @cached_property
    def selection(self) -> Selection:
        return select_predictors(self.roll, self.report.unreadable, self.checkpoint)

    @cached_property
    def health(self) -> Health:
        return check_health(self.roll, self.report, self.selection)

    @cached_property
    def column_summaries(self) -> pd.DataFrame:
        return describe_columns(self.roll)

    @cached_property
    def cohort_summaries(self) -> pd.DataFrame:
        return describe_cohorts(self.roll)

    @cached_property
    def reached(self) -> str:
        """The latest checkpoint for which the current students have data, or the past ones if there are none."""
        return self.reached_by(self.roll.current if len(self.roll.current) else self.roll.past)

    def changed(self, **changes: Any) -> "Dataset":
        """A staged dataset that follows from this one."""
        return replace(
            self, **changes, record=None, based_on=self.record.students_file if self.record else self.based_on
        )

    def check_still_stored(self, connection: Connection | None = None) -> None:
        """Erasing a student rewrites an import. What was read before that must not be written back."""
        if self.record and not database.latest(
            records.imports, connection, id=self.id, students_file=self.record.students_file
        ):
            raise ChangedMeanwhileError

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Held while files that follow from this data are written and recorded."""
        with upkeep.writing():
            self.check_still_stored()
            yield

    def reached_by(self, rows: pd.DataFrame) -> str:
        days = days_covered(self.sources, self.roll, rows.index, sorted(set(self.checkpoints.values()) - {0}))
        return checkpoint_reached(rows, self.schema, [name for name, day in self.checkpoints.items() if day <= days])

    def at(self, checkpoint: str) -> "Dataset":
        """The data as it stood at a checkpoint, with the predictors that the sources give by then."""
        if not checkpoint:
            return self
        if checkpoint not in self._views:
            roll = replace(self.roll, schema=replace(self.schema, checkpoints=tuple(self.checkpoints)))
            if self.sources and checkpoint in self.checkpoints:
                roll = self._with_features(roll, self.checkpoints[checkpoint])
            self._views[checkpoint] = replace(self, roll=roll, checkpoint=checkpoint)
        return self._views[checkpoint]

    def _with_features(self, roll: Roll, day: int) -> Roll:
        # Past students who left between this day and the cut-off were still there to be helped.
        then = call_roll(roll.rows, replace(roll.schema, prediction_day=day)).standing
        standing = roll.standing.mask((roll.standing == GONE) & then.isin([LEFT, STAYED]), then)

        def compute() -> pd.DataFrame:
            features = source_features(self.sources, roll, day, np.asarray(then != GONE))
            frame = pd.DataFrame(features.values, index=roll.rows.index, copy=False)
            frame.attrs = {name: asdict(column) for name, column in features.columns.items()}
            return frame

        with self.writing():  # If what is computed changes, so must this name.
            frame = files.kept(f"features-{day}-{self.record.students_file}", compute) if self.record else compute()
        columns, frame.attrs = frame.attrs, {}
        added = {name: Column(**column | {"gone": ()}) for name, column in columns.items() if name not in roll.rows}
        schema = replace(roll.schema, columns=roll.schema.columns | added)
        return replace(roll, schema=schema, rows=pd.concat([roll.rows, frame[list(added)]], axis=1), standing=standing)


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
    record = database.get(records.imports, import_id)
    return _load(import_id, (record.students_file, *record.uploads, *(source["file"] for source in record.sources)))


@remember(lambda record: record.students_file, 64)
def load_schema(record: Record) -> Schema:
    return Schema.from_choices(database.get(records.schemas, record.schema_id).document)


def load_sources(record: Record) -> tuple[Attached, ...]:
    return tuple(
        Attached(from_document(source["recipe"]), source["notes"], files.StoredFrame(source["file"]))
        for source in record.sources
    )


@remember(most=4)
def _load(import_id: int, names: tuple[str, ...]) -> Dataset:
    """Files never change, so an import can be kept for as long as it points to the same ones."""
    record = database.get(records.imports, import_id)
    roll = call_roll(files.load_frame(names[0]), load_schema(record))
    return Dataset(record.source, roll, Report(**record.report), record.uploads, "", load_sources(record), record)
