"""What the estimators here have in common: two classes, and checked input."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import entr, expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data


class Checked(BaseEstimator):
    takes_gaps = True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.target_tags.required = self.takes_gaps, True
        return tags

    def _training(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """The matrix, and each row's class as a code."""
        X, y = validate_data(self, X, y, **self._rules())
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return X, codes

    def _rows(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **self._rules())

    def _rules(self) -> dict[str, Any]:
        return {"dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan" if self.takes_gaps else True}


class TwoClasses(ClassifierMixin, Checked):
    """A subclass gives `decision_function`, in log-odds of the second class."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _training(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        X, codes = super()._training(X, y)
        if len(self.classes_) == 1:
            raise ValueError("There is only one class to learn from.")
        if len(self.classes_) > 2:
            raise ValueError("Only binary classification is supported.")
        return X, codes

    def predict_proba(self, X: Any) -> np.ndarray:
        return expit(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X: Any) -> np.ndarray:
        second = self.predict_proba(X)[:, 1] > 0.5
        return self.classes_[second.astype(int)]


def marked(places: Sequence[int], width: int) -> np.ndarray:
    return np.isin(np.arange(width), places)


def cross_table(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How many rows have each pair of codes."""
    height, width = first.max() + 1, second.max() + 1
    return np.bincount(first * width + second, minlength=height * width).reshape(height, width)


def entropy(counts: np.ndarray) -> np.ndarray:
    """In bits, along the last axis.

    >>> entropy(np.array([[1, 1], [4, 0]])).tolist()
    [1.0, 0.0]
    """
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    return 0 - (shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1)


def shared_information(table: np.ndarray) -> float:
    """The mutual information of a cross table's two variables, in bits."""
    return max(0.0, float(entropy(table.sum(axis=0)) + entropy(table.sum(axis=1)) - entropy(table.ravel())))


def pair_entropies(codes: np.ndarray) -> np.ndarray:
    """The joint entropy of every two columns of codes, in bits. Each column's own is on the diagonal."""
    sizes = codes.max(axis=0, initial=0) + 1
    starts, together = np.cumsum(sizes) - sizes, np.zeros((sizes.sum(), sizes.sum()))
    for first in range(0, len(codes), 5000):
        flags = np.zeros((len(codes[first : first + 5000]), sizes.sum()), dtype=np.float32)
        np.put_along_axis(flags, codes[first : first + 5000] + starts, 1, axis=1)
        together += flags.T @ flags
    bits = entr(together / len(codes)) / np.log(2)
    return np.add.reduceat(np.add.reduceat(bits, starts, axis=0), starts, axis=1)


def pair_information(joint: np.ndarray) -> np.ndarray:
    """The mutual information of every two columns, from their joint entropies."""
    return np.add.outer(joint.diagonal(), joint.diagonal()) - joint
