"""Measures of many timelines at once. A timeline is one student's events, of one type or of all."""

from dataclasses import dataclass

import numpy as np

from retention.signals.features import DAY, entropy, ratio

_SESSION_GAP = 30 * 60_000
_RECENT_DAYS = 14
MOST_WEEKS = 26


@dataclass(frozen=True)
class Timelines:
    """Events before the cut-off, each timeline's together and in order of time."""

    line: np.ndarray
    time: np.ndarray
    count: np.ndarray | None
    value: np.ndarray | None

    def take(self, which: np.ndarray) -> "Timelines":
        return Timelines(*(None if part is None else part.take(which) for part in vars(self).values()))  # type: ignore[arg-type]


def grouping(codes: np.ndarray) -> np.ndarray:
    """The order that brings equal codes together and keeps the rest as it is. In 16 bits, it takes linear time."""
    return np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0)), copy=False), kind="stable")


def measure(
    events: Timelines, first_weekday: np.ndarray, days: int, positive_above: float, weekly: bool = False
) -> dict[str, np.ndarray]:
    """For each timeline. `first_weekday` is that on which its term began, 0 being Monday."""
    size = len(first_weekday)
    line, day = events.line, events.time // DAY
    cell = np.flatnonzero(_changes(line) | _changes(day))
    amount = (
        np.diff(cell, append=len(line)).astype(float) if events.count is None else np.add.reduceat(events.count, cell)
    )
    line, day = line.take(cell), day.take(cell)
    first, last = np.full(size, np.nan), np.full(size, np.nan)
    starts = np.flatnonzero(_changes(line))
    first[line[starts]], last[line[starts]] = day[starts], day[np.roll(starts, -1) - 1]
    in_term, early = day >= 0, np.flatnonzero(day < 0)
    found = {"first": first, "since": days - last, "before": np.bincount(line[early], amount[early], size)}
    line, day, amount = line[in_term], day[in_term], amount[in_term]

    found |= _daily(line, day, amount, first_weekday, days)
    found["active"] = np.bincount(line, minlength=size).astype(float)
    if days > _RECENT_DAYS:
        recent = np.bincount(line, amount * (day >= days - _RECENT_DAYS), size)
        found["recent"] = recent / _RECENT_DAYS - (found["sum"] - recent) / (days - _RECENT_DAYS)
    weeks = -(-days // 7)
    if weekly and weeks <= MOST_WEEKS:
        by_week = np.bincount(line * weeks + day // 7, amount, size * weeks).reshape(size, weeks)
        found |= {f"week {week + 1}": by_week[:, week] for week in range(weeks)}
    found |= _gaps(events, size, found["active"] > 0)
    if events.value is not None:
        rated = events.take(np.flatnonzero(~np.isnan(events.value)))
        ratings = np.bincount(rated.line, minlength=size)
        found["value"] = ratio(np.bincount(rated.line, rated.value, size), ratings)
        found["positive"] = ratio(np.bincount(rated.line, np.greater(rated.value, positive_above), size), ratings)  # type: ignore[arg-type]
    return found


def _changes(values: np.ndarray) -> np.ndarray:
    return np.concatenate([np.ones(min(1, len(values)), dtype=bool), values[1:] != values[:-1]])


def _daily(
    line: np.ndarray, day: np.ndarray, amount: np.ndarray, first_weekday: np.ndarray, days: int
) -> dict[str, np.ndarray]:
    """Moments of the daily counts, from sums of their powers, to which silent days add nothing."""
    is_weekend = (np.arange(7)[:, None] + np.arange(days)) % 7 >= 5
    slot = 2 * line + is_weekend.take((first_weekday * days).take(line) + day)
    square = amount * amount
    terms = (amount, square, square * amount, square * square, amount * np.log2(amount), amount * day)
    sums = np.array([np.bincount(slot, term, 2 * len(first_weekday)).reshape(-1, 2) for term in terms], dtype=float)
    found: dict[str, np.ndarray] = {}
    for suffix, counted, part in (
        ("", np.ones_like(is_weekend), sums.sum(axis=2)),
        (" weekdays", ~is_weekend, sums[:, :, 0]),
        (" weekends", is_weekend, sums[:, :, 1]),
    ):
        n, t, tt = ((counted @ np.arange(days, dtype=float) ** power)[first_weekday] for power in range(3))
        mean, raw2, raw3, raw4 = ratio(part[:4], n)
        m2 = raw2 - mean * mean
        m2[m2 < 1e-12 * raw2] = 0
        m3 = raw3 - mean * (3 * raw2 - 2 * mean * mean)
        m4 = raw4 - mean * (4 * raw3 - mean * (6 * raw2 - 3 * mean * mean))
        found |= {
            f"sum{suffix}": part[0],
            f"mean{suffix}": mean,
            f"sd{suffix}": np.sqrt(ratio(m2 * n, n - 1)),
            f"skewness{suffix}": ratio(m3, m2 * np.sqrt(m2)),
            f"kurtosis{suffix}": ratio(m4, m2 * m2) - 3,
            f"entropy{suffix}": entropy(part[0], part[4]),
            f"slope{suffix}": ratio(n * part[5] - t * part[0], n * tt - t * t),
        }
    return found


def _gaps(events: Timelines, size: int, active: np.ndarray) -> dict[str, np.ndarray]:
    follows = (events.line[1:] == events.line[:-1]) & (events.time[:-1] >= 0)
    gap = np.zeros(len(events.line))
    gap[1:] = np.diff(events.time) * follows
    starts = np.flatnonzero(_changes(events.line))

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(events.line[starts], np.add.reduceat(values, starts, dtype=float), size)

    number, span = total(np.append(False, follows)[: len(gap)]), total(gap)
    variance = ratio(total(gap * gap) - ratio(span * span, number), number - 1).clip(0)
    return {"sessions": total(gap >= _SESSION_GAP) + active, "gaps": np.sqrt(variance) / DAY}
