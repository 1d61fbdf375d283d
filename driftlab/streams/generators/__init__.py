"""Synthetic streams. Each generator is a family of concepts, which can follow any drift schedule."""
