"""The transform, axes, legend, painters and image output under every plot."""
