"""Errors, files, the log, schemas, and how a component is declared."""
