"""The one transform, axis, legend and image writer that every plot uses. Start with ``plot.Plot``."""
