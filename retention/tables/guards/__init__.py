"""What is kept from a model, and what stops a scoring."""
