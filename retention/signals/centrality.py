"""Each node's place in an undirected network, scaled as NetworkX scales it."""

import numpy as np

MOST_EXACT = 2000  # Nodes in a connected part. Beyond it, shortest paths start from a sample of them.
SAMPLED = 256


def centralities(nodes: int, edges: np.ndarray) -> dict[str, np.ndarray]:
    """Repeated ties count once, and ties with oneself not at all."""
    import igraph

    graph = igraph.Graph(n=nodes, edges=edges.tolist()).simplify()
    part = np.array(graph.connected_components().membership, dtype=int)
    reach = np.bincount(part)[part] - 1
    nearness, betweenness = np.zeros(nodes), np.zeros(nodes)
    small = np.flatnonzero((reach > 0) & (reach < MOST_EXACT))
    if len(small):
        piece = graph.induced_subgraph(small.tolist(), implementation="copy_and_delete")
        nearness[small], betweenness[small] = piece.closeness(), piece.betweenness()
    for large in np.unique(part[reach >= MOST_EXACT]):
        members = np.flatnonzero(part == large)
        piece = graph.induced_subgraph(members.tolist(), implementation="copy_and_delete")
        sources = np.random.default_rng(0).choice(len(members), SAMPLED, replace=False)
        others = SAMPLED - np.isin(np.arange(len(members)), sources)
        nearness[members] = others / _distance_sums(np.array(piece.get_edgelist()), len(members), sources)
        betweenness[members] = np.array(piece.betweenness(sources=sources.tolist())) * (len(members) - 1) / others
    return {
        "degree": np.array(graph.degree(), dtype=float),
        "closeness": nearness * reach / max(1, nodes - 1),
        "betweenness": betweenness * 2 / max(1, (nodes - 1) * (nodes - 2)),
        "eigenvector": _eigenvector(np.array(graph.get_edgelist(), dtype=int).reshape(-1, 2), nodes),
        "clustering": np.array(graph.transitivity_local_undirected(mode="zero")),
    }


def _both_ways(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.concatenate([edges[:, 0], edges[:, 1]]), np.concatenate([edges[:, 1], edges[:, 0]])


def _distance_sums(edges: np.ndarray, nodes: int, sources: np.ndarray) -> np.ndarray:
    """Each node's total distance from the sources, in a connected network.

    One breadth-first search serves 64 sources, a bit for each, where igraph would return every distance as an object.
    """
    here, there = _both_ways(edges)
    order = np.argsort(here, kind="stable")
    there, first = there[order], np.searchsorted(here[order], np.arange(nodes))
    total = np.zeros(nodes)
    for batch in np.array_split(sources, -(-len(sources) // 64)):
        seen = np.zeros(nodes, dtype=np.uint64)
        seen[batch] = np.uint64(1) << np.arange(len(batch), dtype=np.uint64)
        while (unreached := len(batch) - np.bitwise_count(seen).astype(int)).any():
            total += unreached
            seen |= np.bitwise_or.reduceat(seen[there], first)
    return total


def _eigenvector(edges: np.ndarray, nodes: int) -> np.ndarray:
    """By power iteration from equal weights, which gives one answer even when the network is in pieces."""
    from scipy.sparse import csr_array

    if not len(edges):
        return np.zeros(nodes)
    ties = csr_array((np.ones(2 * len(edges)), _both_ways(edges)), shape=(nodes, nodes))
    vector = np.full(nodes, nodes**-0.5)
    for _ in range(1000):
        previous, vector = vector, vector + ties @ vector
        vector /= np.linalg.norm(vector)
        if np.abs(vector - previous).max() < 1e-10:
            break
    return vector
