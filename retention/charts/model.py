"""Charts of a model's held-out performance and its predictors."""

import pandas as pd
import plotly.graph_objects as go

from retention.charts.theme import BLUE, GUIDE, drawn_once, themed, whiskers


@drawn_once
def roc(curves: pd.DataFrame) -> go.Figure:
    line = go.Scatter(x=[0, *curves["false_alarms"]], y=[0, *curves["recall"]], mode="lines")
    return _against_guide(line, ([0, 1], [0, 1]), "Stayers flagged", "Leavers flagged")


@drawn_once
def precision_recall(curves: pd.DataFrame, base_rate: float) -> go.Figure:
    line = go.Scatter(x=curves["recall"], y=curves["precision"], mode="lines")
    return _against_guide(line, ([0, 1], [base_rate] * 2), "Leavers flagged", "Flagged who left")


@drawn_once
def calibration(tenths: pd.DataFrame) -> go.Figure:
    bars = whiskers(tenths["rate"], tenths["low"], tenths["high"])
    points = go.Scatter(x=tenths["risk"], y=tenths["rate"], mode="markers", error_y=bars)
    top = max(tenths["high"].max(), tenths["risk"].max())
    return _against_guide(points, ([0, top], [0, top]), "Mean risk", "Share who left")


def _against_guide(trace: go.Scatter, guide: tuple[list[float], list[float]], x: str, y: str) -> go.Figure:
    trace.update(line_color=BLUE, hovertemplate=f"{x}: %{{x:.1%}}<br>{y}: %{{y:.1%}}<extra></extra>")
    figure = go.Figure([go.Scatter(x=guide[0], y=guide[1], mode="lines", line=GUIDE, hoverinfo="skip"), trace])
    axis = {"tickformat": ".0%", "rangemode": "tozero"}
    return themed(figure, 280, x, y).update_xaxes(**axis).update_yaxes(**axis)
