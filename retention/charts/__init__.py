"""Plotly figures, and the one theme."""
