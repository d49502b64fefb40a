"""Temperature, salinity or sound speed on a map: atlases and ocean models."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path

import cftime
import numpy as np
import xarray as xr

from uwa_ray.errors import InputError
from uwa_ray.ocean import teos
from uwa_ray.ocean.environment import Floats
from uwa_ray.ocean.readers.lattice import Indices, Lattice
from uwa_ray.ocean.readers.netcdf import attribute, find_axis, listing
from uwa_ray.table import metres_per

# Per quantity: its usual names, and then its CF standard names. An atlas's analysed mean is first.
_VARIABLES = {
    "speed": (r"sound_?(speed|vel\w*)|ssp|svel|c", r"speed_of_sound_in_sea_water"),
    "temperature": (
        r"t_an|water_temp|temp(erature)?|thetao?|ptemp|pottmp|votemper|to|t",
        r"sea_water_(potential_|conservative_)?temperature",
    ),
    "salinity": (
        r"s_an|salinity|salt|p?sal|so|vosaline|s",
        r"sea_water_(practical_|absolute_)?salinity",
    ),
}
ALL_YEAR = frozenset(range(1, 13))
_NEIGHBOURHOOD = 200e3  # metres within which a missing depth is looked for


@dataclass(frozen=True)
class WaterGrid:
    """One quantity by (time, depth, row, column), with the months that each time stands for."""

    quantity: str
    lattice: Lattice
    depth: Floats
    months: list[frozenset[int]]
    kind: teos.TemperatureKind = "in_situ"
    scale: float = 1.0
    offset: float = 0.0

    def _read(self, time: int, place: tuple[slice, Indices]) -> Floats:
        data = self.lattice.data
        one_time = replace(self.lattice, data=data[time] if data.ndim == 4 else data)
        values = one_time.read(*place) * self.scale + self.offset
        teos.refuse_impossible(self.quantity, values, f"{self.lattice.name}, {data.name}")
        return values

    def _locate(self, lats: Floats, lons: Floats) -> tuple[Floats, Floats]:
        rows, columns = self.lattice.locate(lats, lons)
        if len(off := np.flatnonzero(np.isnan(rows + columns))):
            raise InputError(
                f"the transect is off the map at {lats[off[0]]:.4f}°N, {lons[off[0]]:.4f}°E. "
                f"{self.lattice.name} covers {self.lattice.extent()}"
            )
        return rows, columns

    def sample(self, lats: Floats, lons: Floats, times: list[int]) -> tuple[Floats, Floats]:
        """Means over `times` by (place, depth): there, and in the nearest column that has one."""
        rows, columns = self._locate(lats, lons)
        margin = min(math.ceil(_NEIGHBOURHOOD / self.lattice.cell_size(lats[0])), 60) + 1
        span, held = place = self.lattice.around(rows, columns, margin)
        total, count = np.zeros((2, len(self.depth), span.stop - span.start, len(held)))
        for time in times:
            values = self._read(time, place)
            total, count = total + np.nan_to_num(values), count + np.isfinite(values)
        window = total / np.where(count > 0, count, np.nan)
        here = self.lattice.interpolate(window, span, held, rows, columns).T
        nearest, cells = here.copy(), window.reshape(len(self.depth), -1)
        levels = np.flatnonzero(np.isfinite(cells).any(axis=1))
        for point in np.flatnonzero(np.isnan(here[:, levels]).any(axis=1)):
            across = np.abs(held - columns[point])
            if self.lattice.wraps:
                across = np.minimum(across, len(self.lattice.x) - across)
            aspect = np.nan_to_num(
                self.lattice.steps[1] / self.lattice.steps[0], nan=1, posinf=1
            ) * math.cos(math.radians(lats[point]))
            distance = np.hypot(
                np.arange(span.start, span.stop)[:, None] - rows[point], across * aspect
            ).ravel()
            absent = levels[np.isnan(here[point, levels])]
            nearest[point, absent] = cells[
                absent, np.where(np.isnan(cells[absent]), np.inf, distance).argmin(axis=1)
            ]
        return here, nearest

    def history(self, lat: float, lon: float) -> Floats:
        """By (time, depth), at one place."""
        rows, columns = self._locate(np.array([lat]), np.array([lon]))
        place = self.lattice.around(rows, columns, 0)
        return np.array(
            [
                self.lattice.interpolate(self._read(time, place), *place, rows, columns)[:, 0]
                for time in range(len(self.months))
            ]
        )


def _months(time: xr.DataArray | None, path: Path) -> list[frozenset[int]]:
    if period := re.match(r"woa\d\d_\w+_[ts](0\d|1[0-6])_\w\w\b", path.name.lower()):
        number = int(period[1])  # NOAA's: 0 is the year, 1 to 12 the months, 13 to 16 the seasons
        season = range(3 * number - 38, 3 * number - 35) if number > 12 else [number]
        if time is None or time.size == 1:
            return [frozenset(season) if number else ALL_YEAR]
    if time is None:
        return [ALL_YEAR]
    values, units = np.atleast_1d(time.values), attribute(time, "units")
    if origin := re.match(r"months since \d+-(\d+)", units):
        if len(values) == 1 and values[0] % 1 != 0.5:
            return [ALL_YEAR]
        return [frozenset([int(value + int(origin[1]) - 1) % 12 + 1]) for value in values]
    try:
        dates = cftime.num2date(
            values, time.attrs.get("units", ""), time.attrs.get("calendar", "standard")
        )
    except (ValueError, OverflowError):  # a climatology's axis, with no calendar
        return [frozenset([i + 1]) if len(values) == 12 else ALL_YEAR for i in range(len(values))]
    return [frozenset([date.month]) for date in dates]


def _find(
    dataset: xr.Dataset, quantity: str, names: dict[str, str], path: Path
) -> xr.DataArray | None:
    if quantity in names:  # of several files, each may hold one quantity
        return next(
            (
                each
                for name, each in dataset.data_vars.items()
                if str(name).lower() == names[quantity].lower()
            ),
            None,
        )
    usual, standard = _VARIABLES[quantity]
    columns = [
        each
        for each in dataset.data_vars.values()
        if find_axis(dataset, each, "depth", names, path) is not None
    ]
    found = [each for each in columns if re.fullmatch(usual, str(each.name).lower())]
    found += [each for each in columns if re.fullmatch(standard, attribute(each, "standard_name"))]
    return found[0] if found else None


def _grid(
    dataset: xr.Dataset, variable: xr.DataArray, quantity: str, names: dict[str, str], path: Path
) -> WaterGrid:
    depth, time = (find_axis(dataset, variable, axis, names, path) for axis in ("depth", "time"))
    if depth is None or depth.size < 2:
        raise InputError(f"{path.name}: {variable.name} has no depth axis with two or more levels")
    lattice = Lattice.of(dataset, variable, names, path)
    leading = [*(time.dims if time is not None else ()), *depth.dims]
    data = lattice.data.isel(
        {
            dim: 0
            for dim in lattice.data.dims[:-2]
            if dim not in leading and lattice.data.sizes[dim] == 1
        }
    )
    if data.ndim != len(leading) + 2:
        raise InputError(
            f"{path.name}: {variable.name} has the dimensions {listing(data.dims)}. Expected "
            "depth, latitude, longitude and perhaps time"
        )
    levels, depth_unit = np.abs(depth.values.astype(float)), attribute(depth, "units")
    levels = (
        teos.depth_of(levels, float(np.median(lattice.y).clip(-90, 90)))
        if "bar" in depth_unit
        else levels * metres_per(depth_unit)
    )
    teos.refuse_impossible("depth", levels, f"{path.name}, {depth.name}")
    labels = (attribute(variable, name) for name in ("standard_name", "long_name"))
    about = " ".join([str(variable.name).lower(), *labels])
    kind = teos.temperature_kind(about)
    unit = attribute(variable, "units")
    scale = 1000.0 if unit == "kg/kg" else 35 / 35.16504 if "absolute_salinity" in about else 1.0
    offset = (
        -273.15
        if quantity == "temperature" and re.fullmatch(r"(deg\w*[ _]?)?k(elvin)?", unit)
        else 0.0
    )
    return WaterGrid(
        quantity,
        replace(lattice, data=data.transpose(*leading, ...)),
        levels,
        _months(time, path),
        kind,
        scale,
        offset,
    )


def read_water_grids(dataset: xr.Dataset, names: dict[str, str], path: Path) -> list[WaterGrid]:
    found = {quantity: _find(dataset, quantity, names, path) for quantity in _VARIABLES}
    grids = [
        _grid(dataset, each, quantity, names, path)
        for quantity, each in found.items()
        if each is not None
    ]
    if not grids:
        raise InputError(
            f"{path.name} has no temperature, salinity or sound speed by depth. It has "
            f"{listing(dataset.data_vars)}; to choose, give `names: "
            f"{{temperature: NAME, salinity: NAME}}`"
        )
    return grids
