"""What a run records and scores."""
