"""Where to draw the line."""
