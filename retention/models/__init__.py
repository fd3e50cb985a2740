"""Preparation, learners, validation and explanation."""
