from math import log2

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import retention
from retention.signals import centrality
from tests.helpers import real_data

OURS = {
    "Ties within the cohort": lambda graph: dict(graph.degree),
    "Closeness to the cohort": nx.closeness_centrality,
    "Bridging between others": nx.betweenness_centrality,
    "Ties to the well connected": lambda graph: nx.eigenvector_centrality(graph, max_iter=10_000, tol=1e-12),
    "Share of contacts who know each other": nx.clustering,
}


def features(log, student, to, **options):
    table = retention.features(retention.log(log, student, to=to, name="ties"), **options)
    return table.set_index(student)


def assert_equals_networkx(table, pairs):
    graph = nx.Graph(pairs.astype(str).to_numpy().tolist())
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    for name, measure in OURS.items():
        assert table[f"{name} in ties"].to_dict() == pytest.approx(measure(graph), abs=1e-6), name


def test_a_tiny_network_by_hand():
    rows = [
        ("a", "b", 0),
        ("a", "b", 0),
        ("b", "a", 1),
        ("a", "c", 2),
        ("a", "a", 2),
        ("c", "d", 3),
        ("e", "f", 3),
        ("d", "a", 7),
    ]
    log = pd.DataFrame(rows, columns=["from", "to", "day"])
    table = features(log, "from", "to", days=7)
    contacts = ["Ties sent", "Ties received", "Contacts in ties", "Evenness over contacts in ties"]
    assert table.loc["a", contacts].tolist() == pytest.approx([3, 1, 2, -0.75 * log2(0.75) - 0.25 * log2(0.25)])
    assert_equals_networkx(table, log.iloc[:-1, :2])


@pytest.mark.parametrize(
    ("name", "ends"),
    [("sms", ["sender", "recipient"]), ("calls", ["caller", "callee"]), ("fb_friends", ["user_a", "user_b"])],
)
def test_copenhagen_equals_networkx(name, ends):
    path = real_data(f"copenhagen/{name}.csv")
    assert_equals_networkx(features(path, *ends), pd.read_csv(path).rename(columns=str.strip)[ends])


def test_sampling_is_seeded_and_close(monkeypatch):
    edges = np.array(nx.powerlaw_cluster_graph(900, 3, 0.3, seed=0).edges)
    exact = centrality.centralities(903, edges)
    monkeypatch.setattr(centrality, "MOST_EXACT", 500)
    sampled = centrality.centralities(903, edges)
    np.testing.assert_array_equal(sampled["betweenness"], centrality.centralities(903, edges)["betweenness"])
    np.testing.assert_allclose(sampled["closeness"], exact["closeness"], rtol=0.05)
    assert 0.98 < np.corrcoef(sampled["betweenness"], exact["betweenness"])[0, 1] < 1
    assert sampled["betweenness"].sum() == pytest.approx(exact["betweenness"].sum(), rel=0.03)
