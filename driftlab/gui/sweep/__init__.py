"""Setting up a sweep, and watching it fill in."""
