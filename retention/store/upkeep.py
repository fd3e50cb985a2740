"""Work on the store as a whole: sweeping away unused files, backing up and restoring."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from shutil import copyfileobj, rmtree
from tempfile import TemporaryDirectory
from typing import IO
from uuid import uuid4
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from filelock import Timeout
from sqlalchemy import Connection, exc, func, select

from retention.errors import InputError
from retention.store import database, files, records
from retention.store.engines import sqlite_engine
from retention.store.home import folder, lock

_PATIENCE = 20  # Seconds.


@contextmanager
def writing() -> Iterator[None]:
    """Held from writing a file until the row that points to it is committed. Any number can hold it."""
    with lock("upkeep"):
        busy = lock(f"busy-{uuid4().hex}")
        busy.acquire()
    try:
        yield
    finally:
        busy.release()
        with suppress(OSError):
            Path(busy.lock_file).unlink()


@contextmanager
def alone() -> Iterator[None]:
    """Waits until nothing is being written, and keeps it so."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        with lock("upkeep"):
            if not any(map(_held, folder("locks").glob("busy-*"))):
                yield
                return
        if time.monotonic() > deadline:
            raise InputError("Other work, such as training, is under way. Try again when it has ended, or cancel it.")
        time.sleep(0.2)


def sweep() -> None:
    """Call it `alone`. Features and unfinished runs go too, since they can be worked out again."""
    with database.transaction() as connection:
        used = _files_in_use(connection)
    for path in folder("files").iterdir():
        if path.name not in used:
            path.unlink()
    rmtree(folder("work"))
    database.compact()


def back_up(target: IO[bytes]) -> None:
    """An archive laid out as a RETENTION_HOME, with the records in SQLite whichever database they are from."""
    with writing(), TemporaryDirectory(dir=folder()) as scratch, ZipFile(target, "w") as archive:
        path = Path(scratch) / "retention.db"
        with sqlite_engine(path).begin() as copy, database.transaction() as connection:
            _copy(connection, copy)
            used = _files_in_use(copy)
        archive.write(path, path.name)
        for name in sorted(used):
            if files.path_of(name).exists():
                archive.write(files.path_of(name), f"files/{name}")


def restore(source: IO[bytes], on_commit: Callable[[Connection], None]) -> None:
    """Call it `alone`. Once every file is in place, it replaces all the records but the audit log's later entries."""
    try:
        with TemporaryDirectory(dir=folder()) as scratch, ZipFile(source) as archive:
            if archive.testzip():
                raise BadZipFile
            with sqlite_engine(Path(archive.extract("retention.db", scratch))).begin() as saved:
                fitted = {record.fitted_file for record in database.find(records.models, saved)}
                for name in _files_in_use(saved):
                    if name not in fitted or f"files/{name}" in archive.NameToInfo:
                        _unpack(archive, name)
                with database.transaction() as connection:
                    newest = saved.scalar(select(func.max(records.audit.c.created_at))) or datetime.min
                    later = [
                        entry._asdict()
                        for entry in database.find(records.audit, connection)
                        if entry.created_at > newest
                    ]
                    for table in reversed(records.metadata.sorted_tables):
                        connection.execute(table.delete())
                    _copy(saved, connection)
                    for entry in reversed(later):
                        connection.execute(records.audit.insert(), {k: v for k, v in entry.items() if k != "id"})
                    on_commit(connection)
    except (BadZipFile, ZlibError, KeyError, exc.DatabaseError) as error:
        raise InputError("This is not a whole backup of Retention, so nothing was changed.") from error


def _held(path: Path) -> bool:
    try:
        with lock(path.stem).acquire(timeout=0):
            return False
    except Timeout:
        return True


def _unpack(archive: ZipFile, name: str) -> None:
    with archive.open(f"files/{name}") as packed:
        files.path_of(files.save("part", lambda file: copyfileobj(packed, file))).replace(files.path_of(name))


def _files_in_use(connection: Connection) -> set[str]:
    used = {record.scores_file for record in database.find(records.runs, connection)}
    for record in database.find(records.models, connection):
        used |= {record.held_out_file, record.fitted_file}
    for record in database.find(records.imports, connection):
        used |= {record.students_file, *record.uploads, *(source["file"] for source in record.sources)}
    return used - {""}


def _copy(source: Connection, target: Connection) -> None:
    for table in records.metadata.sorted_tables:
        if rows := [row._asdict() for row in source.execute(table.select())]:
            target.execute(table.insert(), rows)
            if target.dialect.name == "postgresql":
                sequence = func.pg_get_serial_sequence(table.name, "id")
                target.execute(select(func.setval(sequence, max(row["id"] for row in rows))))
