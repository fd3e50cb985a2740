"""Projects, and who acts on them."""

from dataclasses import dataclass

from retention.errors import InputError
from retention.store import database, records
from retention.store.database import Connection, Record
from retention.tables.text import tidy
from retention.wording import quoted

DEMO = "Simulated college"


@dataclass(frozen=True)
class Actor:
    name: str


LOCAL_USER = Actor("local user")


def project_names(actor: Actor) -> list[str]:
    """The real projects, newest first."""
    return [project.name for project in database.find(records.projects, simulated=False)]


def find_project(actor: Actor, name: str) -> Record | None:
    return database.latest(records.projects, name=tidy(name))


def open_project(actor: Actor, name: str) -> Record:
    if project := find_project(actor, name):
        return project
    others = project_names(actor)
    remedy = f"The projects are {quoted(others, 10)} (--project)." if others else "Start one with: retention train FILE"
    raise InputError(f'There is no project "{name}". {remedy}')


def check_takes_data(name: str) -> None:
    if not tidy(name) or len(name) > 100:
        raise InputError("Give the project a name of up to 100 characters.")
    if tidy(name).casefold() == DEMO.casefold():
        raise InputError(f'"{DEMO}" holds simulated students only. Give your own data a project of its own.')


def ensure_project(connection: Connection, actor: Actor, name: str) -> Record:
    name = tidy(name)
    found = database.latest(records.projects, connection, name=name)
    return found or database.insert(connection, records.projects, actor.name, name=name, simulated=name == DEMO)
