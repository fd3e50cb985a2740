"""The whole jobs that the command line and the library both offer, with plain values for results."""
