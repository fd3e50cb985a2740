"""Bringing students, logs and surveys into a project."""
