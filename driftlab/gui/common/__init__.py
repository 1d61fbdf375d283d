"""The theme, shared widgets, background tasks and the exception guard."""
