"""The simulated college."""
