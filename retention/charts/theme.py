"""Colours that read in light and dark and to colour-blind eyes. None is ever the only signal."""

import pickle
from hashlib import blake2b
from html import escape
from textwrap import shorten, wrap
from typing import Any

import plotly.graph_objects as go

from retention.memo import remember

BLUE, ORANGE, GREEN, PINK, GREY = "#2f7fc1", "#d9701e", "#009e73", "#cc79a7", "#8793a0"
SERIES = (BLUE, ORANGE, GREEN, PINK, "#c9a400", "#56b4e9", GREY)
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "cross", "star", "triangle-down")
GUIDE = {"color": GREY, "dash": "dot", "width": 1.5}
# Plotly takes far longer to build a figure than its data takes to hash.
drawn_once = remember(lambda *data: blake2b(pickle.dumps(data)).digest(), 32)


def plain(text: str, width: int = 48) -> str:
    """A user's text as a label: wrapped, and with nothing that Plotly would take for markup or a template."""
    lines = wrap(shorten(text, 3 * width, placeholder="…") if " " in text else text[: 3 * width], width)
    return "<br>".join(escape(line, quote=False).replace("%{", "%&#123;") for line in lines)


def themed(figure: go.Figure, height: int = 320, x: str = "", y: str = "") -> go.Figure:
    figure.update_layout(height=height, margin={"l": 10, "r": 10, "t": 10, "b": 10}, showlegend=False, dragmode=False)
    return figure.update_xaxes(title=x, automargin=True).update_yaxes(title=y, automargin=True)


def label_rows(figure: go.Figure, labels: list[str]) -> go.Figure:
    """Rows are placed by number, top down, so that two with the same label stay apart."""
    return figure.update_yaxes(
        tickvals=list(range(len(labels))), ticktext=labels, autorange="reversed", showgrid=False, zeroline=False
    )


def with_legend(figure: go.Figure) -> go.Figure:
    return figure.update_layout(showlegend=True, legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"})


def series(place: int) -> dict[str, Any]:
    """The line and marker of one of several traces."""
    colour = SERIES[place % len(SERIES)]
    return {
        "line": {"color": colour, "dash": DASHES[place % len(DASHES)]},
        "marker": {"color": colour, "symbol": SYMBOLS[place % len(SYMBOLS)], "size": 8},
    }


def whiskers(value: Any, low: Any, high: Any) -> dict[str, Any]:
    return {"array": high - value, "arrayminus": value - low, "thickness": 1.2, "width": 3}


def heat_map(values: Any, shape: str, x: str = "", y: str = "", doubtful: Any = None) -> go.Figure:
    """Of a DataFrame, with each cell's figure written in it. A doubtful one is bracketed, and not shaded."""
    shades = [[0, "#eef4fa"], [1, "#7fb2dd"]]  # Light in either theme, so that dark figures read on every cell.
    texts = values.map(lambda value: "" if value != value else format(value, shape))
    if doubtful is not None:
        texts, values = (
            texts.mask(doubtful & values.notna(), "(" + texts + ")"),
            values.mask(doubtful & values.notna(), 0),
        )
    cells = go.Heatmap(
        z=values.to_numpy(float), text=texts.to_numpy(), texttemplate="%{text}", colorscale=shades, xgap=2, ygap=2
    )
    figure = themed(
        go.Figure(cells.update(showscale=False, textfont_color="#11171e", hoverinfo="skip")),
        120 + 90 * (values.shape[1] > 7) + 34 * len(values),
        x,
        y,
    )
    crowded = values.shape[1] > 7
    names = [plain(str(name), 40 if crowded else 14) for name in values]
    columns = {"tickvals": list(range(len(names))), "ticktext": names, "tickangle": -40 * crowded}
    figure.update_xaxes(**columns, side="top", showgrid=False, zeroline=False)
    return label_rows(figure, [plain(str(name), 36) for name in values.index])
