"""What goes with leaving, and which kinds of student there are."""
