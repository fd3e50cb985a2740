"""How a line falls on each protected group of held-out students."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from retention.models.explaining.reasons import in_words
from retention.models.intervals import rate_interval
from retention.tables.columns.schema import Schema
from retention.wording import figure

FEWEST = 20  # In a rate's denominator.
TOO_FEW = "too few to say"
RATES = {
    "flagged": ("Flagged", "of all its students"),
    "missed": ("Leavers missed", "of its students who left"),
    "false_alarms": ("False alarms", "of its students who stayed"),
    "left": ("Really left", "of all its students, to set beside the mean risk"),
}
_MOST_GROUPS = 20


def groups_of(values: pd.Series, schema: Schema) -> pd.Series:
    """Levels, with the rarest of many pooled. A number or date of many values is cut into quarters."""
    if not isinstance(values.dtype, pd.CategoricalDtype) and values.nunique() > 8:
        numbers = values.dt.year if values.dtype.kind == "M" else values
        edges = numbers.quantile([0.25, 0.5, 0.75], interpolation="lower").unique()
        edges = edges if edges[0] < numbers.max() else [numbers[numbers < numbers.max()].max()]
        spans = numbers.groupby(np.where(numbers.isna(), -1, np.searchsorted(edges, numbers)))
        words = spans.transform("min").map(figure) + " to " + spans.transform("max").map(figure)
        return words.where(numbers.notna(), "missing")
    words = in_words(values, schema)
    return words.where(words.isin(words.value_counts().index[:_MOST_GROUPS]), "all others")


def fairness(groups: pd.Series, left: np.ndarray, risk: np.ndarray, flagged: np.ndarray) -> pd.DataFrame:
    """Each rate has a 95% Wilson interval on its own denominator, and is a gap where that is too small."""
    cells = {
        "students": 1,
        "leavers": left,
        "flagged": flagged,
        "missed": left & ~flagged,
        "false_alarms": flagged & ~left,
        "mean_risk": risk,
        "levelled_risk": _levelled(risk, left),
    }
    sums = pd.DataFrame(cells).groupby(groups.to_numpy()).sum().sort_values("students", ascending=False, kind="stable")
    sums["left"], table = sums["leavers"], sums[["students", "leavers"]].copy()
    for name, size in _denominators(sums).items():
        table[name] = (sums[name] / size).where(size >= FEWEST)
        table[f"{name}_low"], table[f"{name}_high"] = rate_interval(table[name], size)
    for name in ("mean_risk", "levelled_risk"):
        table[name] = (sums[name] / sums["students"]).where(sums["students"] >= FEWEST)
    return table.rename_axis("group").reset_index()


def concerns(table: pd.DataFrame) -> list[str]:
    """The widest gap between two groups in each kind of error, and in calibration, where it is more than noise.

    The share flagged is left out, since it rightly differs where the rates of leaving do. So is a forecast that is
    out for every group alike.
    """
    found, sizes, names = [], _denominators(table), table["group"]
    for name, verb in (("missed", "of leavers are missed"), ("false_alarms", "of stayers are flagged")):
        if pair := _widest(rates := table[name].to_numpy(), sizes[name].to_numpy(), np.ones(len(table))):
            high, low = pair
            found.append(f'{rates[high]:.0%} {verb} in "{names[high]}", against {rates[low]:.0%} in "{names[low]}".')
    if pair := _widest(*table[["left", "students", "levelled_risk"]].to_numpy().T):
        high, low = table.loc[list(pair)].itertuples()
        found.append(
            f'In "{high.group}" the mean risk is {high.mean_risk:.0%} and {high.left:.0%} left, against '
            f'{low.mean_risk:.0%} and {low.left:.0%} in "{low.group}".'
        )
    return found


def _levelled(risk: np.ndarray, left: np.ndarray) -> np.ndarray:
    """The risks, all shifted alike in log-odds until their mean is the rate of leaving."""
    from scipy.optimize import brentq

    log_odds = logit(risk.clip(1e-9, 1 - 1e-9))
    return expit(log_odds + brentq(lambda shift: expit(log_odds + shift).mean() - left.mean(), -60, 60))


def _widest(rates: np.ndarray, sizes: np.ndarray, expected: np.ndarray) -> tuple[int, int] | None:
    """Of the pairs whose rates are different multiples of what was expected, by a z-test, the furthest apart."""
    ratios = rates / expected
    pairs = list(combinations([place for place in np.argsort(-ratios).tolist() if ratios[place] >= 0], 2))
    for high, low in sorted(pairs, key=lambda pair: ratios[pair[1]] - ratios[pair[0]]):
        size, usual = sizes[[high, low]], expected[[high, low]]
        alike = (usual * np.average(ratios[[high, low]], weights=size * usual)).clip(max=1)
        if ratios[high] - ratios[low] > _z(len(pairs)) * np.sqrt((alike * (1 - alike) / size / usual**2).sum()):
            return high, low
    return None


def fairness_in_words(table: pd.DataFrame) -> pd.DataFrame:
    def cell(row: pd.Series, name: str) -> str:
        low, high = row[f"{name}_low"], row[f"{name}_high"]
        return TOO_FEW if pd.isna(row[name]) else f"{row[name]:.0%} ({low * 100:.0f} to {high * 100:.0f})"

    columns = {title: [cell(row, name) for _, row in table.iterrows()] for name, (title, _) in RATES.items()}
    risks = [TOO_FEW if pd.isna(risk) else f"{risk:.0%}" for risk in table["mean_risk"]]
    return pd.DataFrame({"Group": table["group"], "Students": table["students"], **columns, "Mean risk": risks})


def _denominators(table: pd.DataFrame) -> dict[str, pd.Series]:
    students, leavers = table["students"], table["leavers"]
    return {"flagged": students, "missed": leavers, "false_alarms": students - leavers, "left": students}


def _z(tests: int) -> float:
    """For 5% over all the tests, by Bonferroni's correction."""
    return float(ndtri(1 - 0.025 / max(tests, 1)))
