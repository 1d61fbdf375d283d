"""The charts and tables of a sweep."""
