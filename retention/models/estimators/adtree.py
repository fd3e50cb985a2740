"""The alternating decision tree (Freund and Mason, 1999)."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from retention.models.estimators.base import marked
from retention.models.estimators.lookups import Lookup, SumOfLookups

_MOST_CUTS = 255
Step = list[Any]  # A column, a value, and whether the test on them must hold.


class ADTree(SumOfLookups):
    """Each boosting round adds one test under any node, with a score for each answer. A row sums all that it reaches.

    A number is tested for being at most a value, and a category for being one level. A gap reaches neither answer.
    """

    def __init__(self, rounds: int = 10, categorical: Sequence[int] = ()) -> None:
        self.rounds = rounds
        self.categorical = categorical

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training(X, y)
        self.is_code_ = marked(self.categorical, X.shape[1])
        tests = [_candidates(values) for values in X.T]
        # NaN sorts last, so gaps fall past every candidate.
        cells = [2 * np.searchsorted(cuts, values) + y for cuts, values in zip(tests, X.T, strict=True)]
        weights, sign = np.ones(len(y)), 2 * y - 1
        self.paths_: list[list[Step]] = []
        self.scores_: list[float] = []
        reached: list[np.ndarray] = []

        def add(path: list[Step], rows: np.ndarray) -> None:
            stayed, left = np.bincount(y[rows], weights[rows], 2)
            half = float(np.log((left + 1) / (stayed + 1)) / 2)
            weights[rows] *= np.exp(-half * sign[rows])
            self.paths_.append(path)
            self.scores_.append(2 * half)
            reached.append(rows)

        add([], np.arange(len(y)))
        for _ in range(self.rounds):
            _, node, column, place = min(
                (loss, node, column, place)
                for node, rows in enumerate(reached)
                for column, (loss, place) in enumerate(self._best_tests(cells, tests, rows, weights[rows]))
            )
            for holds in (True, False):
                step = [column, float(tests[column][place]), holds]
                add([*self.paths_[node], step], reached[node][self._follows(X[reached[node]], step)])
        return self

    def _best_tests(
        self, cells: list[np.ndarray], tests: list[np.ndarray], rows: np.ndarray, weights: np.ndarray
    ) -> list[tuple[float, int]]:
        """For each column, the least change in total weight that a test under this node brings, and its place."""
        best = []
        for own, cuts, is_code in zip(cells, tests, self.is_code_, strict=True):
            totals = np.bincount(own[rows], weights, 2 * len(cuts) + 2).reshape(-1, 2)[:-1]
            yes = totals if is_code else totals.cumsum(axis=0)
            sides = np.stack([yes, totals.sum(axis=0) - yes]) + 1
            loss = 2 * np.sqrt(sides[..., 0] * sides[..., 1]).sum(axis=0) - totals.sum()
            best.append((float(loss.min()), int(loss.argmin())))
        return best

    def _follows(self, X: np.ndarray, step: Step) -> np.ndarray:
        column, value, holds = step
        answer = X[:, column] == value if self.is_code_[column] else X[:, column].astype(float) <= value
        return (answer == holds) & ~np.isnan(X[:, column])

    def lookups(self, X: Any) -> list[Lookup]:
        X, lookups = self._rows(X), []
        for path, score in zip(self.paths_, self.scores_, strict=True):
            follows: dict[int, np.ndarray] = {}
            for step in path:
                follows[step[0]] = follows.get(step[0], True) & self._follows(X, step)
            table = np.zeros([2] * len(follows))
            table.flat[-1] = score
            lookups.append(Lookup(table, list(follows), [answers.astype(np.uint8) for answers in follows.values()]))
        return lookups


def _candidates(values: np.ndarray) -> np.ndarray:
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    if len(distinct) > _MOST_CUTS:
        return np.unique(np.quantile(known, np.linspace(0, 1, _MOST_CUTS), method="lower"))
    return distinct if len(distinct) else np.zeros(1)
