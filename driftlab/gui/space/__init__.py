"""The space panel: examples, decision regions and the true boundary, in one feature or two."""
