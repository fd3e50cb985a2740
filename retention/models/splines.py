"""Logistic regression in which each number may bend."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np
from sklearn.linear_model import LogisticRegression

from retention.models.estimators.base import TwoClasses

_ENOUGH = 100_000  # Rows, for a few hundred coefficients.
_MINOR_SCALE = 0.12


class SplineLogistic(TwoClasses):
    """A straight line for each column, plus up to `pieces` linear ramps between its quantiles.

    The penalty on the ramps draws a curve towards its line. Beyond the values seen, a curve stays level.
    The `minor` columns are penalised far more, or their sheer number would let them outweigh the others.
    """

    def __init__(self, pieces: int = 8, C: float = 0.15, minor: Sequence[int] = ()) -> None:
        self.pieces = pieces
        self.C = C
        self.minor = minor

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        if len(X) > _ENOUGH:
            rows = np.random.default_rng(0).permutation(len(X))[:_ENOUGH]
            X, y, sample_weight = X[rows], y[rows], None if sample_weight is None else sample_weight[rows]
        sample = X[:: len(X) // 50_000 + 1]
        flags = ((X == 0) | (X == 1)).all(axis=0)
        # A wide table gets fewer ramps, so that the work grows with its width and no faster.
        pieces = min(self.pieces, 300 // max(1, (~flags).sum()))
        ramps = [(place, 0.0, 1.0, 1.0) for place in np.flatnonzero(flags)]
        for place in np.flatnonzero(~flags):
            values = sample[:, place]
            low, high = np.quantile(values, [0.005, 0.995])
            low, high = (low, high) if low < high else (X[:, place].min(), X[:, place].max())
            ramps.append((place, low, high, 0.5 / (values.clip(low, high).std() or high - low or 1)))
            knots = np.unique(np.quantile(values, np.linspace(0, 1, pieces + 1)).clip(low, high))
            if len(knots) > 2:
                ramps += [(place, start, end, 1 / (end - start)) for start, end in pairwise(knots)]
        self.column_ = np.array([ramp[0] for ramp in ramps])
        self.low_, self.high_, self.scale_ = np.array([ramp[1:] for ramp in ramps], dtype=np.float32).T
        self.scale_[np.isin(self.column_, self.minor)] *= _MINOR_SCALE
        self.centre_ = np.zeros(len(ramps), dtype=np.float32)
        basis = self.basis(X)
        self.centre_ = basis.mean(axis=0, dtype=np.float64).astype(np.float32)
        basis -= self.centre_
        solver = "newton-cholesky" if basis.size * basis.shape[1] < 2e9 else "lbfgs"
        fitted = LogisticRegression(C=self.C, solver=solver, max_iter=1000).fit(basis, y, sample_weight)
        self.classes_, self.n_features_in_ = fitted.classes_, X.shape[1]
        self.coef_, self.intercept_ = fitted.coef_[0].astype(float), float(fitted.intercept_[0])
        return self

    def basis(self, X: np.ndarray) -> np.ndarray:
        basis = X[:, self.column_].astype(np.float32, copy=False)
        basis.clip(self.low_, self.high_, out=basis)
        basis -= self.low_
        basis *= self.scale_
        basis -= self.centre_
        return basis

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        parts = np.array_split(X, len(X) // 10_000 + 1)
        return np.concatenate([self.basis(part) @ self.coef_ for part in parts]) + self.intercept_

    def shap_values(self, X: np.ndarray) -> tuple[float, np.ndarray]:
        """The model is a sum over columns, so a column's SHAP value is its own term less that term's mean."""
        to_columns = (self.column_[:, None] == np.arange(self.n_features_in_)) * self.coef_[:, None]
        return self.intercept_, self.basis(X) @ to_columns
