"""A finding's tables, folded away under plain names, each with its download."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from retention.comparison.measures import MEASURES
from retention.findings import Finding
from retention.ui.downloads import download
from retention.wording import capitalised

_TABLES = {
    "results": ("Every measure", "Each spread is a standard deviation, over folds or over bootstrap samples."),
    "folds": ("Each fold", ""),
    "tests": ("Tests of each pair", "Differences in AUC. The p-values are adjusted by Holm's method."),
    "screen": (
        "The screen, and win ranks",
        "PD is the share of the target class that is found, and PF the share of the other class taken for it. A "
        "setting passes if its median PD is at least the class's own share, its median PF at most 25%, and no fold's "
        "PD over 25 points from the median. A win is a higher PD by the Mann-Whitney test, at 95%.",
    ),
    "rankings": ("Each selector's ranking", "Ranked on all past students. The merit is in bits, χ² or accuracy."),
    "thresholds": ("The four measures at every threshold", ""),
    "importance": ("Every predictor's importance", ""),
    "groups": ("Each group's importance", ""),
    "measures": ("Every predictor by every measure", ""),
    "by_level": ("Every group's loss of AUC", ""),
    "top_tens": ("The top tens as a table", ""),
    "densities": ("The densities as a table", ""),
    "levels": ("The rates by level as a table", ""),
    "tree": ("The tree as a table", ""),
    "rules": ("The rules as a table", "A rate is of leaving, whichever way the rule points."),
    "ranges": ("Every range", "A rate is of leaving, whichever way the range points."),
    "hypotheses": ("The tests as a table", ""),
    "clusters": ("The clusters as a table", ""),
}
_HEADERS = MEASURES | {"median_pd": "Median PD", "median_pf": "Median PF", "adjusted_p": "Adjusted p", "p": "p"}
_REPEATED_IN_NAME = ["learner", "data", "outcome", "trained_on"]


def show_tables(finding: Finding, label: Callable[[str], str]) -> None:
    for name, table in finding.tables.items():
        if name not in _TABLES or table.empty:
            continue
        title, about = _TABLES[name]
        table = table.drop(columns=["sentence", "conditions", *["predictors"] * ("rule" in table)], errors="ignore")
        with st.expander(title):
            if about:
                st.caption(about)
            shown = table.drop(columns=_REPEATED_IN_NAME, errors="ignore") if "name" in table else table
            st.dataframe(_readable(shown, label), hide_index=True, placeholder="-")
            download("Download this table", table.copy, f"{name}.csv", key=f"table {name}")


def _readable(table: pd.DataFrame, label: Callable[[str], str]) -> pd.DataFrame:
    def header(name: str) -> str:
        measure, _, part = name.rpartition("_")
        return _HEADERS.get(name) or (
            f"{MEASURES[measure]}, {part}" if measure in MEASURES else capitalised(name.replace("_", " "))
        )

    labelled = table.assign(predictor=table["predictor"].map(label)) if "predictor" in table else table
    return labelled.round(3).rename(columns=header)
