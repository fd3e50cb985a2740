"""Charts that set learners, data, sites and outcomes side by side."""

import pandas as pd
import plotly.graph_objects as go

from retention.charts.theme import (
    BLUE,
    GREY,
    GUIDE,
    drawn_once,
    label_rows,
    plain,
    series,
    themed,
    whiskers,
    with_legend,
)

_SHARES = {"tickformat": ".0%", "range": [-0.04, 1.06]}


@drawn_once
def leaderboard(results: pd.DataFrame, folds: pd.DataFrame | None, measure: str, title: str) -> go.Figure:
    """A diamond for each, with its folds behind it. The whiskers are an AUC's interval, and otherwise the spread."""
    results = results.sort_values(measure, ascending=measure in ("brier", "false_alarm_rate"), kind="stable")
    value, spread = results[measure], results[f"{measure}_spread"]
    low, high = (results["auc_low"], results["auc_high"]) if measure == "auc" else (value - spread, value + spread)
    figure = go.Figure()
    if folds is not None:
        rows = folds["name"].map({name: place for place, name in enumerate(results["name"])}) + 0.25
        figure.add_scatter(
            x=folds[measure], y=rows, mode="markers", marker={"color": GREY, "size": 5}, hoverinfo="skip"
        )
    figure.add_scatter(
        x=value,
        y=list(range(len(results))),
        mode="markers",
        marker={"color": BLUE, "size": 10, "symbol": "diamond"},
        error_x=whiskers(value, low, high),
        hovertemplate="%{x:.3f}<extra></extra>",
    )
    names = results["name"].str.split(" · ", n=1).str[-1] if results["learner"].nunique() == 1 else results["name"]
    shown = ["none" if pd.isna(each) else f"{each:.3f}" for each in value]
    labels = [f"{plain(name, 40)}  <b>{each}</b>" for name, each in zip(names, shown, strict=True)]
    return label_rows(themed(figure, max(240, 80 + 36 * len(results)), title), labels)


@drawn_once
def precisions(results: pd.DataFrame) -> go.Figure:
    """Learners often land on one spot, so they are told apart by shape and a legend."""
    figure = go.Figure()
    for place, row in enumerate(results.itertuples()):
        figure.add_scatter(
            x=[row.retention_precision],
            y=[row.dropout_precision],
            name=plain(row.name),
            mode="markers",
            marker=series(place)["marker"] | {"size": 11, "opacity": 0.85},
            hovertemplate="%{y:.1%} of leavers flagged<br>%{x:.1%} of stayers spared",
        )
    height = max(300, 60 + 21 * len(results))
    figure = themed(figure, height, "Retention precision (stayers spared)", "Dropout precision (leavers flagged)")
    return figure.update_layout(showlegend=True).update_xaxes(tickformat=".1~%").update_yaxes(tickformat=".1~%")


@drawn_once
def roc_overlay(curves: pd.DataFrame) -> go.Figure:
    figure = go.Figure(go.Scatter(x=[0, 1], y=[0, 1], mode="lines", line=GUIDE, hoverinfo="skip", showlegend=False))
    for place, (name, own) in enumerate(curves.groupby("data", sort=False)):
        x, y = [0, *own["false_alarms"]], [0, *own["recall"]]
        figure.add_scatter(x=x, y=y, name=plain(name, 24), mode="lines", hoverinfo="name", **series(place))
    figure = themed(figure, 340, "Stayers flagged", "Leavers flagged").update_layout(showlegend=True)
    return figure.update_xaxes(**_SHARES).update_yaxes(**_SHARES)


@drawn_once
def sweep(results: pd.DataFrame, measure: str, title: str) -> go.Figure:
    """Of one learner. Every selector's line ends at all the predictors."""
    figure, everything = go.Figure(), results["selector"] == "All"
    for place, (name, own) in enumerate(results[~everything].groupby("selector")):
        own = pd.concat([own, results[everything]]).sort_values("predictors")
        figure.add_scatter(x=own["predictors"], y=own[measure], name=name, mode="lines+markers", **series(place))
    return with_legend(themed(figure, 340, "Predictors kept", title)).update_yaxes(hoverformat=".3f")


def by_threshold(lines: pd.DataFrame, measures: dict[str, str]) -> go.Figure:
    figure = go.Figure()
    for place, (key, name) in enumerate(measures.items()):
        figure.add_scatter(x=lines["threshold"], y=lines[key], name=name, mode="lines", **series(place))
    figure = with_legend(themed(figure, 340, "Flag this risk or more"))
    return figure.update_xaxes(tickformat=".0%").update_yaxes(**_SHARES)
