"""One fit: a preparation and an estimator, learned from the same rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from retention.models.imbalance import rebalance
from retention.models.learners import find_learner
from retention.models.preparation import Preparation, prepare
from retention.models.recipe import Recipe

T = TypeVar("T")


@dataclass
class Fit:
    learner: str
    preparation: Preparation
    estimator: Any

    def score(self, frame: pd.DataFrame) -> np.ndarray:
        """A column of scores for each of the learner's parts."""
        return find_learner(self.learner).score(self.estimator, self._matrix(frame))

    def explain(self, frame: pd.DataFrame, weights: list[float]) -> tuple[float, np.ndarray]:
        """The base value, and a SHAP value for each student and predictor."""
        base, values = find_learner(self.learner).explain(self.estimator, self._matrix(frame), np.array(weights))
        return base, self.preparation.by_predictor(values)

    def _matrix(self, frame: pd.DataFrame) -> np.ndarray:
        return self.preparation.expand(self.preparation.encode(frame))


def fit(frame: pd.DataFrame, left: np.ndarray, recipe: Recipe, from_logs: Sequence[str] = ()) -> Fit:
    preparation, compact = prepare(frame, left, from_logs)
    compact, left, weights = rebalance(compact, left, preparation.widths > 0, recipe)
    estimator = find_learner(recipe.learner).build(recipe.seed)
    return Fit(recipe.learner, preparation, estimator.fit(preparation.expand(compact), left, sample_weight=weights))


def side_by_side(tasks: Sequence[Callable[[], T]]) -> Iterator[T]:
    """Runs the tasks on threads, which share the data and, unlike processes, load no library twice."""
    from joblib import Parallel, cpu_count, delayed
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        # Each task holds its own matrices, so more than a few at once would cost memory for little time.
        pool = Parallel(min(cpu_count(), 6), prefer="threads", return_as="generator")
        yield from pool(delayed(task)() for task in tasks)
