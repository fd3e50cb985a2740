"""People, the audit log, and care of the data."""
