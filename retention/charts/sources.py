"""Charts of what logs and surveys add."""

import pandas as pd
import plotly.graph_objects as go

from retention.charts.theme import (
    BLUE,
    DASHES,
    GUIDE,
    ORANGE,
    SERIES,
    drawn_once,
    label_rows,
    plain,
    themed,
    with_legend,
)


@drawn_once
def how_early(aucs: pd.DataFrame) -> go.Figure:
    """Held-out AUC at each checkpoint, for each family of predictors."""
    figure = go.Figure()
    for (family, values), colour, dash in zip(aucs.items(), SERIES, DASHES, strict=False):
        line = {"color": colour, "dash": dash}
        figure.add_scatter(
            y=values, name=family.capitalize(), mode="lines+markers", line=line, hovertemplate="%{y:.3f}"
        )
    figure = with_legend(themed(figure, 340, y="Held-out AUC")).add_hline(0.5, line=GUIDE, annotation_text="chance")
    return figure.update_xaxes(
        tickvals=list(range(len(aucs))), ticktext=[plain(name, 14) for name in aucs.index], zeroline=False
    )


def loadings(items: list[str], factors: list[str], values: list[list[float]]) -> go.Figure:
    scale = [[0, ORANGE], [0.5, "rgba(135, 147, 160, 0.1)"], [1, BLUE]]
    heat = go.Heatmap(
        z=values, zmin=-1, zmax=1, colorscale=scale, texttemplate="%{z:.2f}", xgap=2, ygap=2, hoverinfo="skip"
    )
    figure = label_rows(themed(go.Figure(heat), 90 + 26 * len(items)), [plain(item) for item in items])
    return figure.update_xaxes(
        tickvals=list(range(len(factors))), ticktext=[plain(name, 20) for name in factors], side="top", zeroline=False
    )
