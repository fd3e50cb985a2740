"""A typed row for each student, where each stands, and how later files change that."""
