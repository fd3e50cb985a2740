"""The nested 10 x 5 x 50 search on the UCI task, beside RandomizedSearchCV inside cross_val_score."""

import time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RandomizedSearchCV, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import retention
from benchmarks.peers import UCI, columns, uci_task
from retention.models.learners import LEARNERS
from retention.models.splits import assign_folds


def baseline(learner: str, table: pd.DataFrame, left: np.ndarray) -> RandomizedSearchCV:
    space: dict[str, Any] = dict(LEARNERS[learner].space)
    steps = [("columns", columns(table))]
    if learner == "random-forest":
        steps.append(("model", RandomForestClassifier(400, random_state=0)))
    else:
        steps += [("scale", StandardScaler()), ("model", LogisticRegression(solver="saga", max_iter=1000))]
        # The same path, which starts at the least penalty that keeps no column, in scikit-learn's terms.
        largest = np.abs((left - left.mean()) @ Pipeline(steps[:-1]).fit_transform(table, left)).max()
        space = {"C": (1 / (largest * np.array(space["penalty"]))).tolist(), "l1_ratio": space["l1_share"]}
    settings = {f"model__{name}": list(values) for name, values in space.items()}
    return RandomizedSearchCV(Pipeline(steps), settings, n_iter=50, scoring="roc_auc", cv=5, n_jobs=-1, random_state=0)


def run() -> None:
    """The baseline's forest is timed on one outer fold, and its elastic net on all ten."""
    table, left = uci_task()
    folds = assign_folds(left, None, 0, 10)
    retention.compare(UCI, schema="uci", learners=["elastic-net"])  # Imports the data, and compiles what is compiled.
    for learner, timed in (("elastic-net", 10), ("random-forest", 1)):
        start = time.perf_counter()
        (finding,) = retention.compare(learners=[learner], design="nested")["findings"]
        ours, start = time.perf_counter() - start, time.perf_counter()
        splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(timed)]
        aucs = cross_val_score(baseline(learner, table, left), table, left, scoring="roc_auc", cv=splits)
        theirs = (time.perf_counter() - start) * 10 / timed
        own = [row["auc"] for row in finding["tables"]["folds"] if row["name"] == learner]
        print(
            f"{learner}: Retention {ours:.1f} s, baseline {theirs:.0f} s for 10 folds, {theirs / ours:.1f} times as "
            f"long. AUC on the {timed} timed: {np.mean(own[:timed]):.4f} against {aucs.mean():.4f}."
        )
