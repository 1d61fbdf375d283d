"""Wrappers that control which examples their base learner is trained on."""
