"""A user's file becomes a typed table, with its schema and its checks."""
