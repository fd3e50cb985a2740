"""An AUC and a rate, each with its interval."""

import numpy as np


def placements(left: np.ndarray, risk: np.ndarray) -> np.ndarray:
    """The share of the other class that each student is rightly ranked against. A class's mean is the AUC."""
    _, rank = np.unique(risk, return_inverse=True)
    stayers, leavers = np.bincount(2 * rank + left, minlength=2 * rank.max() + 2).reshape(-1, 2).T
    below, above = (
        (stayers.cumsum() - stayers / 2) / stayers.sum(),
        1 - (leavers.cumsum() - leavers / 2) / leavers.sum(),
    )
    return np.where(left, below[rank], above[rank])


def auc_interval(left: np.ndarray, risk: np.ndarray) -> tuple[float, float, float]:
    """AUC with its 95% interval, by DeLong's method."""
    placed = placements(left, risk)
    leavers, stayers = placed[left], placed[~left]
    auc = float(leavers.mean())
    margin = 1.96 * float(np.sqrt(leavers.var(ddof=1) / len(leavers) + stayers.var(ddof=1) / len(stayers)))
    return auc, max(0.0, auc - margin), min(1.0, auc + margin)


def rate_interval(rate: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval."""
    z = 1.959964
    centre, margin = rate + z**2 / (2 * size), z * np.sqrt(rate * (1 - rate) / size + z**2 / (4 * size**2))
    return (centre - margin) / (1 + z**2 / size), (centre + margin) / (1 + z**2 / size)
