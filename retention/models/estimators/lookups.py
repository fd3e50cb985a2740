"""Models whose score is a sum of look-ups in small tables, which makes their exact SHAP values cheap."""

from itertools import combinations
from math import comb
from typing import Any, NamedTuple

import numpy as np

from retention.models.estimators.base import TwoClasses


class Lookup(NamedTuple):
    table: np.ndarray  # With an axis for each column.
    columns: list[int]
    codes: list[np.ndarray]  # For each column, every row's place on its axis.


class SumOfLookups(TwoClasses):
    """A subclass gives `lookups(X)`."""

    def decision_function(self, X: Any) -> np.ndarray:
        lookups = self.lookups(X)
        return sum((table[tuple(codes)] for table, _, codes in lookups), np.zeros(len(self._rows(X))))


def lookup_shap(lookups: list[Lookup], background: list[Lookup], shape: tuple[int, ...]) -> tuple[float, np.ndarray]:
    """The base value and SHAP values, with each unknown column drawn on its own from the background rows."""
    base, values = 0.0, np.zeros(shape)
    for (table, columns, codes), (_, _, usual) in zip(lookups, background, strict=True):
        axes = range(table.ndim)
        # For each set of columns that are unknown, the table averaged over them.
        means: dict[tuple[int, ...], np.ndarray] = {(): table}
        for unknown in (unknown for size in axes for unknown in combinations(axes, size + 1)):
            shares = np.bincount(usual[unknown[-1]], minlength=table.shape[unknown[-1]])
            means[unknown] = np.average(means[unknown[:-1]], unknown[-1], shares, keepdims=True)
        base += means[tuple(axes)].item()
        for axis, column in enumerate(columns):
            gains = np.zeros(table.shape)
            for others in (others for others in means if axis not in others):
                gain = means[others] - means[tuple(sorted([*others, axis]))]
                gains += gain / (table.ndim * comb(table.ndim - 1, len(others)))
            values[:, column] += gains[tuple(codes)]
    return base, values
