"""Exact TreeSHAP for shallow boosted trees, by table look-up. It equals XGBoost's own, in a fraction of the time.

A leaf of value v has a few columns on its path. For column j, let z_j be the share of training students who
follow the path there, and o_j be 1 if this student does. The leaf adds to column i's SHAP value

    v (o_i - z_i) ∫ Π_{j≠i} (z_j + t (o_j - z_j)) dt,  for t from 0 to 1.

That depends on the student only through the bits o, so it is worked out once for each pattern of bits.
"""

import json
from typing import Any

import numpy as np

_BATCH = 512


def tree_shap(booster: Any, matrix: np.ndarray) -> tuple[float, np.ndarray]:
    """The base value and SHAP values, in log-odds, for rows with no gaps."""
    start, trees = read_booster(booster)
    value, column, low, high, share = _paths(trees)
    base = start + value @ share.prod(axis=0)
    table = _table(value, share)
    depth, leaves, patterns = table.shape
    steps = {place: np.nonzero(column == place) for place in np.unique(column[column >= 0])}
    offsets = {place: ((step * leaves + leaf) * patterns)[:, None] for place, (step, leaf) in steps.items()}
    # Many leaves share a test, so each distinct one is made once.
    bounds = [np.unique(edge, return_inverse=True)[1].reshape(column.shape) for edge in (low, high)]
    key = ((column + 1) * (low.size + 1) + bounds[0]) * (low.size + 1) + bounds[1]
    _, first, test_of = np.unique(key.ravel(), return_index=True, return_inverse=True)
    tested, above, below = column.ravel()[first], low.ravel()[first, None], high.ravel()[first, None]

    shap = np.zeros(matrix.shape[::-1])
    for start_row in range(0, len(matrix), _BATCH):
        rows = slice(start_row, start_row + _BATCH)
        values = np.ascontiguousarray(matrix[rows].T, dtype=np.float32)[tested]
        passed = ((values >= above) & (values < below)).view(np.uint8)
        pattern = sum(passed[tests] * np.uint8(1 << step) for step, tests in enumerate(test_of.reshape(depth, -1)))
        for place, (_, leaf) in steps.items():
            shap[place, rows] = table.take(offsets[place] + np.take(pattern, leaf, axis=0), mode="wrap").sum(axis=0)
    return float(base), shap.T


def margins(model: Any, matrix: np.ndarray) -> np.ndarray:
    """XGBoost adds its trees in single precision, which for large scores strays from the sum of the SHAP values."""
    start, trees = read_booster(model.get_booster())
    leaves = model.apply(matrix).astype(np.int32).T
    values = (
        np.array(tree["split_conditions"], dtype=np.float32)[own] for tree, own in zip(trees, leaves, strict=True)
    )
    return sum(values, np.full(len(matrix), start))


def read_booster(booster: Any) -> tuple[float, list[dict[str, Any]]]:
    """The log-odds that boosting starts from, and the trees."""
    learner = json.loads(booster.save_raw("json"))["learner"]
    start = float(learner["learner_model_param"]["base_score"].strip("[]"))
    return float(np.log(start / (1 - start))), learner["gradient_booster"]["model"]["trees"]


def _paths(trees: list[dict[str, Any]]) -> tuple[np.ndarray, ...]:
    """Each leaf's value and, for each step up from it, the column, the range that leads to it, and z.

    A step that is beyond the root, or is merged into another on the same column, has column -1 and always passes.
    """

    def joined(name: str) -> np.ndarray:
        return np.concatenate([tree[name] for tree in trees])

    sizes = [len(tree["parents"]) for tree in trees]
    root = np.repeat(np.cumsum(sizes) - sizes, sizes)
    parents, left_child = joined("parents") + root, joined("left_children")
    split, cut, cover = joined("split_indices"), joined("split_conditions").astype(np.float32), joined("sum_hessian")
    node = np.flatnonzero(left_child < 0)
    value = cut[node].astype(float)  # A leaf keeps its value where a split keeps its cut.
    steps: list[list[np.ndarray]] = []
    while not steps or (node != root[node]).any():
        real = node != root[node]
        parent = np.where(real, parents[node], node)
        went_left = left_child[parent] + root[node] == node
        column = np.where(real, split[parent], -1)
        low, high = np.where(real & ~went_left, cut[parent], -np.inf), np.where(went_left & real, cut[parent], np.inf)
        share = np.where(real, cover[node] / cover[parent], 1)
        for earlier_column, earlier_low, earlier_high, earlier_share in steps:
            same = (column == earlier_column) & (column >= 0)
            np.maximum(earlier_low, low, out=earlier_low, where=same)
            np.minimum(earlier_high, high, out=earlier_high, where=same)
            earlier_share[same] *= share[same]
            column[same], low[same], high[same], share[same] = -1, -np.inf, np.inf, 1
        steps.append([column, low, high, share])
        node = parent
    return value, *(np.array(part) for part in zip(*steps, strict=True))


def _table(value: np.ndarray, share: np.ndarray) -> np.ndarray:
    """What each step of each leaf adds, for each pattern of bits. Gauss-Legendre is exact for these polynomials."""
    depth = len(share)
    bits = (np.arange(2**depth) >> np.arange(depth)[:, None]) & 1
    gap = bits[:, None, :] - share[:, :, None]
    integral = np.zeros(gap.shape)
    for point, weight in zip(*np.polynomial.legendre.leggauss((depth + 1) // 2), strict=True):
        factors = share[:, :, None] + (point + 1) / 2 * gap
        integral += np.divide(weight / 2 * factors.prod(axis=0), factors, out=factors)
    return integral * gap * value[:, None]
