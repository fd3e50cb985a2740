"""Correlation-based feature selection (Hall, 1999)."""

from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from typing import Any, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from retention.models.estimators.base import Checked, pair_entropies, pair_information
from retention.models.estimators.discretiser import MDLDiscretiser

_PATIENCE = 5


class CFS(SelectorMixin, Checked):
    """Keeps columns that go with the class and not with each other, by best-first search on Hall's merit.

    It then adds each column that goes with the class more than with any column kept. `order_` ranks all the
    columns by forward selection.
    """

    def __init__(self, categorical: Sequence[int] = ()) -> None:
        self.categorical = categorical

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training(X, y)
        codes = MDLDiscretiser(self.categorical).fit_transform(X, y).T
        varying = np.flatnonzero(codes.any(axis=1))  # A column that no cut pays for says nothing.
        joint = pair_entropies(np.vstack([codes[varying], y]).T)
        # Symmetrical uncertainty: 0 for unrelated columns, and 1 where each gives the other.
        overlap = 2 * pair_information(joint) / (pair_information(joint) + joint).clip(1e-12)
        relevance, overlap = overlap[-1, :-1], overlap[:-1, :-1]

        def merits(chosen: Sequence[int]) -> np.ndarray:
            """Of the set with each column added: sum r_cf / sqrt(k + 2 sum r_ff)."""
            added = overlap[list(chosen)].sum(axis=0)
            merit = (relevance[list(chosen)].sum() + relevance) / np.sqrt(added[list(chosen)].sum() + 1 + 2 * added)
            merit[list(chosen)] = -1
            return merit

        kept = list(_best_first(merits))
        for place in np.argsort(-relevance, kind="stable").tolist():
            if place not in kept and (overlap[kept, place] <= relevance[place]).all():
                kept.append(place)
        order: list[int] = []
        while len(order) < len(varying):
            order.append(int(merits(order).argmax()))
        self.support_ = np.isin(np.arange(X.shape[1]), varying[kept])
        self.order_ = np.append(varying[order], np.flatnonzero(~codes.any(axis=1)))
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_


def _best_first(merits: Callable[[Sequence[int]], np.ndarray]) -> tuple[int, ...]:
    """Expands the best set not yet expanded, until several in a row bring nothing better."""
    best: tuple[float, tuple[int, ...]] = (0.0, ())
    waiting, seen, stale = [best], set(), 0
    while waiting and stale < _PATIENCE:
        _, chosen = heappop(waiting)
        stale += 1
        for place, merit in enumerate(merits(chosen).tolist()):
            if merit >= 0 and (larger := tuple(sorted([*chosen, place]))) not in seen:
                seen.add(larger)
                heappush(waiting, (-merit, larger))
                if merit > 1e-5 - best[0]:
                    best, stale = (-merit, larger), 0
    return best[1]
