"""Runs trials on Dask's workers. Dask is imported only once a scheduler is named."""
