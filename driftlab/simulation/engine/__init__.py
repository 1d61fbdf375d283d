"""The block loop, its threads and its limits."""
