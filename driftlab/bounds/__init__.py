"""Theoretical bounds. Each states its assumptions, computes its curve, and tests a run for violations."""
