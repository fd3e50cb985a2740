"""Supervised discretising, by entropy with the minimum description length stop (Fayyad and Irani, 1993)."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from retention.models.estimators.base import Checked, cross_table, entropy, marked


class MDLDiscretiser(OneToOneFeatureMixin, TransformerMixin, Checked):
    """Gives each range, level and gap that training saw a code. Anything else takes the commonest one."""

    def __init__(self, categorical: Sequence[int] = ()) -> None:
        self.categorical = categorical

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training(X, y)
        cuts = [
            np.arange(np.nanmax(values, initial=0)) + 0.5 if is_code else mdl_cuts(values, y)
            for values, is_code in zip(X.T, marked(self.categorical, X.shape[1]), strict=True)
        ]
        # Two arrays are stored far faster than a list of many.
        self.cuts_, self.ends_ = np.concatenate(cuts), np.cumsum([len(own) for own in cuts])
        codes = []
        for ranges, own in zip(self._ranges(X), cuts, strict=True):
            counts = np.bincount(ranges, minlength=len(own) + 2)
            place = np.cumsum(counts > 0) - 1
            codes.append(np.where(counts > 0, place, place[counts.argmax()]))
        self.codes_ = np.concatenate(codes)
        return self

    def transform(self, X: Any) -> np.ndarray:
        ranges = self._ranges(self._rows(X))
        starts = np.append(0, self.ends_[:-1]) + 2 * np.arange(len(ranges))
        return self.codes_[np.array(ranges) + starts[:, None]].T

    def _ranges(self, X: np.ndarray) -> list[np.ndarray]:
        return [ranges_of(values, own) for values, own in zip(X.T, np.split(self.cuts_, self.ends_[:-1]), strict=True)]


def ranges_of(values: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """A value equal to a cut falls below it. A gap comes after the last range."""
    return np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values))


def mdl_cuts(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Midpoints between neighbouring values, in order.

    >>> mdl_cuts(np.arange(20.0), np.arange(20) // 10).tolist()
    [9.5]
    """
    known = ~np.isnan(values)
    if not known.any():
        return np.zeros(0)
    distinct, codes = np.unique(values[known].astype(float), return_inverse=True)
    counts = cross_table(codes, classes[known].astype(int))
    places, spans = [], [(0, len(distinct))]
    while spans:
        start, end = spans.pop()
        if place := _best_cut(counts[start:end]):
            places.append(start + place)
            spans += [(start, start + place), (start + place, end)]
    above = np.sort(np.array(places, dtype=int))
    return (distinct[above - 1] + distinct[above]) / 2


def _best_cut(counts: np.ndarray) -> int:
    """How many of the distinct values go below the cut, or 0 if no cut pays for its own description."""
    if len(counts) < 2:
        return 0
    whole = counts.sum(axis=0)
    below = counts.cumsum(axis=0)[:-1]
    sides = np.stack([below, whole - below], axis=1)
    remaining = (entropy(sides) * sides.sum(axis=2)).sum(axis=1)
    best = int(remaining.argmin())
    classes, gain = np.count_nonzero(whole), entropy(whole) * whole.sum() - remaining[best]
    saved = classes * entropy(whole) - np.count_nonzero(sides[best], axis=1) @ entropy(sides[best])
    # Naming the cut costs the log of the number of candidates, as in Weka's attribute evaluators.
    return best + 1 if gain > max(1e-9, np.log2(len(below)) + np.log2(3.0**classes - 2) - saved) else 0
