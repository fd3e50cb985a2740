"""Exploratory factor analysis, as R's `factanal` does it with a promax rotation."""

import numpy as np


def parallel_analysis(correlations: np.ndarray, people: int) -> int:
    """How many leading eigenvalues exceed the 95th percentile of those of random answers (Horn)."""
    from scipy.stats import wishart

    draws = wishart.rvs(people - 1, np.eye(len(correlations)), size=100, random_state=0)
    scale = np.sqrt(np.diagonal(draws, axis1=1, axis2=2))
    chance = np.quantile(np.linalg.eigvalsh(draws / scale[:, :, None] / scale[:, None, :]), 0.95, axis=0)
    return int(np.cumprod(np.linalg.eigvalsh(correlations)[::-1] > chance[::-1]).sum())


def most_factors(items: int) -> int:
    """Beyond this, there are more loadings to find than correlations to find them from."""
    return max(k for k in range(items) if (items - k) ** 2 >= items + k)


def fit_factors(correlations: np.ndarray, factors: int) -> tuple[np.ndarray, np.ndarray]:
    """Loadings by maximum likelihood, strongest factor first, and the weights of regression scores."""
    from sklearn.decomposition import FactorAnalysis

    # The likelihood depends on the answers only through their correlations, so these few rows stand for them all.
    root = np.linalg.cholesky(correlations).T * np.sqrt(len(correlations))
    model = FactorAnalysis(factors, svd_method="lapack", tol=1e-9, max_iter=20_000).fit(np.vstack([root, -root]))
    unrotated = model.components_.T
    loadings = _promax(unrotated) if factors > 1 else unrotated
    loadings = loadings[:, np.argsort(-(loadings**2).sum(axis=0))]
    loadings = loadings * np.where(loadings.sum(axis=0) < 0, -1, 1)
    back = np.linalg.lstsq(loadings, unrotated)[0]
    return loadings, np.linalg.solve(correlations, loadings @ back @ back.T)


def _varimax(loadings: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(loadings, axis=1, keepdims=True).clip(1e-12)
    normalised, turn = loadings / length, np.eye(loadings.shape[1])
    for _ in range(1000):
        turned = normalised @ turn
        left, _, right = np.linalg.svd(normalised.T @ (turned**3 - turned * (turned**2).mean(axis=0)))
        previous, turn = turn, left @ right
        if np.abs(turn - previous).max() < 1e-9:
            break
    return loadings @ turn


def _promax(loadings: np.ndarray) -> np.ndarray:
    rotated = _varimax(loadings)
    turn = np.linalg.lstsq(rotated, rotated * np.abs(rotated) ** 3)[0]
    return rotated @ turn * np.sqrt(np.diag(np.linalg.pinv(turn.T @ turn)))
