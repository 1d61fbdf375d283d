"""The learner protocol, the prequential loop, buffers, encoding and label budgets."""
