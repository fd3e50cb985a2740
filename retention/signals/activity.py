"""Predictors from what each student did, and when."""

from concurrent.futures import ThreadPoolExecutor
from os import cpu_count

import numpy as np
import pandas as pd

from retention.signals.features import DAY, Features, weekly_name
from retention.signals.placing import Placed
from retention.signals.recipes import LogRecipe
from retention.signals.timelines import Timelines, measure

_CHUNK = 200_000  # Events at a time, few enough to stay in the processor's cache.
_AMOUNT, _RHYTHM, _TREND, _TIMING, _VALUES = (
    "amount of {}",
    "rhythm of {}",
    "trend in {}",
    "timing of {}",
    "values in {}",
)
# Each measure's name, its theme, and whether it is plain enough to speak for that theme.
_MEASURES = {
    "sum": ("total {}", _AMOUNT, True),
    "mean": ("{} per day", _AMOUNT, False),
    "active": ("days with {}", _RHYTHM, True),
    "before": ("{} before term", _AMOUNT, True),
    "sessions": ("sessions of {}", _AMOUNT, True),
    "sd": ("daily spread of {}", _RHYTHM, False),
    "skewness": ("daily skewness of {}", _RHYTHM, False),
    "kurtosis": ("daily kurtosis of {}", _RHYTHM, False),
    "entropy": ("evenness of {} over the days", _RHYTHM, False),
    "gaps": ("irregularity of {}, in days", _RHYTHM, False),
    "slope": ("daily trend in {}", _TREND, False),
    "recent": ("change in daily {} in the last two weeks", _TREND, True),
    "first": ("days to first {}", _TIMING, True),
    "first after": ("days from first record to first {}", _TIMING, False),
    "since": ("days since last {}", _TIMING, True),
    "value": ("mean {value} of {}", _VALUES, True),
    "positive": ("share of {} with a high {value}", _VALUES, True),
}
_RANKED = ("sum", "active", "since", "value")


def activity_features(
    placed: Placed, starts: np.ndarray, recipe: LogRecipe, days: int, peers: dict[str, np.ndarray]
) -> Features:
    """`placed` holds no event past the cut-off. `peers` gives, for each kind of rank, every row's group, or -1."""
    weekday = (np.nan_to_num(starts) // DAY + 3).astype(np.int64) % 7  # 1970 began on a Thursday.
    overall, by_type = _measure_all(placed, weekday, recipe, days)
    features = Features()
    group = "community" if recipe.to else "platform use"

    def add(key: str, values: np.ndarray, suffix: str = "", plain: bool = True) -> None:
        stem, _, part = key.partition(" week")
        label, theme, headline = _MEASURES[stem]
        name = (
            label.format(recipe.name, value=recipe.value.replace("_", " ").lower())
            + (f" on week{part}" if part else "")
            + suffix
        )
        features.add(name, values, group, theme.format(recipe.name), headline and plain and not part)

    def wanted(key: str) -> bool:
        return (recipe.dated or " week" not in key) and not (recipe.by_day and key == "sessions")

    for key in sorted(filter(wanted, overall), key=lambda key: key not in _RANKED):
        if key.startswith("week "):
            features.add(weekly_name(recipe.name, int(key[5:])), overall[key], group, _AMOUNT.format(recipe.name))
        else:
            add(key, overall[key])
    for scope, groups in peers.items():
        for key in (key for key in _RANKED if key in overall):
            values = pd.Series(overall[key].round(8)).where(groups >= 0).groupby(groups)
            add(
                key,
                (100 * (values.rank() - 0.5) / values.transform("count")).to_numpy(),
                f", percentile in {scope}",
                False,
            )
    for place, kind in enumerate(recipe.types):
        own = {key: values[:, place] for key, values in by_type.items()}
        own["first after"] = own["first"] - overall["first"]
        for key in filter(wanted, own):
            if key not in ("value", "positive") or kind in recipe.valued_types:
                add(key, own[key], f" ({kind})")
    return features


def _measure_all(
    placed: Placed, weekday: np.ndarray, recipe: LogRecipe, days: int
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Every row's measures over all its events, and for each of the recipe's types."""
    events, students = placed.events, len(weekday)
    kinds = events["type"].cat.categories if "type" in events else pd.Index([])
    kind = events["type"].cat.codes.to_numpy() if "type" in events else np.full(len(events), -1, dtype=np.int8)
    slot_of = np.append(pd.Index(recipe.types).get_indexer(kinds), -1)
    count, value = (events[role].to_numpy() if role in events else None for role in ("count", "value"))
    tie = events["to"].notna().to_numpy() if "to" in events else None
    step = int(
        np.clip(students * _CHUNK // (len(events) + 1), students // 60_000 + 1, max(1, 2**21 // (len(kinds) + 1)))
    )
    chunk = (placed.row // step).astype(np.uint16 if students // step < 2**16 else np.int32)
    order, bounds = np.argsort(chunk, kind="stable"), np.cumsum(np.bincount(chunk, minlength=-(-students // step)))

    def measure_chunk(number: int) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        which, first = order[bounds[number - 1] if number else 0 : bounds[number]], weekday[number * step :][:step]
        if count is not None:
            which = which[count[which] != 0]
        own = Timelines(
            (placed.row[which] - number * step).astype(np.int64) * (len(kinds) + 1) + kind[which] + 1,
            placed.time[which].astype(np.int64),
            # Messages, ratings and counted rows are never repeats, which a count of their own marks.
            np.nan_to_num(count[which], nan=1)
            if count is not None
            else None
            if tie is None
            else tie[which].astype(float),
            None if value is None else value[which],
        ).ordered()
        if count is None:
            own = _without_repeats(own, recipe.by_day)
        row, slot = own.line // (len(kinds) + 1), slot_of[own.line % (len(kinds) + 1) - 1]
        overall = measure(Timelines(row, own.time, own.count, own.value).ordered(), first, days, recipe.positive_above)
        if not recipe.types:
            return overall, {}
        typed = Timelines(row * len(recipe.types) + slot, own.time, own.count, own.value)
        typed = typed if slot.min(initial=0) >= 0 else typed.take(np.flatnonzero(slot >= 0))
        found = measure(typed, first.repeat(len(recipe.types)), days, recipe.positive_above)
        return overall, {
            key: values.reshape(len(first), -1) for key, values in found.items() if not key.startswith("week ")
        }

    with ThreadPoolExecutor(min(cpu_count() or 1, 8)) as pool:
        results = list(pool.map(measure_chunk, range(len(bounds))))
    overall, by_type = (
        {key: np.concatenate([part.pop(key) for part in parts]) for key in list(parts[0])}
        for parts in zip(*results, strict=True)
    )
    return overall, by_type


def _without_repeats(events: Timelines, by_day: bool) -> Timelines:
    """Drops a click that comes under a minute after the previous one of its type. Here `count` is 1 for a tie."""
    whole = np.full(len(events.line), by_day)
    if events.count is not None:
        whole |= events.count > 0
    if events.value is not None:
        whole |= ~np.isnan(events.value)
    clicks = np.flatnonzero(~whole) if whole.any() else slice(None)
    line, time = events.line[clicks], events.time[clicks]
    fresh = np.ones(len(line), dtype=bool)
    fresh[1:] = (line[1:] != line[:-1]) | (np.diff(time) >= 60_000)
    whole[clicks] = fresh
    return Timelines(events.line, events.time, None, events.value).take(np.flatnonzero(whole))
