"""Grades in parallel, in local processes or on a Dask cluster."""
