"""Streams: synthetic generators and data files, read in blocks for all repeats at once."""
