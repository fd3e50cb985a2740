"""Patterns among students."""
