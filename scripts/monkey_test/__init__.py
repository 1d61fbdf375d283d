"""The parts of ``scripts/monkey.py``."""
