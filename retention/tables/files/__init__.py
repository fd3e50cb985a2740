"""Any file as a table of text cells, and any table as a safe CSV file."""
