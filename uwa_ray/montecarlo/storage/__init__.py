"""Zarr arrays that many tasks fill, and that are checked and mended."""
