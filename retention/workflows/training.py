"""Training a model and keeping it as a version."""

from collections.abc import Callable
from dataclasses import asdict

from retention.models.model import Model
from retention.models.reasons import typical_values
from retention.models.recipe import Recipe
from retention.models.validation import Progress, train
from retention.store import database, files, records
from retention.store.database import Connection
from retention.store.fitted import load_fits, save_fits
from retention.store.home import lock
from retention.tables.predictors import Selection, check_enough, predictor_values
from retention.workflows.datasets import Dataset
from retention.workflows.importing import write_dataset
from retention.workflows.projects import Actor, find_project
from retention.workflows.versions import Version, versions_in_use


def train_version(
    actor: Actor,
    project: str,
    dataset: Dataset,
    recipe: Recipe,
    progress: Progress = lambda *_: None,
    *,
    use: bool = False,
    selection: Selection | None = None,
    on_commit: Callable[[Connection], None] = lambda _: None,
) -> Version:
    """Stores the dataset, if it is only staged, and the model in one transaction.

    The model goes into use if asked, or if it beats chance and no other can serve its checkpoint.
    """
    progress(0.02, "Checking the columns")
    selection = selection or (dataset.select(recipe.as_of) if recipe.as_of else dataset.selection)
    check_enough(dataset.roll, selection)
    trained = train(dataset.roll, selection.predictors, recipe, progress)

    progress(0.92, "Saving")
    frame = predictor_values(dataset.roll.past, dataset.schema, selection.predictors)
    fitted_file, stamp = save_fits(trained.model.fits, frame)
    values = {
        "checkpoint": selection.checkpoint,
        "recipe": asdict(recipe),
        "findings": {
            "figures": asdict(trained.figures),
            "importance": trained.importance,
            "set_aside": selection.set_aside,
            "typical": typical_values(frame),
            "calibrations": [asdict(calibration) for calibration in trained.model.calibrations],
        },
        "held_out_file": files.save_frame(trained.held_out),
        "fitted_file": fitted_file,
        "stamp": stamp,
    }
    rival = versions_in_use(actor, project).get(selection.checkpoint) if find_project(actor, project) else None
    use = use or (trained.figures.beats_chance and not (rival and rival.reads(dataset.schema)))
    insert_dataset = write_dataset(actor, project, dataset)
    with database.transaction() as connection:
        stored = insert_dataset(connection)
        owner = {"project_id": stored.project_id}
        number = len(database.find(records.models, connection, **owner)) + 1
        record = database.insert(
            connection, records.models, actor.name, **owner, version=number, import_id=stored.id, **values
        )
        if use:
            database.insert(connection, records.uses, actor.name, **owner, model_id=record.id)
        on_commit(connection)
    return Version.of(record)


def load_model(actor: Actor, project: str, version: Version) -> tuple[Version, Model]:
    """The fitted model of a version in use. If it no longer scores as it did, it is refitted as a new version."""
    sample = predictor_values(version.dataset.roll.past.iloc[:100], version.schema, version.predictors)
    if fits := load_fits(version.record.fitted_file, version.record.stamp, sample):
        return version, Model(fits, version.calibrations)
    with lock(f"refit-{version.record.project_id}"):
        successor = versions_in_use(actor, project)[version.checkpoint]
        if successor.number == version.number:
            same = Selection(version.predictors, version.set_aside, [], [], version.checkpoint)
            successor = train_version(actor, project, version.dataset, version.recipe, use=True, selection=same)
    fits = load_fits(successor.record.fitted_file, successor.record.stamp, sample)
    if fits is None:
        raise RuntimeError("A model that was just fitted cannot be loaded.")
    return successor, Model(fits, successor.calibrations)
