"""Erasing one student from a project."""

import pandas as pd

from retention.store import database, files, records, upkeep
from retention.store.database import Connection
from retention.workflows.access import Actor, audit
from retention.workflows.administer.holdings import Held, Holdings
from retention.workflows.data.datasets import open_dataset
from retention.workflows.train.training import load_model
from retention.workflows.train.versions import find_in_use

UNSEARCHED = (
    "An earlier import did not have this ID, so it was searched by the student's values, which misses any that have "
    "changed. To be sure, delete the project and import it afresh."
)


def erase_student(actor: Actor, project: str, person: str) -> dict[str, int]:
    """Every file that has them is written again without them. A model that learned from them is fitted again."""
    with upkeep.alone():
        holdings = Holdings(actor, project, person)
        try:
            holdings.check_found()
            renamed = {each.file: files.save_frame(_without(each, holdings)) for each in holdings.held}
            with database.transaction() as connection:
                counts = _forget(connection, holdings, renamed)
                audit(connection, actor, project, "erased a student")
        finally:  # Also if an earlier erasure was interrupted after its commit.
            upkeep.sweep()
    dataset = open_dataset(actor, project)
    if counts["models"] and (version := find_in_use(actor, project, dataset, dataset.reached)):
        load_model(actor, project, version)
    return {"files": len(renamed), **counts, "imports_without_their_id": holdings.unsearched}


def _without(held: Held, holdings: Holdings) -> pd.DataFrame:
    frame = files.load_columns(held.file, None)
    rest = frame.drop(index=held.rows.index)
    for name in rest.select_dtypes("category"):
        rest[name] = rest[name].cat.remove_categories(list(set(held.rows[name].dropna()) - set(rest[name].unique())))
    rest.attrs = frame.attrs | (
        {"notes": _unmentioned(frame.attrs["notes"], holdings)} if "notes" in frame.attrs else {}
    )
    # Scores point to students by their index, which must therefore keep its gaps. Events are counted by position.
    return rest.reset_index(drop=True) if held.what.startswith("source") else rest


def _unmentioned(notes: list[str], holdings: Holdings) -> list[str]:
    names = [f'"{name}"' for own in holdings.names.values() for name in own]
    return [note for note in notes if not any(name in note for name in names)]


def _forget(connection: Connection, holdings: Holdings, renamed: dict[str, str]) -> dict[str, int]:
    def now(file: str) -> str:
        return renamed.get(file, file)

    owner, notes, models = {"project_id": holdings.project.id}, holdings.notes(connection), 0
    for entry in holdings.log(connection):
        database.update(connection, records.audit, {"id": entry.id}, person="(erased)")
    for note in notes:
        database.delete(connection, records.notes, id=note.id)
    for record in holdings.imports:
        sources = [
            each | {"file": now(each["file"]), "notes": _unmentioned(each["notes"], holdings)}
            for each in record.sources
        ]
        report = record.report | {"notes": _unmentioned(record.report["notes"], holdings)}
        values = {"students_file": now(record.students_file), "uploads": [*map(now, record.uploads)]}
        database.update(connection, records.imports, {"id": record.id}, sources=sources, report=report, **values)
    for run in database.find(records.runs, connection, **owner):
        database.update(connection, records.runs, {"id": run.id}, scores_file=now(run.scores_file))
    for model in database.find(records.models, connection, **owner):
        if model.held_out_file in renamed:
            unfitted = {"fitted_file": "", "stamp": {"libraries": {}}}
            database.update(
                connection, records.models, {"id": model.id}, held_out_file=now(model.held_out_file), **unfitted
            )
            database.delete(connection, records.studies, model_id=model.id)
            models += 1
    return {"notes": len(notes), "models": models}
