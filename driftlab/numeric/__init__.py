"""Random numbers, exact distributions and running sums."""
