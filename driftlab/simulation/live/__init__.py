"""Paced playback, checkpoints and warm-up."""
