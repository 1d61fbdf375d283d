"""Finished runs, kept in a file beside their session."""
