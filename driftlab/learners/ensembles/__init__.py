"""Dynamic weighted majority, and the default ensemble."""
