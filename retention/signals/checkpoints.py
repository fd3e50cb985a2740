"""The weekly checkpoints of a project that has sources."""

import re

from retention.tables.columns.schema import Schema

ENTRY = "entry"
USUAL_CUT_OFF = 28


def checkpoint_days(schema: Schema, weekly: bool) -> dict[str, int]:
    """Each checkpoint, earliest first, with the days of events that it may see.

    The user's own checkpoints keep their order. One that names no day stands at the start if it is the first,
    and otherwise with the next that does, or after the cut-off.

    >>> checkpoint_days(Schema(prediction_day=10, checkpoints=("entry", "end of term")), weekly=True)
    {'entry': 0, 'week 1': 7, 'day 10': 10, 'end of term': 10}
    """
    cut_off = schema.prediction_day
    own: dict[str, float] = {}
    day = float("inf")
    for place, name in reversed(list(enumerate(schema.checkpoints or [ENTRY]))):
        named = re.fullmatch(r"(week|day) ?(\d+)", name.casefold())
        day = int(named[2]) * (7 if named[1] == "week" else 1) if named else day if place else 0
        own = {name: day} | own
    days = [*range(0, cut_off, 7), cut_off] if weekly else [0, cut_off]
    added = {
        ENTRY if not day else f"day {day}" if day % 7 else f"week {day // 7}": day
        for day in days
        if day not in own.values()
    }
    return {name: int(min(day, cut_off)) for name, day in sorted((added | own).items(), key=lambda item: item[1])}
