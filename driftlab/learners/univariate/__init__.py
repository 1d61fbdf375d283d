"""Learners for one input and two classes, whose hypotheses are thresholds and unions of intervals."""
