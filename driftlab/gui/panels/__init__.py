"""The docks that show a run. They only display: ``driftlab.charts`` computes their contents."""
