"""A radial basis function network."""

from typing import Any, Self

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances

from retention.models.estimators.base import TwoClasses


class RBFNetwork(TwoClasses):
    """Up to `centres` k-means centres in each class, a Gaussian unit on each, and a logistic output."""

    takes_gaps = False

    def __init__(self, centres: int = 10, random_state: int | None = 0) -> None:
        self.centres = centres
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training(X, y)
        centres = []
        for rows in (X[y == 0], X[y == 1]):
            count = min(self.centres, len(np.unique(rows[:1000], axis=0)))
            centres.append(KMeans(count, random_state=self.random_state).fit(rows).cluster_centers_)
        self.centres_ = np.vstack(centres).astype(float)
        # As wide as the data itself, so that every row is within reach of several units.
        self.width_ = 2 * float(X.var(axis=0).sum()) or 1.0
        self.output_ = LogisticRegression(C=100, solver="newton-cholesky").fit(self._units(X), y)
        return self

    def _units(self, X: np.ndarray) -> np.ndarray:
        return np.exp(-euclidean_distances(X.astype(float), self.centres_, squared=True) / self.width_)

    def decision_function(self, X: Any) -> np.ndarray:
        units = self._units(self._rows(X))
        return self.output_.decision_function(units)
