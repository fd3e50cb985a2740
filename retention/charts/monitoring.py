"""Charts of how the students and their risks have changed."""

import numpy as np
import plotly.graph_objects as go

from retention.charts.theme import drawn_once, series, themed, with_legend


@drawn_once
def risk_shift(past: np.ndarray, current: np.ndarray) -> go.Figure:
    edges, figure = np.linspace(0, max(past.max(), current.max()), 21), go.Figure()
    for place, (name, risk) in enumerate({"Current students": current, "Past students": past}.items()):
        shares = np.histogram(risk, edges)[0] / len(risk)
        figure.add_scatter(x=(edges[1:] + edges[:-1]) / 2, y=shares, name=name, mode="lines", **series(place))
    figure = with_legend(themed(figure, 260, "Risk", "Share of students"))
    return figure.update_xaxes(tickformat=".0%").update_yaxes(tickformat=".0%", rangemode="tozero")
