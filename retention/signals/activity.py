"""Predictors from what each student did, and when."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from os import cpu_count

import numpy as np
import pandas as pd

from retention.signals.features import DAY, Features, weekly_name
from retention.signals.placing import Placed
from retention.signals.recipes import LogRecipe
from retention.signals.timelines import Timelines, grouping, measure

_CHUNK = 100_000  # Events at a time, few enough to stay in the processor's cache.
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
    "positive": ("share of {} with high {value}", _VALUES, True),
}
# What advisors read in place of a statistician's words.
_PLAINER = {
    "daily spread of": "day-to-day swings in",
    "daily skewness of": "bursts of",
    "daily kurtosis of": "rare extremes of",
}
_RANKED = ("sum", "active", "since", "value")


def activity_features(
    placed: Placed, starts: np.ndarray, recipe: LogRecipe, days: int, peers: dict[str, np.ndarray]
) -> Features:
    """`placed` holds no event past the cut-off. `peers` gives, from the widest rank, every row's group, or -1."""
    weekday = (np.nan_to_num(starts) // DAY + 3).astype(np.int64) % 7  # 1970 began on a Thursday.
    overall, by_type = _measure_all(placed, weekday, recipe, days)
    features = Features()
    group = "community" if recipe.to else "platform use"

    def add(key: str, values: np.ndarray, suffix: str = "", plain: bool = True, minor: bool = True) -> None:
        stem, _, part = key.partition(" week")
        label, theme, headline = _MEASURES[stem]
        name = (
            label.format(recipe.name, value=recipe.value.replace("_", " ").lower())
            + (f" on week{part}" if part else "")
            + suffix
        )
        shown = next((name.replace(term, words, 1) for term, words in _PLAINER.items() if label.startswith(term)), "")
        features.add(name, values, group, theme.format(recipe.name), shown, headline and plain and not part, minor)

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
            percentile = (100 * (values.rank() - 0.5) / values.transform("count")).to_numpy()
            # Courses set different work from one year to the next, so a place among classmates carries over best.
            add(key, percentile, f", percentile in {scope}", plain=False, minor=scope != list(peers)[-1])
    for place, kind in enumerate(recipe.types):
        own = {key: values[place] for key, values in by_type.items()}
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
    is_click = _clicks(events, recipe)
    step = max(1, min(max(students * _CHUNK // (len(events) + 1), -(-students // 256)), 2**16 // (len(kinds) + 1)))
    chunk = (np.arange(students) // step).astype(np.min_scalar_type(students // step)).take(placed.row)
    order, bounds = grouping(chunk), np.arange(-(-students // step), dtype=chunk.dtype)
    bounds = np.searchsorted(chunk, bounds, side="right", sorter=order)
    del chunk

    def measure_chunk(number: int) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        which, first = order[bounds[number - 1] if number else 0 : bounds[number]], weekday[number * step :][:step]
        if count is not None:
            which = which[count[which] != 0]
        time = placed.time.take(which)
        if (time[1:] < time[:-1]).any():
            which = which[np.argsort(time)]
            time = placed.time.take(which)
        row, own_kind = placed.row.take(which).astype(np.intp) - number * step, kind.take(which)
        own = Timelines(
            row,
            time.astype(np.int64),
            None if count is None else np.nan_to_num(count[which], nan=1),
            None if value is None else value[which],
        )
        line = row * (len(kinds) + 1) + own_kind + 1
        by_kind, kept = grouping(line), np.ones(len(which), dtype=bool)
        clicks = by_kind if is_click is None else by_kind[is_click[which][by_kind]]
        # A click under a minute after the previous one of its type is a repeat.
        kept[clicks[1:]] = (np.diff(line.take(clicks)) != 0) | (np.diff(time.take(clicks)) >= 60_000)
        by_row = grouping(row)
        overall = measure(own.take(by_row[kept.take(by_row)]), first, days, recipe.positive_above, weekly=True)
        if not recipe.types:
            return overall, {}
        slot = slot_of.take(own_kind)
        typed = replace(own, line=row * len(recipe.types) + slot).take(by_kind[(kept & (slot >= 0)).take(by_kind)])
        found = measure(typed, first.repeat(len(recipe.types)), days, recipe.positive_above)
        return overall, {key: values.reshape(len(first), -1).T for key, values in found.items()}

    with ThreadPoolExecutor(min(cpu_count() or 1, 8)) as pool:
        results = list(pool.map(measure_chunk, range(len(bounds))))
    overall, by_type = (
        {key: np.concatenate([part.pop(key) for part in parts], axis=-1) for key in list(parts[0])}
        for parts in zip(*results, strict=True)
    )
    return overall, by_type


def _clicks(events: pd.DataFrame, recipe: LogRecipe) -> np.ndarray | None:
    """The events that may be repeats, or None for all. Messages, ratings, counts and whole days never are."""
    if recipe.by_day or recipe.count:
        return np.zeros(len(events), dtype=bool)
    marks = [role for role in ("to", "value") if role in events]
    return events[marks].isna().all(axis=1).to_numpy() if marks else None
