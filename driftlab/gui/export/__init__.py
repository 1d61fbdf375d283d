"""Exporting figures and streams."""
