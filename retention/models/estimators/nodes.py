"""Trees as one array of nodes, and the compiled walk through them."""

import numpy as np
from numba import njit

# A row goes left if its value is at most `cut` or, where `cut` is NaN, if its code's bit is set in `levels`.
# The right child follows the left one. A leaf's column is -1.
NODE = np.dtype(
    [
        ("levels", np.int64),
        ("cut", np.float32),
        ("value", np.float32),
        ("statistic", np.float32),
        ("size", np.int32),
        ("column", np.int32),
        ("left", np.int32),  # How many places further on the left child is.
        ("gaps_left", np.bool_),
    ],
    align=True,
)
MOST_LEVELS = 63


@njit(cache=True, nogil=True, inline="always")
def goes_left(node: np.void, value: float) -> bool:
    if np.isnan(value):
        return node["gaps_left"]
    if np.isnan(node["cut"]):
        return 0 <= value < MOST_LEVELS and (node["levels"] >> int(value)) & 1 == 1
    return value <= node["cut"]


@njit(cache=True, nogil=True)
def leaves(nodes: np.ndarray, root: int, X: np.ndarray) -> np.ndarray:
    """Where each row ends in one tree."""
    ends = np.empty(len(X), dtype=np.int64)
    for row in range(len(X)):
        at = root
        while nodes[at]["column"] >= 0:
            at += nodes[at]["left"] + 1 - goes_left(nodes[at], X[row, nodes[at]["column"]])
        ends[row] = at
    return ends


@njit(cache=True, nogil=True)
def leaf_sums(nodes: np.ndarray, roots: np.ndarray, X: np.ndarray) -> np.ndarray:
    sums = np.zeros(len(X))
    for root in roots:
        for row, at in enumerate(leaves(nodes, root, X)):
            sums[row] += nodes[at]["value"]
    return sums


@njit(cache=True, nogil=True)
def leaf_changes(
    nodes: np.ndarray, roots: np.ndarray, X: np.ndarray, changed: np.ndarray, group_of: np.ndarray, groups: int
) -> np.ndarray:
    """How each row's sum moves when the columns of one group at a time take their `changed` values.

    A path tests few columns, so a tree is walked again only from where a changed value first turns the other way.
    """
    changes, last_seen, walk = np.zeros((len(X), groups)), np.full(groups, -1), 0
    for start in range(0, len(X), 256):  # So that both the rows and the tree stay in the processor's cache.
        for root in roots:
            ends = leaves(nodes, root, X[start : start + 256])
            for row in range(start, start + len(ends)):
                at = root
                walk += 1
                while nodes[at]["column"] >= 0:
                    node = nodes[at]
                    left, group = goes_left(node, X[row, node["column"]]), group_of[node["column"]]
                    if (
                        group >= 0
                        and left != goes_left(node, changed[row, node["column"]])
                        and last_seen[group] != walk
                    ):
                        last_seen[group] = walk
                        other = _walk(nodes, at + node["left"] + left, X[row], changed[row], group_of, group)
                        changes[row, group] += nodes[other]["value"] - nodes[ends[row - start]]["value"]
                    at += node["left"] + 1 - left
    return changes


@njit(cache=True, nogil=True, inline="always")
def _walk(nodes: np.ndarray, at: int, row: np.ndarray, changed: np.ndarray, group_of: np.ndarray, group: int) -> int:
    while nodes[at]["column"] >= 0:
        column = nodes[at]["column"]
        at += (
            nodes[at]["left"] + 1 - goes_left(nodes[at], changed[column] if group_of[column] == group else row[column])
        )
    return at


def joined(trees: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """All the nodes, and the place of each root."""
    sizes = [len(tree) for tree in trees]
    return np.concatenate(trees, dtype=NODE), np.cumsum(sizes) - sizes


def as_nodes(left: np.ndarray, right: np.ndarray, column: np.ndarray, cut: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Another library's tree, in which a leaf's children are negative and a value at most `cut` goes left."""
    splits, place = np.flatnonzero(left >= 0), np.zeros(len(left), dtype=int)
    place[left[splits]], place[right[splits]] = np.arange(1, len(left)).reshape(-1, 2).T
    nearest, nodes = cut.astype(np.float32), np.zeros(len(left), dtype=NODE)
    nodes["cut"][place] = np.where(nearest > cut, np.nextafter(nearest, -np.inf), nearest)
    nodes["column"][place], nodes["value"][place] = np.where(left >= 0, column, -1), value
    nodes["left"][place[splits]] = place[left[splits]] - place[splits]
    return nodes
