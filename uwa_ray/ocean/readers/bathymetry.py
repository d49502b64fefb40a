"""Which kind of bathymetry a file holds."""

from pathlib import Path

import numpy as np

from uwa_ray.errors import InputError
from uwa_ray.ocean.environment import Floats
from uwa_ray.ocean.readers.netcdf import is_netcdf
from uwa_ray.ocean.readers.rasters import read_esri_ascii, read_geotiff
from uwa_ray.ocean.readers.relief import (
    Direction,
    Relief,
    direction_of,
    read_netcdf_relief,
    refuse_impossible_depths,
)
from uwa_ray.ocean.transect import Region
from uwa_ray.table import HEIGHT_NAMES, RANGE_NAMES, Table, metres_per, read_table


def _section(table: Table, columns: tuple[int, int], positive: Direction | None) -> Floats:
    rows = np.array([table.numbers(i) * metres_per(table.units[i]) for i in columns])
    if (empty := np.isnan(rows).any(axis=0)).any():
        raise InputError(
            f"{table.file}, line {table.frame.index[empty][0]}: a range or a depth is missing"
        )
    refuse_impossible_depths(np.abs(rows[1]), table.file)
    # The first point is under the source, so it is in the water whichever way the file counts.
    at_source = rows[1, rows[0].argmin()]
    positive = positive or ("up" if at_source < 0 else direction_of(table.names[columns[1]]))
    return rows * [[1], [-1 if positive == "up" else 1]]


def read_bathymetry(
    path: Path,
    names: dict[str, str],
    positive: Direction | None,
    crs: str | None,
    region: Region | None,
) -> Relief | Floats:
    """A map of `region` that is sure of its sign, or else rows of ranges and of depths (m)."""
    with path.open("rb") as file:
        start = file.read(200)
    is_tiff, is_esri = start[:3] in (b"II*", b"II+", b"MM\0"), b"ncols" in start.lower()
    table = None if is_tiff or is_esri or is_netcdf(path) else read_table(path)
    if table:
        along, height = (
            table.find(RANGE_NAMES, names.get("range")),
            table.find(HEIGHT_NAMES, names.get("elevation")),
        )
        if along is not None and height is not None:
            return _section(table, (along, height), positive)
        if len(table.names) == 2 and (not table.has_header or height == 1):
            return _section(table, (0, 1), positive)
    if region is None:
        raise InputError(
            f"{path.name} is taken for a map, so the scenario needs a `transect`"
            + (f". {table.describe()}" if table else "")
        )
    if table:
        from uwa_ray.ocean.readers.soundings import soundings  # imports scipy's triangulation

        relief = soundings(table, names, crs, region)
    elif is_tiff:
        relief = read_geotiff(path, crs)
    else:
        relief = (
            read_esri_ascii(path, crs, region) if is_esri else read_netcdf_relief(path, names, crs)
        )
    return relief.oriented(positive, region.lat, region.lon)
