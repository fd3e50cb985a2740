"""Words, numbers, dates and IDs, as people write them."""
