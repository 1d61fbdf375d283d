"""Local and Dask worker processes."""
