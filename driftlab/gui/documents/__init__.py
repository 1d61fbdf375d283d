"""Open, save and autosave."""
