"""What changed between two periods of a stream: the inputs, the class balance, or the labelling rule."""
