"""Predictors from whom each student is tied to."""

import numpy as np
import pandas as pd

from retention.signals.centrality import centralities
from retention.signals.features import Features, entropy
from retention.signals.placing import Placed
from retention.signals.recipes import LogRecipe

_CONTACTS = {
    "sent": "{} sent",
    "received": "{} received",
    "contacts": "contacts in {}",
    "entropy": "evenness over contacts in {}",
}
_POSITION = {
    "degree": "ties within the cohort in {}",
    "closeness": "closeness to the cohort in {}",
    "betweenness": "bridging between others in {}",
    "eigenvector": "ties to the well connected in {}",
    "clustering": "share of contacts who know each other in {}",
}


def network_features(
    sent: Placed, received: Placed, persons: pd.Series, cohorts: np.ndarray, recipe: LogRecipe
) -> Features:
    """`sent` and `received` are the ties made before the cut-off, placed by each of their ends."""
    features = Features()
    for kind in recipe.tie_types or [""]:
        out, back = _ties(sent, "to", kind, persons), _ties(received, "student", kind, persons)
        suffix = f" ({kind})" if kind else ""
        for key, values in _contacts(out, back, len(persons)).items():
            name = _CONTACTS[key].format(recipe.name) + suffix
            features.add(name, values, "community", f"contacts in {recipe.name}", headline=key != "entropy")
        for key, values in _positions(out, persons, cohorts).items():
            name = _POSITION[key].format(recipe.name) + suffix
            features.add(name, values, "community", f"place in the network of {recipe.name}", headline=key == "degree")
    return features


def _ties(placed: Placed, other: str, kind: str, persons: pd.Series) -> pd.DataFrame:
    """Each row's ties, summed by the ID of the other end."""
    events = placed.events
    amount = events["count"].fillna(1).to_numpy() if "count" in events else 1.0
    ties = pd.DataFrame({"row": placed.row, "other": events[other].array, "amount": amount})
    ties = ties[(events["type"] == kind).to_numpy()] if kind else ties
    ties = ties.groupby(["row", "other"], as_index=False)["amount"].sum().astype({"other": "str"})
    return ties[(ties["amount"] > 0) & (ties["other"].array != persons.array.take(ties["row"].to_numpy()))]


def _contacts(out: pd.DataFrame, back: pd.DataFrame, rows: int) -> dict[str, np.ndarray]:
    both = pd.concat([out, back]).groupby(["row", "other"], as_index=False)["amount"].sum()

    def total(ties: pd.DataFrame, weights: pd.Series | None) -> np.ndarray:
        return np.bincount(ties["row"].to_numpy(int), weights, rows).astype(float)

    return {
        "sent": total(out, out["amount"]),
        "received": total(back, back["amount"]),
        "contacts": total(both, None),
        "entropy": entropy(total(both, both["amount"]), total(both, both["amount"] * np.log2(both["amount"]))),
    }


def _positions(out: pd.DataFrame, persons: pd.Series, cohorts: np.ndarray) -> dict[str, np.ndarray]:
    """Each cohort has a network of its own. Its nodes are in order of ID, so that the order of rows plays no part."""
    found = {key: np.full(len(persons), np.nan) for key in _POSITION}
    for cohort in np.unique(cohorts[cohorts >= 0]):
        rows = np.flatnonzero((cohorts == cohort) & persons.notna().to_numpy())
        node = np.full(len(persons), -1)
        node[rows], members = pd.factorize(persons.iloc[rows], sort=True)
        own = out[cohorts[out["row"]] == cohort]
        edges = np.column_stack([node[own["row"]], pd.Index(members).get_indexer(own["other"])])
        for key, values in centralities(len(members), edges[(edges >= 0).all(axis=1)]).items():
            found[key][rows] = values[node[rows]]
    return found
