"""How far into the term a log reaches. It does not say when it was exported, so earlier cohorts are the yardstick."""

import numpy as np
import pandas as pd
from scipy.special import bdtr

from retention.errors import InputError
from retention.signals.features import DAY
from retention.signals.placing import Placed
from retention.signals.recipes import LogRecipe


def covers(
    placed: Placed, cohorts: np.ndarray, campuses: np.ndarray, scored: np.ndarray, earlier: np.ndarray, days: list[int]
) -> int:
    """The latest of the days up to which the scored rows' log is as complete as the earlier rows' was; 0 if none."""
    width = days[-1] + 2  # A column for before term, and one for after the last day.
    day = np.floor(placed.time / DAY).clip(-1, days[-1]).astype(np.int64) + 1
    by_student = np.bincount(placed.row * np.int64(width) + day, minlength=len(cohorts) * width).reshape(-1, width)[
        :, 1:
    ]
    daily = pd.DataFrame(by_student)
    before = daily[earlier].groupby(cohorts[earlier]).mean().loc[lambda rates: rates.iloc[:, :-1].any(axis=1)]
    if before.empty:
        return days[-1]
    now, sizes = (
        daily[scored].groupby(cohorts[scored]).mean().to_numpy(),
        np.unique(cohorts[scored], return_counts=True)[1],
    )
    usual, reached = before.to_numpy(), 0
    for end in days:
        # A sparse log falls silent for days and a stray date proves nothing, so it is volume that counts:
        # in the week, and from the day on which that week's events usually end.
        last = int(np.median(np.where(usual[:, :end] > 0, np.arange(end), -1).max(axis=1)))
        week = np.median(usual[:, reached:end].sum(axis=1))
        gap = (now[:, reached:end].sum(axis=1) < week / 5) & (week * sizes >= 10)
        early_end = last >= 0 and now[:, last:].sum(axis=1) <= np.median(usual[:, last]) / 5
        # An export that lacks part of the students makes them all fall silent together.
        active = pd.Series(by_student[:, reached:end].any(axis=1))
        fewest = active[earlier].groupby([cohorts[earlier], campuses[earlier]]).agg(["mean", "size"])
        fewest = fewest[fewest.index.isin(before.index, level=0) & (fewest["size"] >= 20)]["mean"].min()
        counts = active[scored].groupby([cohorts[scored], campuses[scored]]).agg(["sum", "size"])
        if np.any(gap | early_end) or (bdtr(counts["sum"], counts["size"], 0.85 * fewest) < 1e-3).any():
            break
        reached = end
    return reached


def check_complete(placed: Placed, cohorts: pd.Series, recipe: LogRecipe, cut_off: int) -> None:
    """A past cohort whose log stops short would be learned from as if its students had."""
    codes, names = pd.factorize(cohorts)
    step = len(placed.row) // 1_000_000 + 1
    day, cohort = pd.Series(placed.time[::step] // DAY), codes[placed.row[::step]]
    ends = day[(day >= 0) & (cohort >= 0)].clip(upper=cut_off).groupby(pd.Series(cohort))
    ends = ends.quantile(0.99)[ends.size() >= 200]
    for code, end in ends[ends < min(cut_off, ends.max()) - 7].items():
        raise InputError(
            f'For the cohort "{names[code]}", "{recipe.name}" stops at day {end:.0f}, before the cut-off on '
            f"day {cut_off}. "
            "Export the rest, check that cohort's first day, or choose an earlier cut-off (--days)."
        )
