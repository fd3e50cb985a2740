"""Charts of what goes with leaving."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from retention.charts.theme import (
    BLUE,
    GREY,
    GUIDE,
    ORANGE,
    PINK,
    drawn_once,
    label_rows,
    plain,
    themed,
    whiskers,
    with_legend,
)

INFLUENCE = "Share of the model's total influence"
_PUSH = "SHAP value (below 0 lowers the risk, and above 0 raises it)"
_MOST_DOTS = 200
_THIRDS = (
    ("Low value", BLUE, "triangle-down"),
    ("Middling", PINK, "square"),
    ("High value", ORANGE, "triangle-up"),
    ("A category, or a gap", GREY, "circle"),
)


@drawn_once
def bars(labels: list[str], values: pd.Series, title: str, shape: str, spread: tuple | None = None) -> go.Figure:
    errors = spread and whiskers(values, *spread) | {"color": GREY}
    trace = go.Bar(x=values, orientation="h", marker_color=BLUE, error_x=errors, hoverinfo="skip")
    rows = [f"{plain(label)}  <b>{value:{shape}}</b>" for label, value in zip(labels, values, strict=True)]
    figure = themed(go.Figure(trace), 80 + 32 * len(labels), title)
    return label_rows(figure, rows).update_xaxes(tickformat=".0%" if "%" in shape else "")


@drawn_once
def beeswarm(points: dict[str, pd.DataFrame]) -> go.Figure:
    """A dot for each student. A row is thickest where most students are."""
    figure, rng, rows = go.Figure(), np.random.default_rng(0), []
    for row, own in enumerate(each.head(_MOST_DOTS) for each in points.values()):
        sizes, edges = np.histogram(own["shap"], 25)
        crowd = np.sqrt(sizes / sizes.max())[np.digitize(own["shap"], edges[1:-1])]
        third = (own["value"].rank(pct=True) * 3).clip(upper=2.5).fillna(3).astype(int)
        rows.append(own.assign(y=row + rng.uniform(-0.4, 0.4, len(own)) * crowd, third=third))
    # A browser draws a few traces of one colour each far faster than a colour for each dot.
    for third, dots in pd.concat(rows).groupby("third"):
        name, colour, symbol = _THIRDS[third]
        hover = {"text": dots["shown"].map(plain), "hovertemplate": "%{text}: %{x:+.2f}<extra></extra>"}
        marker = {"color": colour, "symbol": symbol, "size": 5}
        figure.add_scatter(x=dots["shap"], y=dots["y"], name=name, mode="markers", marker=marker, **hover)
    figure = with_legend(themed(figure, 100 + 34 * len(points), _PUSH)).update_layout(legend_itemsizing="constant")
    return label_rows(figure, [plain(label) for label in points])


@drawn_once
def dependence(points: pd.DataFrame, label: str) -> go.Figure:
    dots = {"mode": "markers", "marker": {"color": BLUE, "size": 5, "opacity": 0.6}, "hoverinfo": "skip"}
    if points["value"].notna().any():
        return themed(
            go.Figure(go.Scatter(x=points["value"], y=points["shap"], **dots)), 320, plain(label), "SHAP value"
        )
    common = points[points["shown"].isin(points["shown"].value_counts().index[:15])]
    levels = common.groupby("shown")["shap"].mean().sort_values(ascending=False).index
    rows = levels.get_indexer(common["shown"]) + np.random.default_rng(0).uniform(-0.25, 0.25, len(common))
    figure = themed(go.Figure(go.Scatter(x=common["shap"], y=rows, **dots)), 100 + 28 * len(levels), _PUSH)
    return label_rows(figure, [plain(level) for level in levels])


@drawn_once
def densities(table: pd.DataFrame, label: str) -> go.Figure:
    figure = go.Figure()
    for name, colour, dash in (("left", ORANGE, "solid"), ("stayed", BLUE, "dash")):
        line = {"color": colour, "dash": dash}
        figure.add_scatter(
            x=table["value"], y=table[name], name=name.title(), mode="lines", line=line, hoverinfo="skip"
        )
    figure = with_legend(themed(figure, 260, plain(label), "Share of each"))
    return figure.update_yaxes(rangemode="tozero", tickformat=".1~%")


@drawn_once
def rates(labels: list[str], table: pd.DataFrame, overall: float, width: int = 56) -> go.Figure:
    """Each rate of leaving with its interval, against the overall rate."""
    above = table["rate"] > overall
    marker = {
        "color": np.where(above, ORANGE, BLUE),
        "symbol": np.where(above, "triangle-up", "triangle-down"),
        "size": 11,
    }
    errors = whiskers(table["rate"], table["low"], table["high"]) | {"color": GREY}
    trace = go.Scatter(x=table["rate"], y=list(range(len(table))), mode="markers", marker=marker, error_x=errors)
    rows = [f"{plain(label, width)}  <b>{rate:.0%}</b>" for label, rate in zip(labels, table["rate"], strict=True)]
    step = 12 + 17 * max(row.count("<br>") + 1 for row in rows)
    title = f"Share who left (dotted: {overall:.0%} overall)"
    figure = themed(go.Figure(trace.update(hoverinfo="skip")), 90 + step * len(rows), title).add_vline(
        overall, line=GUIDE
    )
    return label_rows(figure, rows).update_xaxes(tickformat=".0%", rangemode="tozero")


@drawn_once
def tree(nodes: pd.DataFrame) -> go.Figure:
    """From left to right. A box sits midway between its children."""
    children, height, leaves = nodes.groupby("parent")["node"].agg(list), {}, 0

    def place(node: int) -> float:
        nonlocal leaves
        leaves += node not in children
        height[node] = float(np.mean([place(child) for child in children[node]])) if node in children else leaves
        return height[node]

    place(0)
    figure = go.Figure()
    for row in nodes.itertuples():
        if row.node:
            x, y = (
                [row.depth - 1, row.depth - 0.5, row.depth - 0.5, row.depth],
                np.repeat([height[row.parent], height[row.node]], 2),
            )
            figure.add_scatter(x=x, y=y, mode="lines", line={"color": GREY, "width": 1}, hoverinfo="skip")
        text = f"{plain(row.students_with, 26)}<br><b>{row.rate:.0%} left</b> of {row.students:,}"
        shade = f"rgb({250 - 10 * row.rate:.0f},{245 - 85 * row.rate:.0f},{240 - 150 * row.rate:.0f})"
        box = {"bgcolor": shade, "bordercolor": GREY, "borderpad": 4, "font": {"color": "#11171e", "size": 12}}
        figure.add_annotation(x=row.depth, y=height[row.node], text=text, showarrow=False, **box)
    figure = themed(figure, 40 + 84 * leaves).update_xaxes(visible=False, range=[-0.4, nodes["depth"].max() + 0.5])
    return figure.update_yaxes(visible=False, range=[leaves + 0.5, 0.5])
