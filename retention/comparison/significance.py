"""Whether a difference is more than noise."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtr

from retention.comparison.measures import Tested
from retention.comparison.trials import Trial

LEVEL = 0.05
_MOST_FALSE_ALARMS = _MOST_STRAY = 0.25


def difference(first: Tested, second: Tested) -> tuple[float, float, float]:
    """In AUC on the same students, with its standard error and two-sided p-value."""
    gap = first.auc - second.auc
    error, freedom = first.error(first.samples["auc"] - second.samples["auc"])
    return gap, error, p_value(gap, error, freedom)


def p_value(gap: float, error: float, freedom: int) -> float:
    return float(2 * stdtr(freedom, -abs(gap) / error)) if error > 0 else float(abs(gap) < 1e-9 or error != 0)


def holm(p_values: Sequence[float]) -> np.ndarray:
    """
    >>> holm([0.01, 0.04, 0.03]).round(2).tolist()
    [0.03, 0.06, 0.06]
    """
    order, adjusted = np.argsort(p_values, kind="stable"), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def pair_tests(ranked: Sequence[Tested], wanted: Callable[[Trial, Trial], bool] = lambda *_: True) -> pd.DataFrame:
    """Of each pair that is wanted, with Holm's correction for their number."""
    rows = [
        (a.trial.name, b.trial.name, *difference(a, b)) for a, b in combinations(ranked, 2) if wanted(a.trial, b.trial)
    ]
    table = pd.DataFrame(rows, columns=["better", "worse", "difference", "standard_error", "p"])
    adjusted = holm(table["p"].tolist())
    return table.assign(adjusted_p=adjusted, beyond_noise=adjusted < LEVEL)


def screen(tested: Sequence[Tested]) -> pd.DataFrame:
    """With each class as the target in turn: why a setting is rejected or, if it passes, its wins and rank."""
    from scipy.stats import mannwhitneyu

    tables, rate = [], tested[0].students["left"].mean()
    hit_rates = {"left": "dropout_precision", "stayed": "retention_precision"}
    for target, other, share in (("left", "stayed", rate), ("stayed", "left", 1 - rate)):
        found, spared = (np.array([each.samples[hit_rates[side]] for each in tested]) for side in (target, other))
        detection, alarms = np.nanmedian(found, axis=1), 1 - np.nanmedian(spared, axis=1)
        faults = {
            "Finds too few": detection < share,
            "Too many false alarms": alarms > _MOST_FALSE_ALARMS,
            "Too unsteady": np.nanmax(np.abs(found - detection[:, None]), axis=1) > _MOST_STRAY,
        }
        result = np.select(list(faults.values()), list(faults), "Passes")
        passed, wins = result == "Passes", np.full(len(tested), np.nan)
        for place in np.flatnonzero(passed):
            test = mannwhitneyu(found[place], found[passed], axis=-1, nan_policy="omit")
            wins[place] = ((test.pvalue < LEVEL) & (test.statistic > found.shape[1] ** 2 / 2)).sum()
        columns = {"median_pd": detection, "median_pf": alarms, "result": result, "wins": wins}
        table = pd.DataFrame({"name": [each.trial.name for each in tested], "target": target, **columns})
        table["rank"] = table["wins"].rank(method="dense", ascending=False)
        tables.append(table.sort_values("rank", kind="stable"))
    return pd.concat(tables, ignore_index=True)


def screen_in_words(table: pd.DataFrame) -> str:
    sentences = []
    for target, own in table.groupby("target", sort=False):
        passed, first = own["rank"].notna().sum(), own.loc[own["rank"] == 1, "name"].tolist()
        leaders = f"{first[0]} has the most wins" if len(first) == 1 else f"{len(first)} share the first rank"
        result = f"{passed} of {len(own)} pass the screen, and {leaders}" if passed else "nothing passes the screen"
        sentences.append(f"With those who {target} as the target, {result}.")
    return " ".join(sentences)
