"""The one prequential (test-then-train) evaluation, under the window, the command line and the Python API alike."""
