"""Maps of the seabed, and the bathymetry along a transect across one."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Protocol, TypeAlias

import numpy as np
import xarray as xr

from uwa_ray.errors import InputError
from uwa_ray.ocean.environment import Bathymetry, Floats
from uwa_ray.ocean.readers.lattice import Lattice
from uwa_ray.ocean.readers.netcdf import attribute, listing, named, open_netcdf
from uwa_ray.ocean.transect import Transect
from uwa_ray.table import metres_per

Direction: TypeAlias = Literal["up", "down"]

_USUAL_NAMES = (
    r"elev(ation)?|z|depth.*|bath.*|topo.*|altitude|height|rose|btdata|band_?1|h|bed(rock)?"
)
_DEEPEST, _HIGHEST = 11_500.0, 9000.0
_WIDEST_GAP = 8  # samples in a row without data, at two to a cell, that are bridged
_SHORE_SLOPE = 0.1  # a gap is land if this slope reaches the surface within a cell of its edge

# What GEBCO's type-identifier grid holds. It downloads beside the depths, under a similar name.
_SOURCE_CODES = {0, *range(10, 18), *range(40, 49), 70, 71, 72}


class Surface(Protocol):
    """Values over part of the Earth."""

    def sample(self, lats: Floats, lons: Floats) -> Floats: ...
    def covers(self, lats: Floats, lons: Floats) -> bool: ...
    def cell_size(self, lat: float) -> float: ...
    def extent(self) -> str: ...
    def nearby(self, lat: float, lon: float) -> Floats: ...


@dataclass(frozen=True)
class Relief:
    """A surface of heights or depths, with what its file says about which."""

    surface: Surface
    name: str
    metres: float = 1.0
    declared: Direction | None = None
    suggested: Direction | None = None
    """By the variable's name alone."""

    def oriented(self, positive: Direction | None, lat: float, lon: float) -> "Relief":
        """The same, sure of its sign: from the user, or the file and its values near a place."""
        if positive:
            return replace(self, declared=positive)
        values = self.surface.nearby(lat, lon)
        distinct = np.unique(values[np.isfinite(values)])
        if len(distinct) > 1 and (
            set(distinct[:50]) <= _SOURCE_CODES or set(distinct[:50]) == {0, 1}
        ):
            raise refuse_codes(
                self.name, f"holds only the values {listing(f'{each:g}' for each in distinct)}"
            )
        if len(distinct) and distinct[-1] <= 0:
            return replace(self, declared="up")
        unsigned = self.suggested or ("down" if len(distinct) and distinct[0] >= 0 else "up")
        return replace(self, declared=self.declared or unsigned)

    def depths(self, lats: Floats, lons: Floats) -> Floats:
        """Metres under sea level; negative on land."""
        return self.surface.sample(lats, lons) * (
            self.metres if self.declared == "down" else -self.metres
        )

    def along(self, transect: Transect, length: float) -> Bathymetry:
        ranges = transect.stations(length, self.surface.cell_size(transect.lat) / 2)
        lats, lons = transect.at(ranges)
        depth = self.depths(lats, lons)
        gaps = np.flatnonzero(np.diff(np.isnan(depth), prepend=0, append=0)).reshape(-1, 2)
        for first, stop in gaps:
            gap, ends = slice(first, stop), [first - 1, stop]
            place = (
                f"at range {ranges[first]:.0f} m on bearing {transect.bearing:g}° "
                f"({lats[first]:.4f}°N, {lons[first]:.4f}°E)"
            )
            if not self.surface.covers(lats[gap], lons[gap]):
                raise InputError(
                    f"the transect is off the map {place}. "
                    f"{self.name} covers {self.surface.extent()}"
                )
            if first > 0 and stop < len(depth) and stop - first <= _WIDEST_GAP:
                depth[gap] = np.interp(ranges[gap], ranges[ends], depth[ends])
            elif first > 0 and depth[first - 1] < max(2.0, _SHORE_SLOPE * 2 * ranges[1]):
                depth[gap] = 0.0  # many maps leave land empty
            else:
                raise InputError(f"{self.name} has no data {place}")
        refuse_impossible_depths(depth, self.name)
        return Bathymetry(ranges, depth)


def refuse_impossible_depths(depth: Floats, name: str) -> None:
    marked = np.abs(np.abs(depth) - 9999) < 1e-3  # a common mark, and a rare depth in a trench
    others = np.abs(depth[np.abs(depth) < 9998])
    marks = marked & (marked.sum() > 3 or not len(others) or np.median(others) < 5000)
    if len(wrong := depth[(depth > _DEEPEST) | (depth < -_HIGHEST) | marks]):
        raise InputError(
            f"{name} holds a value of ±{np.abs(wrong).max():.0f} m, which no sea has there. Is it "
            "in metres, with its missing values marked?"
        )


def refuse_codes(name: str, evidence: str) -> InputError:
    return InputError(
        f"{name} {evidence}, so it looks like a grid of codes (such as GEBCO's TID grid) or a "
        "mask, not of depths"
    )


def direction_of(name: str) -> Direction | None:
    """Which way a variable or a column of this name counts."""
    return "down" if "depth" in name else "up" if re.search("elev|height|alt|topo", name) else None


def _elevation(dataset: xr.Dataset, path: Path) -> xr.DataArray:
    grids = [
        each
        for each in dataset.data_vars.values()
        if each.squeeze().ndim == 2 and "bnds" not in str(each.name)
    ]
    likely = [
        each
        for each in grids
        if (
            re.search("sea_floor_depth|height|altitude", attribute(each, "standard_name"))
            and "sea_surface" not in attribute(each, "standard_name")
        )
        or re.fullmatch(_USUAL_NAMES, str(each.name).lower())
    ]
    unknown = [
        each
        for each in grids
        if not attribute(each, "standard_name")
        and re.match("$|m$|met|f[ea]|ft", attribute(each, "units"))
    ]
    if not likely and not (len(grids) == 1 and (unknown or "tid" in str(grids[0].name).lower())):
        raise InputError(
            f"{path.name} has no variable that looks like depth or elevation. It has "
            f"{listing(dataset.data_vars)}; to choose one, give `names: {{elevation: NAME}}`"
        )
    return (likely or grids)[0]


def read_netcdf_relief(path: Path, names: dict[str, str], crs: str | None) -> Relief:
    dataset = open_netcdf(path)
    variable = (
        named(dataset, names["elevation"], path)
        if "elevation" in names
        else _elevation(dataset, path)
    )
    name = str(variable.name).lower()
    if name in ("tid", "sid", "mask") or {"flag_values", "flag_meanings"} & set(variable.attrs):
        raise refuse_codes(path.name, f"has the variable {variable.name}")
    lattice = Lattice.of(dataset, variable.squeeze(), names, path, crs)
    declared = direction_of(attribute(variable, "standard_name"))
    match attribute(variable, "positive"):
        case "up":
            declared = "up"
        case "down":
            declared = "down"
    return Relief(
        lattice, path.name, metres_per(attribute(variable, "units")), declared, direction_of(name)
    )
