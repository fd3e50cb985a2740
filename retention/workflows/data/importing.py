"""Stores a staged dataset, in one transaction."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace

from retention.errors import InputError
from retention.signals.recipes import to_document
from retention.signals.sources import Attached
from retention.store import database, files, records
from retention.store.database import Connection, Record
from retention.tables.files.table import Table
from retention.workflows.access import ANALYSING, Actor, audit, require
from retention.workflows.data.datasets import Dataset, find_dataset, load_sources
from retention.workflows.data.staging import upload_table
from retention.workflows.projects import ensure_project


def lightened(dataset: Dataset) -> Dataset:
    """With any very large upload already on disk, so that training has its memory. Call it while `writing`."""
    large = [isinstance(upload, Table) and upload.cells.size > 10_000_000 for upload in dataset.uploads]
    if not any(large):
        return dataset
    return replace(
        dataset,
        uploads=[
            files.save_upload(upload_table(each)) if spill else each
            for each, spill in zip(dataset.uploads, large, strict=True)
        ],
    )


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
