"""Ranks predictors by what each says of the outcome."""

import numpy as np

SELECTORS = {
    "information-gain": "Information gain",
    "chi-squared": "Chi-squared",
    "one-r": "One-R",
    "cfs": "CFS",
}


def merits(matrix: np.ndarray, categorical: list[int], left: np.ndarray, selector: str) -> np.ndarray:
    """Bits, the statistic or the rule's accuracy, after discretising. For CFS, how many columns come later."""
    from retention.models.estimators.base import cross_table, shared_information
    from retention.models.estimators.cfs import CFS
    from retention.models.estimators.discretiser import MDLDiscretiser
    from retention.models.estimators.one_r import rule_accuracy

    if selector == "cfs":
        return np.argsort(CFS(categorical).fit(matrix, left).order_[::-1])
    measure = {"information-gain": shared_information, "chi-squared": _chi_squared, "one-r": rule_accuracy}[selector]
    codes = MDLDiscretiser(categorical).fit_transform(matrix, left)
    return np.array([measure(cross_table(column, left.astype(int))) for column in codes.T])


def _chi_squared(table: np.ndarray) -> float:
    from scipy.stats import chi2_contingency

    return float(chi2_contingency(table, correction=False).statistic)
