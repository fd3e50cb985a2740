"""Ways to see how a score moves when some columns change, without scoring the whole model again.

Each takes an estimator and the weights of its parts, and gives a function from a `Swap` to a column for each group.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from retention.models.explaining.tree_shap import read_booster


class Swap(NamedTuple):
    matrix: np.ndarray
    changed: np.ndarray
    group_of: np.ndarray  # For each column, or -1. One group changes at a time.
    groups: int


Mover = Callable[[Swap], np.ndarray]
Shortcut = Callable[[Any, list[float]], Mover]


def rescoring(score: Callable[[np.ndarray], np.ndarray]) -> Mover:
    """For a model with no shortcut."""

    def moves(swap: Swap) -> np.ndarray:
        before, moved = score(swap.matrix), np.zeros((len(swap.matrix), swap.groups))
        for group in np.unique(swap.group_of[swap.group_of >= 0]):
            moved[:, group] = score(np.where(swap.group_of == group, swap.changed, swap.matrix)) - before
        return moved

    return moves


def linear(model: Any, weights: list[float]) -> Mover:
    return _terms(lambda matrix: matrix, np.ravel(model.coef_), slice(None))


def splines(model: Any, weights: list[float]) -> Mover:
    return _terms(model.basis, weights[0] * model.coef_, model.column_)


def boosted_trees(model: Any, weights: list[float]) -> Mover:
    from retention.models.estimators.nodes import as_nodes, joined, shallow_changes

    trees = []
    for tree in read_booster(model.get_booster())[1]:
        left, right, column = (np.array(tree[name]) for name in ("left_children", "right_children", "split_indices"))
        cuts = np.array(tree["split_conditions"], dtype=np.float32)  # XGBoost goes left below a cut.
        trees.append(as_nodes(left, right, column, np.nextafter(cuts, -np.inf), cuts))
    nodes, roots = joined(trees)

    def moves(swap: Swap) -> np.ndarray:
        matrix, changed = (np.require(each.T, np.float32, ["C", "W"]) for each in swap[:2])
        return weights[-1] * shallow_changes(nodes, roots, matrix, changed, *swap[2:])

    return moves


def blend(model: Any, weights: list[float]) -> Mover:
    curves, trees = splines(model.splines_, weights), boosted_trees(model.trees_, weights)
    return lambda swap: curves(swap) + trees(swap)


def forest(model: Any, weights: list[float]) -> Mover:
    from retention.models.estimators.nodes import as_nodes, joined

    trees = [
        as_nodes(tree.children_left, tree.children_right, tree.feature, tree.threshold, tree.value[:, 0, 1])
        for tree in (each.tree_ for each in model.estimators_)
    ]
    return _trees(*joined(trees), 1 / len(trees))


def conditional_forest(model: Any, weights: list[float]) -> Mover:
    return _trees(model.nodes_, model.roots_, 1 / len(model.roots_))


def _terms(basis: Callable[[np.ndarray], np.ndarray], slopes: np.ndarray, columns: np.ndarray | slice) -> Mover:
    """For a sum of terms, each of one column."""

    def moves(swap: Swap) -> np.ndarray:
        to_groups = (swap.group_of[columns, None] == np.arange(swap.groups)) * slopes[:, None]
        return (basis(swap.changed) - basis(swap.matrix)) @ to_groups.astype(np.float32)

    return moves


def _trees(nodes: np.ndarray, roots: np.ndarray, weight: float) -> Mover:
    from retention.models.estimators.nodes import NODE, leaf_changes

    def moves(swap: Swap) -> np.ndarray:
        matrix, changed = (np.require(each, np.float32, ["C", "W"]) for each in swap[:2])
        return weight * leaf_changes(nodes.astype(NODE, copy=False), roots, matrix, changed, *swap[2:])

    return moves
