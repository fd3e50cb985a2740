"""A project's models, and which of them is in use."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import numpy as np
import pandas as pd

from retention.errors import InputError
from retention.memo import remember
from retention.models.calibration import Calibration
from retention.models.explaining.reasons import Typical
from retention.models.figures import Figures, curves, reliability
from retention.models.recipe import Recipe
from retention.models.validation import LEFT, TEST_RISK
from retention.store import database, files, records
from retention.store.database import Record
from retention.tables.columns.schema import Schema
from retention.tables.values.text import fold
from retention.wording import quoted
from retention.workflows.access import Actor, audit
from retention.workflows.data.datasets import Dataset, load_dataset, load_schema, load_sources, open_dataset
from retention.workflows.projects import open_project


@dataclass(frozen=True)
class Version:
    number: int
    created_at: datetime
    checkpoint: str
    recipe: Recipe
    figures: Figures
    importance: dict[str, float]
    influence: dict[str, float]
    auc_by_family: dict[str, float]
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
            findings["influence"],
            findings["auc_by_family"],
            findings["set_aside"],
            findings["typical"],
            [Calibration(**calibration) for calibration in findings["calibrations"]],
            record,
        )

    @cached_property
    def predictors(self) -> list[str]:
        return [name for name in self.schema.columns if name in self.importance]

    @property
    def schema(self) -> Schema:
        return self.dataset.schema

    @cached_property
    def dataset(self) -> Dataset:
        """The data that it was trained on."""
        return load_dataset(self.record.import_id).at(self.checkpoint)

    @property
    def held_out(self) -> pd.DataFrame:
        return files.load_frame(self.record.held_out_file)

    @property
    @remember(lambda version: version.record.held_out_file)
    def tested(self) -> tuple[np.ndarray, np.ndarray]:
        """The outcomes and risks behind its headline figures."""
        tested = self.held_out[[LEFT, TEST_RISK]].dropna()
        return tested[LEFT].to_numpy(), tested[TEST_RISK].to_numpy()

    @property
    @remember(lambda version: version.record.held_out_file)
    def charted(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The points of its curves, and its calibration by tenths."""
        return curves(*self.tested), reliability(*self.tested)

    @property
    def sees_behaviour(self) -> bool:
        return "engagement" in self.auc_by_family

    def reads(self, dataset: Dataset) -> bool:
        """Whether the data asks its question and has its predictors, none of which has since been protected."""
        trained_on = database.get(records.imports, self.record.import_id)
        own = load_schema(trained_on)

        def question(schema: Schema) -> tuple[object, ...]:
            kinds = [
                name in schema.columns and schema.columns[name].kind for name in own.columns if name in self.importance
            ]
            return schema.outcome, set(map(fold, schema.left)), kinds

        if self.sees_behaviour:
            recipes = [source.recipe for source in dataset.sources]
            same_days = self.checkpoint in dataset.checkpoints and own.prediction_day == dataset.schema.prediction_day
            if not (same_days and all(source.recipe in recipes for source in load_sources(trained_on))):
                return False
        protected = {name for name, column in dataset.schema.columns.items() if column.role == "protected"}
        return question(dataset.schema) == question(own) and protected.isdisjoint(self.importance)


def list_versions(actor: Actor, project: str) -> list[Version]:
    """Newest first."""
    return [Version.of(record) for record in database.find(records.models, project_id=open_project(actor, project).id)]


def versions_in_use(actor: Actor, project: str) -> dict[str, Version]:
    """One for each checkpoint."""
    versions = {version.record.id: version for version in list_versions(actor, project)}
    uses = database.find(records.uses, project_id=open_project(actor, project).id)
    return {versions[use.model_id].checkpoint: versions[use.model_id] for use in reversed(uses)}


def find_in_use(actor: Actor, project: str, dataset: Dataset, reached: str) -> Version | None:
    """Of the models in use that can read this data, the one for the latest checkpoint that it has reached.

    A later one serves only if it needs no log: the check for changes then names the columns that are not in yet.
    """
    order = {name: place for place, name in enumerate(dataset.checkpoints)}

    def lead(version: Version) -> int:
        return order.get(version.checkpoint, -1) - order.get(reached, -1)

    usable = [version for version in versions_in_use(actor, project).values() if version.reads(dataset)]
    usable = [version for version in usable if lead(version) <= 0 or not version.sees_behaviour]
    return max(usable, key=lambda version: (lead(version) <= 0, -abs(lead(version)), version.number), default=None)


def in_use(actor: Actor, project: str, dataset: Dataset, reached: str) -> Version:
    if version := find_in_use(actor, project, dataset, reached):
        return version
    if later := [name for name, version in versions_in_use(actor, project).items() if version.reads(dataset)]:
        raise InputError(
            f'The data of these students stands at "{reached}", and the models in use need {quoted(later)}. '
            "Add a later log, or train a model for this checkpoint."
        )
    newest = next(iter(list_versions(actor, project)), None)
    if newest is None:
        raise InputError("No model has been trained yet. Train one first.")
    if not newest.reads(dataset):
        raise InputError(
            "The columns, the sources or the outcome have changed since the last model was trained. Train again."
        )
    cause = "" if newest.figures.beats_chance else " is no better than chance, and"
    raise InputError(
        f"No model is in use: version {newest.number}{cause} has not been put into use. "
        f"Train a better one, or choose it all the same (retention models --use {newest.number})."
    )


def companions(actor: Actor, project: str, version: Version) -> list[Version]:
    """With sources, the models of every checkpoint that share its data and recipe, earliest first; else just itself."""
    if not version.dataset.sources:
        return [version]
    alike = (version.record.import_id, version.recipe)
    found = {
        each.checkpoint: each
        for each in reversed(list_versions(actor, project))
        if (each.record.import_id, each.recipe) == alike
    }
    found[version.checkpoint] = version
    return [found[name] for name in version.dataset.checkpoints if name in found]


def how_early(versions: list[Version]) -> pd.DataFrame:
    """Held-out AUC by checkpoint, for all predictors together and for each family alone."""
    aucs = {version.checkpoint: {"combined": version.figures.auc, **version.auc_by_family} for version in versions}
    return pd.DataFrame(aucs).T.reindex(columns=["combined", "institutional", "engagement"])


def put_into_use(actor: Actor, project: str, number: int) -> Version:
    """Its companions go with it, unless they are no better than chance."""
    versions = {version.number: version for version in list_versions(actor, project)}
    if number not in versions:
        raise InputError(f"There is no version {number}. The project has {len(versions)}.")
    version = versions[number]
    if not version.reads(open_dataset(actor, project)):
        raise InputError(f"Version {number} was trained on other columns or another outcome than the project has now.")
    chosen = [each for each in companions(actor, project, version) if each is version or each.figures.beats_chance]
    with database.transaction() as connection:
        for record in (each.record for each in chosen):
            database.insert(connection, records.uses, actor.name, project_id=record.project_id, model_id=record.id)
        audit(connection, actor, project, "put a model into use", f"version {number}")
    return version
