"""From a learner's scores to a probability of leaving."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit


@dataclass(frozen=True)
class Calibration:
    weights: list[float]  # Of the learner's parts. They sum to 1, and give the raw score.
    slope: float
    intercept: float
    log_odds: bool

    def raw(self, parts: np.ndarray) -> np.ndarray:
        return parts @ np.array(self.weights)

    def risk(self, raw: np.ndarray) -> np.ndarray:
        return expit(self.slope * _as_log_odds(raw, self.log_odds) + self.intercept)


def calibrate(parts: np.ndarray, left: np.ndarray, log_odds: bool) -> Calibration:
    """Logistic regression on held-out scores. Its free intercept makes mean risk equal the rate of leaving."""
    from scipy.optimize import minimize

    scores = _as_log_odds(parts, log_odds)
    centre, size = scores.mean(axis=0), scores.shape[1]
    design = np.column_stack([scores - centre, np.ones(len(left))])

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        # A light pull towards equal weights steadies small samples.
        pull = np.append(values[:-1] - 1 / size, 0)
        margin = design @ values
        total = np.logaddexp(0, margin).sum() - margin[left].sum() + 2 * pull @ pull
        return total / len(left), (design.T @ (expit(margin) - left) + 4 * pull) / len(left)

    # Weights stay above zero, so that a reason which raises the score never lowers the risk.
    bounds = [(1e-3, None)] * size + [(None, None)]
    start = np.append(np.full(size, 1 / size), logit(left.mean()))
    best = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-11).x
    slope = float(best[:-1].sum())
    return Calibration((best[:-1] / slope).tolist(), slope, float(best[-1] - centre @ best[:-1]), log_odds)


def _as_log_odds(scores: np.ndarray, log_odds: bool) -> np.ndarray:
    return scores if log_odds else logit(np.clip(scores, 0.005, 0.995))
