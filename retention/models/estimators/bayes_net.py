"""Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt, 1997)."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from retention.models.estimators.base import cross_table, pair_entropies, pair_information
from retention.models.estimators.discretiser import MDLDiscretiser
from retention.models.estimators.lookups import Lookup, SumOfLookups

_PRIOR = 50  # Rows' worth of belief that a column does not depend on its parent.


class BayesNet(SumOfLookups):
    """Each discretised column depends on the class, and on the one other column that tells most about it."""

    def __init__(self, categorical: Sequence[int] = ()) -> None:
        self.categorical = categorical

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training(X, y)
        self.ranges_ = MDLDiscretiser(self.categorical).fit(X, y)
        codes = self.ranges_.transform(X).T
        self.prior_ = float(np.log(y.mean() / (1 - y.mean())))
        self.links_, self.tables_ = [], []
        dependence = np.sum([own.sum() * pair_information(pair_entropies(codes.T[own])) for own in (y == 0, y == 1)], 0)
        # Prim's algorithm grows the tree of greatest mutual information, given the class.
        waiting = np.flatnonzero(codes.any(axis=1)).tolist()
        strongest, parents = np.zeros(len(codes)), np.full(len(codes), -1)
        while waiting:
            column = waiting.pop(int(strongest[waiting].argmax()))
            parent = int(parents[column])
            counts = _counts(y, codes[parent] * (parent >= 0), codes[column])
            alone = counts.sum(axis=1, keepdims=True) + 0.5
            counts = counts + _PRIOR * alone / alone.sum(axis=2, keepdims=True)
            table = np.diff(np.log(counts / counts.sum(axis=2, keepdims=True)), axis=0)[0]
            self.links_.append([parent, column] if parent >= 0 else [column])
            self.tables_.append(table if parent >= 0 else table[0])
            parents[dependence[column] > strongest] = column
            strongest = np.maximum(strongest, dependence[column])
        return self

    def lookups(self, X: Any) -> list[Lookup]:
        X = self._rows(X)
        codes = self.ranges_.transform(X).T
        links = zip(self.tables_, self.links_, strict=True)
        return [
            Lookup(np.array(self.prior_), [], []),
            *(Lookup(table, link, list(codes[link])) for table, link in links),
        ]


def _counts(y: np.ndarray, parent: np.ndarray, child: np.ndarray) -> np.ndarray:
    """By class, the parent's code and the child's."""
    width = child.max() + 1
    pairs = cross_table(y, parent * width + child)
    return np.pad(pairs, [(0, 0), (0, -pairs.shape[1] % width)]).reshape(2, -1, width)
