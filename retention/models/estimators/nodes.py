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
