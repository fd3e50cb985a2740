"""Event logs, networks and surveys become predictors."""
