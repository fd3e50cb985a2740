"""Training models and keeping them as versions."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from retention.errors import InputError
from retention.models.explaining.reasons import typical_values
from retention.models.model import Model
from retention.models.recipe import Recipe
from retention.models.validation import train
from retention.progress import Progress, unreported
from retention.store import database, files, records
from retention.store.database import Connection
from retention.store.fitted import load_fits, save_fits
from retention.store.home import lock
from retention.tables.guards.predictors import Selection, check_enough, predictor_values
from retention.wording import listed, quoted
from retention.workflows.access import ANALYSING, Actor, audit, require
from retention.workflows.data.datasets import Dataset, load_dataset
from retention.workflows.data.importing import write_dataset
from retention.workflows.projects import find_project
from retention.workflows.train.versions import Version, versions_in_use


def check_checkpoints(dataset: Dataset, checkpoints: Sequence[str]) -> None:
    for name in set(checkpoints) - set(dataset.checkpoints):
        known = f"Choose from {quoted(dataset.checkpoints, 20)}." if dataset.checkpoints else "List them in the schema."
        raise InputError(f'There is no checkpoint "{name}". {known}')


def plan_training(dataset: Dataset, checkpoints: Sequence[str] = ()) -> list[Dataset]:
    """The data at each checkpoint to be trained: those given, or with sources all, or else the latest reached."""
    check_checkpoints(dataset, checkpoints)
    views = [
        dataset.at(name) for name in checkpoints or (dataset.checkpoints if dataset.sources else [dataset.reached])
    ]
    check_enough(views[-1].roll, views[-1].selection)
    return [view for view in views if view.selection.predictors]


def train_versions(
    actor: Actor,
    project: str,
    dataset: Dataset,
    recipe: Recipe,
    checkpoints: Sequence[str] = (),
    progress: Progress = unreported,
    *,
    use: bool = False,
    selection: Selection | None = None,
    on_commit: Callable[[Connection], None] = lambda _: None,
) -> list[Version]:
    """Stores the dataset, if it is only staged, and a model for each checkpoint, in one transaction.

    A model goes into use if asked, or if it beats chance and no other can serve its checkpoint.
    """
    require(actor, ANALYSING)
    with dataset.writing():
        progress(0.02, "Preparing the predictors")
        views = [dataset.at(checkpoints[0])] if selection else plan_training(dataset, checkpoints)
        rivals = versions_in_use(actor, project) if find_project(actor, project) else {}
        models = []
        for place, view in enumerate(views):

            def report(share: float, message: str, place: int = place) -> None:
                progress(
                    (place + share) / len(views),
                    f"{message} (model {place + 1} of {len(views)})" if views[1:] else message,
                )

            models.append(_train(view, selection or view.selection, recipe, report))
        insert_dataset = write_dataset(actor, project, dataset)
        with database.transaction() as connection:
            stored = insert_dataset(connection)
            owner = {"project_id": stored.project_id}
            first = len(database.find(records.models, connection, **owner)) + 1
            versions = [
                Version.of(
                    database.insert(
                        connection, records.models, actor.name, **owner, version=number, import_id=stored.id, **values
                    )
                )
                for number, values in enumerate(models, first)
            ]
            for version in versions:
                rival = rivals.get(version.checkpoint)
                wanted = use or not (rival and rival.reads(dataset))
                if (wanted and version.figures.beats_chance) or (use and version is versions[-1]):
                    database.insert(connection, records.uses, actor.name, **owner, model_id=version.record.id)
                    audit(connection, actor, project, "put a model into use", f"version {version.number}")
            audit(
                connection,
                actor,
                project,
                "trained",
                f"{recipe}: version {listed([each.number for each in versions], 60)}",
            )
            on_commit(connection)
    return versions


def _train(view: Dataset, selection: Selection, recipe: Recipe, progress: Progress) -> dict[str, Any]:
    """Fits one model, writes its files, and gives the values of its record."""
    trained = train(view.roll, selection.predictors, recipe, progress)
    progress(0.92, "Saving")
    frame = predictor_values(view.roll.past, view.schema, selection.predictors)
    fitted_file, stamp = save_fits(trained.model.fits, frame)
    return {
        "checkpoint": view.checkpoint,
        "recipe": asdict(recipe),
        "findings": {
            "figures": asdict(trained.figures),
            "importance": trained.importance,
            "influence": trained.influence,
            "auc_by_family": trained.auc_by_family,
            "set_aside": selection.set_aside,
            "typical": typical_values(frame),
            "calibrations": [asdict(calibration) for calibration in trained.model.calibrations],
        },
        "held_out_file": files.save_frame(trained.held_out),
        "fitted_file": fitted_file,
        "stamp": stamp,
    }


def load_model(actor: Actor, project: str, version: Version) -> tuple[Version, Model]:
    """The fitted model of a version in use. If it no longer scores as it did, it is refitted as a new version."""
    require(actor, ANALYSING)
    sample = predictor_values(version.dataset.roll.past.iloc[:100], version.schema, version.predictors)
    if fits := load_fits(version.record.fitted_file, version.record.stamp, sample):
        return version, Model(fits, version.calibrations)
    with lock(f"refit-{version.record.project_id}"):
        successor = versions_in_use(actor, project)[version.checkpoint]
        if successor.number == version.number:
            same = Selection(version.predictors, version.set_aside, [], [])
            dataset = load_dataset(version.record.import_id)
            (successor,) = train_versions(
                actor, project, dataset, version.recipe, [version.checkpoint], use=True, selection=same
            )
    fits = load_fits(successor.record.fitted_file, successor.record.stamp, sample)
    if fits is None:
        raise RuntimeError("A model that was just fitted cannot be loaded.")
    return successor, Model(fits, successor.calibrations)
