"""The schema: what each column is and means, and how that is guessed."""
