"""One module for each use case. Every interface goes through these."""
