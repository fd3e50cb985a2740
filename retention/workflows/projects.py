"""Finding and making projects."""

from retention.errors import InputError
from retention.store import database, records
from retention.store.database import Connection, Record
from retention.tables.values.text import tidy
from retention.wording import quoted
from retention.workflows.access import ANALYSING, ANYONE, Actor, require

DEMO = "Simulated college"


def project_names(actor: Actor) -> list[str]:
    """The real projects, newest first."""
    require(actor, ANYONE)
    return [project.name for project in database.find(records.projects, simulated=False)]


def find_project(actor: Actor, name: str, roles: tuple[str, ...] = ANALYSING) -> Record | None:
    """Every workflow reaches a project through here, so one that names no roles is closed to advisors."""
    require(actor, roles)
    return database.latest(records.projects, name=tidy(name))


def open_project(actor: Actor, name: str, roles: tuple[str, ...] = ANALYSING) -> Record:
    if project := find_project(actor, name, roles):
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
