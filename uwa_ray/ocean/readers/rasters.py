"""Bathymetry in GeoTIFF and Esri ASCII grids."""

import warnings
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from uwa_ray.errors import InputError, require_extra
from uwa_ray.ocean.readers.lattice import Lattice, projection
from uwa_ray.ocean.readers.netcdf import attribute
from uwa_ray.ocean.readers.relief import Relief, direction_of, refuse_codes
from uwa_ray.ocean.transect import Region
from uwa_ray.table import metres_per

_MOST_ASCII_CELLS = 100_000_000


def read_geotiff(path: Path, crs: str | None) -> Relief:
    require_extra("rioxarray")
    import rioxarray

    try:
        with warnings.catch_warnings(
            action="ignore"
        ):  # of a missing position, which is refused below
            raster: Any = rioxarray.open_rasterio(
                path, mask_and_scale=True, cache=False, driver="GTiff"
            )
    except OSError:
        raise InputError(
            f"{path.name} is not a readable GeoTIFF. Was its download cut short?"
        ) from None
    transform = raster.rio.transform()
    if transform.is_identity or transform.b or transform.d:
        raise InputError(
            f"{path.name} has no position on the Earth, or is rotated. Export it north-up, with "
            "its coordinates"
        )
    if (
        np.dtype(raster.encoding.get("rasterio_dtype", "f4")).itemsize == 1
        and raster.encoding.get("scale_factor", 1) == 1
    ):
        raise refuse_codes(
            path.name, "holds single bytes" + " in colour bands" * (raster.sizes["band"] > 2)
        )
    system = crs or raster.rio.crs
    lattice = Lattice(
        raster[0],
        raster["y"].values,
        raster["x"].values,
        path.name,
        projection(system) if system else None,
    )
    return Relief(
        lattice,
        path.name,
        metres_per(attribute(raster, "units")),
        suggested=direction_of(attribute(raster, "long_name")),
    )


def _centres(header: dict[str, float], axis: str, count: int) -> Any:
    size = header.get(f"d{axis}") or header["cellsize"]
    first = (
        header[f"{axis}llcenter"]
        if f"{axis}llcenter" in header
        else header[f"{axis}llcorner"] + size / 2
    )
    return first + size * np.arange(count)


def read_esri_ascii(path: Path, crs: str | None, region: Region) -> Relief:
    """Where each row is a line and the axes are degrees, only the rows near `region` are parsed."""
    beside = path.with_suffix(".prj")
    system = crs or (beside.read_text(errors="replace") if beside.is_file() else None)
    projected, header, line = projection(system) if system else None, {}, ""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            lines = (each.replace(",", ".") for each in file if each.strip())
            for line in lines:
                if not line.lstrip()[0].isalpha() or len(words := line.split()) != 2:
                    break
                header[words[0].lower()] = float(words[1])
            rows, columns = int(header["nrows"]), int(header["ncols"])
            if max(rows, columns) > 1e7:
                raise ValueError("its header is too large")
            y, x = _centres(header, "y", rows)[::-1], _centres(header, "x", columns)
            near = np.flatnonzero(np.abs(y - region.lat) <= region.degrees + 2 * np.ptp(y) / rows)
            wanted, body = slice(0, rows), chain([line], lines)
            if len(near) > 1 and np.abs(y).max() <= 90.5 and len(line.split()) == columns:
                wanted = slice(near[0], near[-1] + 1)
                body = chain(islice(body, wanted.start, wanted.stop))
            if len(y[wanted]) * columns > _MOST_ASCII_CELLS:
                raise ValueError(
                    f"over {_MOST_ASCII_CELLS // 10**6} million of its cells are needed: convert "
                    "it to netCDF"
                )
            values = np.concatenate([np.array(each.split(), np.float32) for each in body]).reshape(
                len(y[wanted]), columns
            )
    except (KeyError, ValueError, OverflowError) as error:
        cause = (
            f"its header has no {error}"
            if isinstance(error, KeyError)
            else "it has too few or too many values"
            if "reshape" in str(error) or "concatenate" in str(error)
            else error
        )
        raise InputError(f"{path.name} cannot be read as an Esri ASCII grid: {cause}") from None
    values[values == np.float32(header.get("nodata_value", np.nan))] = np.nan
    return Relief(Lattice(xr.DataArray(values), y[wanted], x, path.name, projected), path.name)
