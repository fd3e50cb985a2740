"""A range or level of one predictor, as rules and trees use it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from retention.models.reasons import in_words
from retention.tables.schema import Schema
from retention.tables.text import fold
from retention.wording import figure, listed


@dataclass(frozen=True)
class Condition:
    """With no bounds and no levels, it asks for a gap."""

    predictor: str
    above: float | None = None
    at_most: float | None = None
    levels: Sequence[str] = ()
    other: bool = False  # Any known level but these.

    def holds(self, values: pd.Series) -> np.ndarray:
        if self.levels:
            wanted = set(map(fold, self.levels))
            matches = [(fold(level) in wanted) != self.other for level in values.cat.categories]
            return np.array([*matches, False])[values.cat.codes.to_numpy()]
        if self.above is None and self.at_most is None:
            return values.isna().to_numpy()
        numbers = values.to_numpy()
        return (numbers > (-np.inf if self.above is None else self.above)) & (
            numbers <= (np.inf if self.at_most is None else self.at_most)
        )

    def words(self, schema: Schema) -> str:
        label, column = axis_label(self.predictor, schema), schema.columns[self.predictor]
        if self.levels:
            names = listed(in_words(pd.Series(list(self.levels), name=self.predictor), schema), 60, "or")
            return f"{label} is {'not ' * self.other}{names}"
        low, high = (-np.inf if self.above is None else self.above), (np.inf if self.at_most is None else self.at_most)
        if self.above is None and self.at_most is None:
            return f"{label} is missing"
        if coded := [
            name for code, name in column.values.items() if low < pd.to_numeric(code, errors="coerce") <= high
        ]:
            return f"{label} is {listed(coded, 3, 'or')}"
        if self.at_most is None:
            return f"{label} is over {figure(low)}"
        return (
            f"{label} is {figure(high)} or less"
            if self.above is None
            else f"{label} is over {figure(low)}, up to {figure(high)}"
        )


def axis_label(name: str, schema: Schema) -> str:
    return schema.label(name) + " (days into the cohort)" * (schema.columns[name].kind == "date")


def matching(conditions: Sequence[Condition], frame: pd.DataFrame) -> np.ndarray:
    return np.all([condition.holds(frame[condition.predictor]) for condition in conditions], axis=0)


def as_shown(cuts: np.ndarray) -> list[float]:
    """A cut is rounded as it will be written, so that a rule means exactly what it says."""
    return sorted({float(figure(cut).replace(",", "")) for cut in cuts.tolist()})


def merged(conditions: Sequence[Condition]) -> list[Condition]:
    """A lower and an upper bound on one predictor become one range.

    >>> merged([Condition("age", above=20), Condition("age", at_most=30)]) == [Condition("age", 20, 30)]
    True
    """
    found: dict[object, Condition] = {}
    for each in conditions:
        if each.levels or (earlier := found.get(each.predictor)) is None:
            found[each if each.levels else each.predictor] = each
            continue
        lows = [bound for bound in (earlier.above, each.above) if bound is not None]
        highs = [bound for bound in (earlier.at_most, each.at_most) if bound is not None]
        found[each.predictor] = Condition(each.predictor, max(lows, default=None), min(highs, default=None))
    return list(found.values())
