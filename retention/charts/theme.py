"""Colours that read in light and dark and to colour-blind eyes. None is ever the only signal."""

from html import escape
from textwrap import shorten, wrap

import plotly.graph_objects as go

BLUE, ORANGE, GREEN, PINK, GREY = "#2f7fc1", "#d9701e", "#009e73", "#cc79a7", "#8793a0"
SERIES = (BLUE, ORANGE, GREEN, PINK, "#c9a400", "#56b4e9", GREY)
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
GUIDE = {"color": GREY, "dash": "dot", "width": 1.5}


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
