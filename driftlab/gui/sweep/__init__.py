"""Setting up a sweep, running it, and showing its results."""
