"""Saving the results of a finished run beside its session file, and loading them."""
