"""Segments of a project's past and current students."""

from collections.abc import Sequence

import pandas as pd

from retention.errors import InputError
from retention.insights.clusters import Clusters, compare_k, default_predictors, find_clusters
from retention.memo import remember
from retention.tables.columns.guessing import find_column
from retention.tables.columns.outcomes import LEFT, STAYED
from retention.tables.guards.predictors import predictor_values
from retention.tables.rows.standing import CURRENT
from retention.tables.rows.students import identities
from retention.workflows.data.datasets import Dataset


@remember(most=4)
def usual_predictors(dataset: Dataset) -> list[str]:
    return default_predictors(_frame(dataset, dataset.selection.predictors))


@remember(most=8)
def cluster_students(
    dataset: Dataset, k: int = 3, predictors: tuple[str, ...] = (), method: str = "k-means"
) -> Clusters:
    frame = _frame(dataset, predictors or usual_predictors(dataset))
    left = dataset.roll.standing[frame.index].astype("str").map({LEFT: 1.0, STAYED: 0.0})
    return find_clusters(frame, left, dataset.schema, k, method)


@remember(most=8)
def quality_by_k(dataset: Dataset, predictors: tuple[str, ...], method: str) -> pd.DataFrame:
    return compare_k(_frame(dataset, predictors), dataset.schema, method)


@remember(lambda dataset, clusters: (dataset, clusters), 2)
def members(dataset: Dataset, clusters: Clusters) -> pd.DataFrame:
    index = clusters.labels.index
    known = pd.DataFrame({"cluster": clusters.labels, "outcome": dataset.roll.standing[index].astype("str")})
    return pd.concat([identities(dataset.roll.rows.loc[index], dataset.schema), known], axis=1)


def _frame(dataset: Dataset, predictors: Sequence[str]) -> pd.DataFrame:
    names = list(dict.fromkeys(find_column(name, list(dataset.schema.columns)) for name in predictors))
    for name in set(names) - set(dataset.selection.predictors):
        reason = dataset.selection.set_aside.get(name, "It is the outcome.")
        raise InputError(f'"{name}" cannot be used to form clusters. {reason}')
    roll = dataset.roll
    return predictor_values(roll.rows[roll.standing.isin([LEFT, STAYED, CURRENT])], dataset.schema, names)
