"""Learning-theory formulas as plain functions that check no ranges.

The ``calculator`` package states the meaning, arguments and source of each, and validates its input.
"""
