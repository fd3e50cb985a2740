"""A project's models, and which of them is in use."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import pandas as pd

from retention.errors import InputError
from retention.models.calibration import Calibration
from retention.models.figures import Figures
from retention.models.reasons import Typical
from retention.models.recipe import Recipe
from retention.store import database, files, records
from retention.store.database import Record
from retention.tables.predictors import checkpoint_reached
from retention.tables.schema import Schema
from retention.tables.standing import Roll
from retention.tables.text import fold
from retention.workflows.datasets import Dataset, load_dataset, load_schema, open_dataset
from retention.workflows.projects import Actor, open_project


@dataclass(frozen=True)
class Version:
    number: int
    created_at: datetime
    checkpoint: str
    recipe: Recipe
    figures: Figures
    importance: dict[str, float]
    set_aside: dict[str, str]
    typical: Typical = field(repr=False)
    calibrations: list[Calibration] = field(repr=False)
    record: Record = field(repr=False)

    @classmethod
    def of(cls, record: Record) -> "Version":
        findings = record.findings
        return cls(
            record.version,
            record.created_at,
            record.checkpoint,
            Recipe(**record.recipe),
            Figures(**findings["figures"]),
            findings["importance"],
            findings["set_aside"],
            findings["typical"],
            [Calibration(**calibration) for calibration in findings["calibrations"]],
            record,
        )

    @property
    def predictors(self) -> list[str]:
        return [name for name in self.schema.columns if name in self.importance]

    @cached_property
    def schema(self) -> Schema:
        return load_schema(self.record.import_id)

    @property
    def dataset(self) -> Dataset:
        """The data that it was trained on."""
        return load_dataset(self.record.import_id)

    @property
    def held_out(self) -> pd.DataFrame:
        return files.load_frame(self.record.held_out_file)

    def reads(self, schema: Schema) -> bool:
        """Whether data of this schema asks its question and has its predictors."""

        def question(schema: Schema) -> tuple[object, ...]:
            kinds = [name in schema.columns and schema.columns[name].kind for name in self.importance]
            return schema.outcome, set(map(fold, schema.left)), kinds

        return question(schema) == question(self.schema)


def list_versions(actor: Actor, project: str) -> list[Version]:
    """Newest first."""
    return [Version.of(record) for record in database.find(records.models, project_id=open_project(actor, project).id)]


def versions_in_use(actor: Actor, project: str) -> dict[str, Version]:
    """One for each checkpoint."""
    versions = {version.record.id: version for version in list_versions(actor, project)}
    uses = database.find(records.uses, project_id=open_project(actor, project).id)
    return {versions[use.model_id].checkpoint: versions[use.model_id] for use in reversed(uses)}


def find_in_use(actor: Actor, project: str, roll: Roll) -> Version | None:
    """Of the models in use that can read this data, the one for the latest checkpoint that it has reached."""
    schema = roll.schema
    usable = [version for version in versions_in_use(actor, project).values() if version.reads(schema)]
    order = {name: place for place, name in enumerate(schema.checkpoints)}
    reached = order.get(checkpoint_reached(roll.current if len(roll.current) else roll.rows, schema), -1)

    def merit(version: Version) -> tuple[bool, int, int]:
        place = order.get(version.checkpoint, -1)
        return place <= reached, -abs(place - reached), version.number

    return max(usable, key=merit, default=None)


def in_use(actor: Actor, project: str, roll: Roll) -> Version:
    if version := find_in_use(actor, project, roll):
        return version
    newest = next(iter(list_versions(actor, project)), None)
    if newest is None:
        raise InputError("No model has been trained yet. Train one first.")
    if not newest.reads(roll.schema):
        raise InputError("The columns or the outcome have changed since the last model was trained. Train again.")
    cause = "" if newest.figures.beats_chance else " is no better than chance, and"
    raise InputError(
        f"No model is in use: version {newest.number}{cause} has not been put into use. "
        f"Train a better one, or choose it all the same (retention models --use {newest.number})."
    )


def put_into_use(actor: Actor, project: str, number: int) -> Version:
    versions = {version.number: version for version in list_versions(actor, project)}
    if number not in versions:
        raise InputError(f"There is no version {number}. The project has {len(versions)}.")
    version = versions[number]
    if not version.reads(open_dataset(actor, project).schema):
        raise InputError(f"Version {number} was trained on other columns or another outcome than the project has now.")
    with database.transaction() as connection:
        database.insert(
            connection,
            records.uses,
            actor.name,
            project_id=version.record.project_id,
            model_id=version.record.id,
        )
    return version
