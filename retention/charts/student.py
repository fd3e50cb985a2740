"""Charts of one student."""

import pandas as pd
import plotly.graph_objects as go

from retention.charts.theme import BLUE, GREY, GUIDE, ORANGE, drawn_once, label_rows, plain, themed, with_legend
from retention.wording import count


@drawn_once
def waterfall(predictors: pd.DataFrame, base: float, log_odds: bool, most: int = 9) -> go.Figure:
    """From the base value, by each predictor's SHAP value, to the student's raw score."""
    shown, rest = predictors.iloc[:most], predictors["shap"].iloc[most:]
    labels = [plain(step, 30) for step in shown["step"]]
    steps = shown["shap"].tolist()
    if len(rest):
        labels.append(count(len(rest), "other predictor"))
        steps.append(rest.sum())
    trace = go.Waterfall(
        orientation="h",
        base=base,
        x=steps,
        y=list(range(len(steps))),
        text=[f"{step:+z.2f}" for step in steps],
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
        increasing_marker_color=ORANGE,
        decreasing_marker_color=BLUE,
        connector_line={"color": GREY, "width": 1},
    )
    unit = "log-odds" if log_odds else "probability, before calibration"
    title = f"Score ({unit})<br>{base:.2f} on average, {base + sum(steps):.2f} for this student"
    path = base + pd.Series([0, *steps]).cumsum()
    room = 0.2 * (path.max() - path.min()) or 0.1
    figure = themed(go.Figure(trace), 100 + 38 * len(steps), x=title)
    return label_rows(figure, labels).update_xaxes(range=[path.min() - room, path.max() + room], zeroline=False)


@drawn_once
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


@drawn_once
def over_time(steps: pd.DataFrame) -> go.Figure:
    """A step for each scoring. A diamond marks one that a new model had a part in."""
    x, figure = list(range(len(steps))), go.Figure()
    figure.add_scatter(x=x, y=steps["threshold"], name="The line", mode="lines", line=GUIDE, hoverinfo="skip")
    figure.add_scatter(x=x, y=steps["risk"], mode="lines", line_color=BLUE, hoverinfo="skip", showlegend=False)
    modelled = steps["cause"].str.contains("model")
    for cause, own, colour, symbol in (
        ("New data", steps[~modelled], BLUE, "circle"),
        ("A new model", steps[modelled], ORANGE, "diamond"),
    ):
        marker, hover = {"color": colour, "symbol": symbol, "size": 10}, "%{y:.1%}, %{text}<extra></extra>"
        figure.add_scatter(
            x=own.index,
            y=own["risk"],
            text=own["cause"],
            name=cause,
            mode="markers",
            marker=marker,
            hovertemplate=hover,
        )
    figure = with_legend(themed(figure, 240, y="Risk")).update_yaxes(tickformat=".0%", rangemode="tozero")
    return figure.update_xaxes(tickvals=x, ticktext=steps["scored"].dt.strftime("%d %b"))
