"""An advisor's students, their reasons and their notes."""
