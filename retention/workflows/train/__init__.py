"""Training models, and choosing those in use."""
