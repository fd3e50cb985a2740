"""The charts of each kind of comparison."""

from collections.abc import Callable

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from retention.charts import comparison as charts
from retention.charts.theme import heat_map
from retention.comparison.measures import MEASURES
from retention.decisions.threshold import MEASURES as OF_A_LINE
from retention.findings import Finding
from retention.ui.display import chart, say
from retention.wording import listed

Label = Callable[[str], str]


def _measure(key: str) -> str:
    about = "AUC is how often a leaver gets a higher risk than a stayer. Guessing gives 0.5."
    return st.selectbox(
        "Measure", MEASURES, format_func=MEASURES.__getitem__, key=f"{key} measure", width=240, help=about
    )


def _of_one_learner(results: pd.DataFrame, key: str) -> pd.DataFrame:
    learners = results.sort_values("auc", ascending=False)["learner"].unique()
    chosen = st.selectbox("Learner", learners, key=f"{key} learner", width=240) if len(learners) > 1 else learners[0]
    return results[results["learner"] == chosen]


def _board(finding: Finding, key: str, measure: str) -> None:
    results, folds = finding.tables["results"], finding.tables.get("folds")
    chart(charts.leaderboard(results, folds, measure, MEASURES[measure]), f"{key} board")
    whiskers = "95% intervals" if measure == "auc" else "one standard deviation"
    st.caption(f"Whiskers are {whiskers}." + (" Each grey dot is a fold." if folds is not None else ""))


def _board_beside(finding: Finding, key: str, figure: go.Figure, caption: str) -> None:
    measure = _measure(key)
    first, second = st.columns(2)
    with first:
        _board(finding, key, measure)
    with second:
        chart(figure, f"{key} beside")
        st.caption(caption)


def _learner(finding: Finding, key: str, label: Label) -> None:
    caption = "Up and to the right is better. zero-r and one-r are baselines, which any useful learner beats."
    _board_beside(finding, key, charts.precisions(finding.tables["results"]), caption)
    if "agreement" in finding.tables:
        shares = finding.tables["agreement"].pivot_table("share", "flagged_by", "also_by", dropna=False, sort=False)
        first, second = st.columns(2, vertical_alignment="center")
        with first:
            st.header("Do they flag the same students?", anchor=False)
            say(finding.facts["agreement"])
        with second:
            chart(heat_map(shares, ".0%", "Also flagged by", "Flagged by"), f"{key} agreement")


def _data(finding: Finding, key: str, label: Label) -> None:
    caption = "ROC curves of the best learner. The further above the dotted line of chance, the better."
    _board_beside(finding, key, charts.roc_overlay(finding.tables["curves"]), caption)


def _predictors(finding: Finding, key: str, label: Label) -> None:
    with st.container(horizontal=True):
        measure, results = _measure(key), _of_one_learner(finding.tables["results"], key)
    chart(charts.sweep(results, measure, MEASURES[measure]), f"{key} sweep")
    say(f"The recommended set: {listed(map(label, finding.facts['kept']), 30)}.")


def _transfer(finding: Finding, key: str, label: Label) -> None:
    with st.container(horizontal=True):
        measure, results = _measure(key), _of_one_learner(finding.tables["results"], key)
    values = results.pivot(index="trained_on", columns="tested_on", values=measure)
    chart(heat_map(values, ".3f", "Tested on", "Trained on"), f"{key} transfer")


def _outcome(finding: Finding, key: str, label: Label) -> None:
    _board(finding, key, _measure(key))


def _lines(finding: Finding, key: str, label: Label) -> None:
    names = {measure: name for measure, (name, _) in OF_A_LINE.items()}
    chart(charts.by_threshold(finding.tables["thresholds"], names), f"{key} lines")


REPORTS = {
    "learner": _learner,
    "data": _data,
    "predictors": _predictors,
    "transfer": _transfer,
    "outcome": _outcome,
    "lines": _lines,
}
