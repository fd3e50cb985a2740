"""SHAP values for each kind of estimator: a base value, and a value for each row and column."""

from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np

from retention.models.explaining.tree_shap import tree_shap

Explained = tuple[float, np.ndarray]
# From an estimator, the rows, the weights of its parts, and a sample of the rows that it learned from.
Explainer = Callable[[Any, np.ndarray, np.ndarray, np.ndarray], Explained]

_STAND_INS = 16
_SHARED_GENERATOR = Lock()


def library_trees(model: Any, matrix: np.ndarray, weights: np.ndarray, background: np.ndarray) -> Explained:
    import shap

    explainer = shap.TreeExplainer(model)
    return float(explainer.expected_value[1]), explainer.shap_values(matrix, check_additivity=False)[:, :, 1]


def boosted_trees(model: Any, matrix: np.ndarray, weights: np.ndarray, background: np.ndarray) -> Explained:
    return tree_shap(model.get_booster(), matrix)


def linear(model: Any, matrix: np.ndarray, weights: np.ndarray, background: np.ndarray) -> Explained:
    centre, slopes = background.mean(axis=0, dtype=float), np.ravel(model.coef_)
    return float(centre @ slopes + np.ravel(model.intercept_)[0]), (matrix - centre) * slopes


def from_lookups(lookups: Callable[[Any, np.ndarray], list] = lambda model, matrix: model.lookups(matrix)) -> Explainer:
    def explain(model: Any, matrix: np.ndarray, weights: np.ndarray, background: np.ndarray) -> Explained:
        from retention.models.estimators.lookups import lookup_shap

        return lookup_shap(lookups(model, matrix), lookups(model, background), matrix.shape)

    return explain


def bayes_lookups(model: Any, matrix: np.ndarray) -> list:
    codes, bayes = model[0].transform(matrix).T, model[-1]
    tables = [
        (left - stayed, [column], [codes[column]]) for column, (stayed, left) in enumerate(bayes.feature_log_prob_)
    ]
    return [(np.diff(bayes.class_log_prior_).reshape(()), [], []), *tables]


def stump_lookups(model: Any, matrix: np.ndarray) -> list:
    """AdaBoost's score is twice the weighted mean of its stumps' votes of plus or minus one."""
    lookups = []
    for stump, weight in zip(model.estimators_, model.estimator_weights_, strict=False):
        votes = (2 * stump.tree_.value[:, 0].argmax(axis=1) - 1) * 2 * weight / model.estimator_weights_.sum()
        lookups.append((votes, [max(0, stump.tree_.feature[0])], [stump.apply(matrix)]))
    return lookups


def any_model(
    score: Callable[[np.ndarray], np.ndarray], matrix: np.ndarray, background: np.ndarray, owners: np.ndarray
) -> Explained:
    """Estimates that add up exactly, from shap's permutation explainer. It gives a column for each distinct owner.

    It takes one order of the predictors, forwards and back, which is exact up to interactions of two. Each student
    is one of its outputs, so all get the same order, alone or among others.
    """
    import shap

    _, owner = np.unique(owners, return_inverse=True)
    stand_ins = background[:_STAND_INS]

    def expected(known: np.ndarray) -> np.ndarray:
        mixed = np.where(known[:, None, None, owner] > 0, matrix[:, None], stand_ins)
        return score(mixed.reshape(-1, matrix.shape[1])).reshape(mixed.shape[:3]).mean(axis=2)

    width = owner.max() + 1
    with _SHARED_GENERATOR:  # shap seeds and draws from NumPy's global generator.
        state = np.random.get_state()
        explainer = shap.PermutationExplainer(expected, lambda mask, row: (mask[None].astype(float),), seed=0)
        batch = max(1, 10**7 // (matrix.size * len(stand_ins)))
        found = explainer(np.ones((1, width)), max_evals=2 * width + 1, batch_size=batch, silent=True)
        np.random.set_state(state)
    return float(np.ravel(found.base_values)[0]), found.values.reshape(width, len(matrix)).T
