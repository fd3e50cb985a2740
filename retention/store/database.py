"""Opens the database, brings it up to date, and reads and writes its rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, Row, Table, create_engine, event, inspect, text

from retention.errors import InputError
from retention.store.home import folder, lock, private_file

Record = Row[Any]
MIGRATIONS = Path(__file__).with_name("migrations")


@contextmanager
def transaction() -> Iterator[Connection]:
    """Writers take turns from the first statement, so that what one reads still holds when it writes."""
    with _engine(folder()).connect().execution_options(writes=True) as connection, connection.begin():
        yield connection


def insert(connection: Connection, table: Table, actor: str, **values: Any) -> Record:
    now = datetime.now(UTC).replace(tzinfo=None)
    return connection.execute(table.insert().values(created_at=now, created_by=actor, **values).returning(table)).one()


def update(connection: Connection, table: Table, where: dict[str, Any], **values: Any) -> bool:
    """Whether any row matched."""
    return connection.execute(table.update().filter_by(**where).values(**values)).rowcount > 0


def find(table: Table, connection: Connection | None = None, limit: int | None = None, **where: Any) -> list[Record]:
    """Matching rows, newest first."""
    query = table.select().filter_by(**where).order_by(table.c.id.desc()).limit(limit)
    if connection is not None:
        return list(connection.execute(query))
    with _engine(folder()).connect() as own:
        return list(own.execute(query))


def latest(table: Table, connection: Connection | None = None, **where: Any) -> Record | None:
    return next(iter(find(table, connection, limit=1, **where)), None)


def get(table: Table, row_id: int) -> Record:
    return find(table, id=row_id)[0]


@cache
def _engine(home: Path) -> Engine:
    url = URL.create("sqlite", database=str(private_file(home / "retention.db")))
    engine = create_engine(url, poolclass=NullPool, connect_args={"timeout": 60, "isolation_level": None})

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        connection.execute("PRAGMA foreign_keys = ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    with lock("migration"), engine.begin() as connection:
        _migrate(connection)
    return engine


def _migrate(connection: Connection) -> None:
    revisions = sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
    if inspect(connection).has_table("alembic_version"):
        found = connection.scalar(text("SELECT version_num FROM alembic_version"))
        if found == revisions[-1]:
            return
        if found not in revisions:
            raise InputError(f"The data in {folder()} was saved by a later release of Retention. Upgrade to open it.")

    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
