"""Learners for one numeric feature and two classes, whose hypotheses are thresholds and unions of intervals."""
