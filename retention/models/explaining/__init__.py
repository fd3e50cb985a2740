"""SHAP values, shuffling, and reasons in words."""
