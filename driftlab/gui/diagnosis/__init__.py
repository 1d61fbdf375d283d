"""The "What changed?" dock, its periods on the plots, and its figure."""
