"""From a scenario to fields, realizations and statistics in a Zarr store."""
