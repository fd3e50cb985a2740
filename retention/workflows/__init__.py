"""One module for each use case, in a folder for each kind of work. Every interface goes through these."""
