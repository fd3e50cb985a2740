"""How long work tells of its progress."""

from collections.abc import Callable

Progress = Callable[[float, str], None]  # Takes the share that is done, and what is being done.


def unreported(share: float, message: str) -> None:
    """For work that no one is watching."""
