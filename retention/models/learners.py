"""The one registry of learners. Their libraries load only when one is built."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from retention.errors import InputError
from retention.wording import quoted


@dataclass(frozen=True)
class Learner:
    summary: str
    build: Callable[[int], Any]  # From a seed, a scikit-learn classifier.
    score: Callable[[Any, np.ndarray], np.ndarray]  # One column for each part that is to be weighted.
    explain: Callable[[Any, np.ndarray, np.ndarray], tuple[float, np.ndarray]]  # Base value and SHAP values.
    stored_types: tuple[str, ...]  # What skops must be told to trust.
    log_odds: bool = True  # Otherwise its raw score is a probability.
    slow: bool = False  # Its students are explained on demand.


def _blend(seed: int) -> Any:
    from retention.models.blend import Blend

    return Blend(random_state=seed)


def _logistic(seed: int) -> Any:
    from retention.models.splines import SplineLogistic

    return SplineLogistic(pieces=0, C=1.0)


def _forest(seed: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(n_estimators=400, min_samples_split=18, random_state=seed)


def _tree_shap(estimator: Any, matrix: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    import shap

    explainer = shap.TreeExplainer(estimator)
    return float(explainer.expected_value[1]), explainer.shap_values(matrix, check_additivity=False)[:, :, 1]


LEARNERS = {
    "blend": Learner(
        "Smooth curves and boosted trees together. Usually the most accurate, and quick.",
        _blend,
        lambda model, matrix: model.part_scores(matrix),
        lambda model, matrix, weights: model.shap_values(matrix, weights),
        ("retention.models.blend.Blend", "xgboost.core.Booster", "xgboost.sklearn.XGBClassifier"),
    ),
    "random-forest": Learner(
        "400 decision trees. Slower, and most students are explained only when opened.",
        _forest,
        lambda model, matrix: model.predict_proba(matrix)[:, 1:],
        _tree_shap,
        ("sklearn.tree._tree.Tree",),
        log_odds=False,
        slow=True,
    ),
    "logistic": Learner(
        "Logistic regression: one straight line for each predictor. The simplest to defend.",
        _logistic,
        lambda model, matrix: model.decision_function(matrix)[:, None],
        lambda model, matrix, weights: model.shap_values(matrix),
        ("retention.models.splines.SplineLogistic",),
    ),
}


def find_learner(name: str) -> Learner:
    if name not in LEARNERS:
        raise InputError(f'There is no learner "{name}". Choose from {quoted(LEARNERS, 30)}.')
    return LEARNERS[name]
