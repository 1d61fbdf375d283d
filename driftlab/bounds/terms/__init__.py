"""The terms of the multiple-expert bound: exact on a known distribution, and estimated elsewhere."""
