"""Where trials run: on local copies of the app, or on Dask's workers."""
