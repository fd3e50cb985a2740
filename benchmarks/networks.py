"""Centralities of a simulated network beside NetworkX's at equal sampling, and the error of that sampling."""

import time

import igraph
import networkx as nx
import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from retention.demo.behaviour import simulate_ties
from retention.demo.college import simulate_people
from retention.signals.centrality import SAMPLED, centralities


def with_networkx(nodes: int, edges: np.ndarray) -> None:
    graph = nx.empty_graph(nodes)
    graph.add_edges_from(edges[edges[:, 0] != edges[:, 1]].tolist())
    dict(graph.degree), nx.clustering(graph), nx.eigenvector_centrality(graph, max_iter=1000)
    nx.betweenness_centrality(graph, k=SAMPLED, seed=0)
    total = np.zeros(nodes)
    for source in np.random.default_rng(0).choice(nodes, SAMPLED, replace=False).tolist():
        lengths = nx.single_source_shortest_path_length(graph, source)
        total[list(lengths)] += list(lengths.values())


def run() -> None:
    for nodes in (5000, 50_000):
        people = simulate_people(nodes).assign(Cohort="Fall 2025")
        ties = simulate_ties(people, 6)
        edges = np.column_stack([pd.Index(people["Student ID"]).get_indexer(ties[end]) for end in ("Student ID", "To")])
        start = time.perf_counter()
        found = centralities(nodes, edges)
        middle = time.perf_counter()
        with_networkx(nodes, edges)
        ours, theirs = middle - start, time.perf_counter() - middle
        print(
            f"{nodes:,} students, {len(edges):,} ties: Retention {ours:.2f} s, NetworkX {theirs:.1f} s; "
            f"{theirs / ours:.0f} times as long"
        )
        if nodes <= 5000:
            graph = igraph.Graph(n=nodes, edges=edges.tolist()).simplify()
            tied = found["degree"] > 0
            error = np.abs(found["closeness"][tied] / np.array(graph.closeness())[tied] - 1).mean()
            agreement = spearmanr(found["betweenness"], graph.betweenness()).statistic
            print(
                f"  Against exact values: closeness is off by {error:.1%} on average; betweenness ranks "
                f"correlate {agreement:.2f}"
            )
