"""The parts of the Compare and Drivers pages."""
