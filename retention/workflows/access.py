"""Who acts, what their role allows, and the log of what they did."""

from dataclasses import dataclass, replace
from pathlib import Path

from retention.errors import InputError
from retention.store import database, records
from retention.store.database import Connection, Record
from retention.store.home import folder

ADVISOR, ANALYST, ADMINISTRATOR = "advisor", "analyst", "administrator"
ROLES = {
    ADVISOR: "Sees their own students and the unassigned ones, and keeps notes on them.",
    ANALYST: "Loads data, trains and explores. Sees every student, but no notes.",
    ADMINISTRATOR: "Does all of that, publishes the line, and manages people and data.",
}
# Each kind of work, with the roles that may do it.
ANYONE, ADVISING, ANALYSING, MANAGING = (
    tuple(ROLES),
    (ADVISOR, ADMINISTRATOR),
    (ANALYST, ADMINISTRATOR),
    (ADMINISTRATOR,),
)


class NotAllowedError(InputError):
    """The actor's role does not allow it."""


@dataclass(frozen=True)
class Actor:
    """The role of someone signed in is looked up at every check, so a change takes effect at once."""

    name: str
    trusted: bool = False

    def checked(self, roles: tuple[str, ...]) -> "Actor":
        """For a workflow that has more to read than it will show, and must itself narrow what it returns."""
        require(self, roles)
        return replace(self, trusted=True)


LOCAL_USER = Actor("local user", trusted=True)


def sign_in_file() -> Path:
    return folder() / "secrets.toml"


def membership(actor: Actor) -> Record | None:
    return database.latest(records.members, email=actor.name)


def role_of(actor: Actor) -> str:
    """It is "" for a stranger."""
    member = None if actor.trusted else membership(actor)
    return ADMINISTRATOR if actor.trusted else member.role if member else ""


def may(actor: Actor, roles: tuple[str, ...]) -> bool:
    return role_of(actor) in roles


def require(actor: Actor, roles: tuple[str, ...]) -> None:
    if not may(actor, roles):
        raise NotAllowedError(f"This needs the role of {' or '.join(roles)}. An administrator can give it.")


def audit(connection: Connection, actor: Actor, project: str, action: str, detail: str = "", person: str = "") -> None:
    """In the transaction of the change itself, so that neither is kept without the other."""
    database.insert(connection, records.audit, actor.name, project=project, action=action, detail=detail, person=person)


def record_export(actor: Actor, project: str, what: str, roles: tuple[str, ...] = ANALYSING) -> None:
    require(actor, roles)
    with database.transaction() as connection:
        audit(connection, actor, project, "exported", what)
