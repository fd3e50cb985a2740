"""Finds columns that give the outcome away. Strength alone is no sign of that."""

import re

import numpy as np
import pandas as pd

from retention.tables import vocabulary
from retention.tables.outcomes import LEFT, STAYED, is_answer, suggest_meaning
from retention.tables.strength import bins, strength
from retention.tables.text import mentions, words
from retention.wording import figure, quoted


def leak(values: pd.Series, left: np.ndarray, outcome: str) -> str | None:
    """Why this column of past students cannot have been known in time, if it cannot."""
    auc = strength(bins(values), left)
    groups = _groups(values, left)
    reason = _another_outcome(str(values.name), groups, outcome, auc) or _marker(values, groups, left)
    if reason is None and auc >= 0.95:
        reason = f"Alone, it all but determines the outcome (AUC {auc:.2f}), so it was probably recorded afterwards."
    return reason


def all_left(values: pd.Series, left: np.ndarray) -> dict[str, int]:
    """Levels whose students all left, which is too many to be chance, with their sizes."""
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return {}
    groups = _groups(values, left)
    unlikely = groups["size"] * np.log(left.mean()) + np.log(len(groups)) < np.log(1e-6)
    return groups.loc[unlikely & (groups["sum"] >= 0.99 * groups["size"]), "size"].to_dict()


def _groups(values: pd.Series, left: np.ndarray) -> pd.DataFrame:
    codes, levels = pd.factorize(values)
    size, leavers = (np.bincount(codes + 1, weights, len(levels) + 1)[1:] for weights in (None, left))
    return pd.DataFrame({"size": size, "sum": leavers}, index=np.asarray(levels))


def _marker(values: pd.Series, groups: pd.DataFrame, left: np.ndarray) -> str | None:
    blank = values.isna().to_numpy()
    marks = {
        "Being filled": (left[~blank].sum(), (~blank).sum()),
        "Being blank": (left[blank].sum(), blank.sum()),
    }
    pure = groups[(groups["size"] >= 5) & (groups["sum"] >= 0.95 * groups["size"])].sort_values("size", ascending=False)
    if isinstance(values.dtype, pd.CategoricalDtype):
        marks[f"The value {quoted(pure.index, 3)}"] = pure["sum"].sum(), pure["size"].sum()
    elif len(pure):  # The far end of a strong predictor is nearly all leavers too, so numbers count one at a time.
        marks[f"The value {figure(pure.index[0])}"] = pure["sum"].iloc[0], pure["size"].iloc[0]
    for subject, (leavers, size) in marks.items():
        if _marks_leavers(leavers, size, left):
            return (
                f"{subject} marks almost only leavers ({leavers:,.0f} of {size:,}), and {leavers / left.sum():.0%} "
                "of all who left, so it was probably recorded afterwards."
            )
    for subject, (leavers, size) in list(marks.items())[:2]:
        stayers, expected = size - leavers, size * left.mean()
        if expected >= 20 and leavers <= expected / 50 and stayers >= 0.3 * (~left).sum():
            return (
                f"{subject} marks almost only students who stayed ({stayers:,} of {size:,}), "
                "so it was probably recorded afterwards."
            )
    return None


def _marks_leavers(leavers: float, size: float, left: np.ndarray) -> bool:
    if leavers < 10:
        return False
    purity, reach, reach_of_stayers = leavers / size, leavers / left.sum(), (size - leavers) / (~left).sum()
    return bool(
        reach > 20 * reach_of_stayers and ((purity >= 0.97 and reach >= 0.2) or (purity >= 0.93 and reach >= 0.6))
    )


def _another_outcome(name: str, groups: pd.DataFrame, outcome: str, auc: float) -> str | None:
    if not 2 <= len(groups) <= 8 or mentions(name, vocabulary.EARLIER):
        return None
    levels = [level if isinstance(level, str) else figure(level) for level in groups.index]
    answers = all(map(is_answer, levels))
    statuses = {LEFT, STAYED} <= {suggest_meaning("", level) for level in levels}
    sibling = re.sub(r"\d+", "", words(name)) == re.sub(r"\d+", "", words(outcome))
    hinted = mentions(name, f"{vocabulary.LEFT}|{vocabulary.STAYED}|registered|degree|graduation") and auc >= 0.75
    if sibling or statuses or (answers and (mentions(name, vocabulary.CERTAIN_OUTCOME) or hinted)):
        return f"Its name and values ({quoted(levels, 3)}) show it to be another outcome, which is not known in time."
    return None
