"""The database, and the files that its rows point to."""
