"""Charts of one student."""

import pandas as pd
import plotly.graph_objects as go

from retention.charts.theme import BLUE, GREY, ORANGE, label_rows, plain, themed, with_legend
from retention.wording import count


def waterfall(predictors: pd.DataFrame, base: float, log_odds: bool, most: int = 9) -> go.Figure:
    """From the base value, by each predictor's SHAP value, to the student's raw score."""
    shown, rest = predictors.iloc[:most], predictors["shap"].iloc[most:]
    labels = [plain(step) for step in shown["step"]]
    steps = shown["shap"].tolist()
    if len(rest):
        labels.append(count(len(rest), "other predictor"))
        steps.append(rest.sum())
    trace = go.Waterfall(
        orientation="h",
        base=base,
        x=steps,
        y=list(range(len(steps))),
        text=[f"{step:+.2f}" for step in steps],
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
        increasing_marker_color=ORANGE,
        decreasing_marker_color=BLUE,
        connector_line={"color": GREY, "width": 1},
    )
    unit = "log-odds" if log_odds else "probability, before calibration"
    title = f"Score ({unit}): from {base:.2f} for the average student to {base + sum(steps):.2f} for this one"
    path = base + pd.Series([0, *steps]).cumsum()
    room = 0.1 * (path.max() - path.min()) or 0.1
    figure = themed(go.Figure(trace), 80 + 34 * len(steps), x=title)
    return label_rows(figure, labels).update_xaxes(range=[path.min() - room, path.max() + room], zeroline=False)


def weekly(weeks: pd.DataFrame) -> go.Figure:
    """The student's events in each week, against their cohort's mean."""
    names = [f"Week {week}" for week in weeks.index]
    bars = go.Bar(x=names, y=weeks["student"], name="This student", marker_color=BLUE)
    line = go.Scatter(
        x=names,
        y=weeks["cohort"].round(1),
        name="Cohort mean",
        mode="lines+markers",
        line={"color": ORANGE, "dash": "dash"},
    )
    return with_legend(themed(go.Figure([bars, line]), 230)).update_yaxes(rangemode="tozero")
