"""Many settings times many seeds, on local cores or a Dask cluster."""
