"""Comparisons, drivers and clusters."""
