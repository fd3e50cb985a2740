"""The best rule on one discretised predictor (Holte, 1993)."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from retention.models.estimators.base import cross_table, shared_information
from retention.models.estimators.discretiser import MDLDiscretiser
from retention.models.estimators.lookups import Lookup, SumOfLookups


class OneR(SumOfLookups):
    """Each range votes for its majority class. Its probability is its own smoothed rate."""

    def __init__(self, categorical: Sequence[int] = ()) -> None:
        self.categorical = categorical

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training(X, y)
        self.ranges_ = MDLDiscretiser(self.categorical).fit(X, y)
        tables = [cross_table(codes, y) for codes in self.ranges_.transform(X).T]
        self.column_ = int(np.argmax([rule_accuracy(table) for table in tables]))
        self.log_odds_ = np.diff(np.log(tables[self.column_] + 1))[:, 0]
        return self

    def lookups(self, X: Any) -> list[Lookup]:
        X = self._rows(X)
        return [Lookup(self.log_odds_, [self.column_], [self.ranges_.transform(X)[:, self.column_]])]


def rule_accuracy(table: np.ndarray) -> float:
    """Where few leave, most rules say "stays" throughout and tie. Information, worth under one row, parts them."""
    return float(table.max(axis=1).sum() + shared_information(table) / 2) / table.sum()
