"""Learners that adapt to the inputs of the batch that they are about to predict."""
