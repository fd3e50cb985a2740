"""A project's students, logs and surveys, and the notes that belong to them."""
