"""Telling learners apart: two on the same examples, or many over several streams."""
