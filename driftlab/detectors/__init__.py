"""Drift detectors: each monitors a learner's errors and signals when the error rate changes."""
