"""Scoring students, drawing the line, and looking back on both."""
