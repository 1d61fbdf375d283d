"""Learners of other libraries: River and scikit-learn."""
