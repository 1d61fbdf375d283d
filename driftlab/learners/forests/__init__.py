"""Online bagging and random forests: each member sees its own resampling of the stream."""
