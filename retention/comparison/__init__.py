"""Learners, predictors, sites and outcomes, side by side on the same held-out students."""
