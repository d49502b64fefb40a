"""Scattered soundings, interpolated linearly between the three around each point."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pyproj import Transformer
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import KDTree, QhullError

from uwa_ray.errors import InputError
from uwa_ray.ocean.environment import Floats
from uwa_ray.ocean.readers.lattice import projection
from uwa_ray.ocean.readers.relief import Relief, direction_of
from uwa_ray.ocean.transect import Region
from uwa_ray.table import HEIGHT_NAMES, Table, metres_per

_COLUMNS = {
    "lon": r"lon(g|gitude)?|x|easting",
    "lat": r"lat(itude)?|y|northing",
    "elevation": HEIGHT_NAMES,
}

FARTHEST = 50e3
"""A point further than this (m) from every sounding has no data."""

_MOST_TRIANGULATED = 250_000


@dataclass(frozen=True)
class Soundings:
    """`points` are metres east and north of the middle of `region`."""

    region: Region
    points: Floats
    values: Floats
    description: str

    @cached_property
    def _tree(self) -> Any:
        return KDTree(self.points)

    @cached_property
    def _linear(self) -> Any:
        try:
            return LinearNDInterpolator(self.points, self.values)
        except QhullError:
            raise InputError(
                "the soundings lie on one line. Give them as a table of range and depth"
            ) from None

    def sample(self, lats: Floats, lons: Floats) -> Floats:
        wanted = self.region.project(lats, lons)
        return np.where(self._tree.query(wanted)[0] <= FARTHEST, self._linear(wanted), np.nan)

    def covers(self, lats: Floats, lons: Floats) -> bool:
        return bool(np.isfinite(self.sample(lats, lons)).all())

    def cell_size(self, lat: float) -> float:
        neighbours = self._tree.query(self.points[:: len(self.points) // 1000 + 1], 2)[0][:, 1]
        return max(
            min(float(np.median(neighbours)), self.region.radius / 200), self.region.radius / 2000
        )

    def extent(self) -> str:
        return self.description

    def nearby(self, lat: float, lon: float) -> Floats:
        return self.values


def soundings(table: Table, names: dict[str, str], crs: str | None, region: Region) -> Relief:
    """From columns of longitude, latitude and height or depth, in that order if unnamed."""
    found = (
        [table.find(usual, names.get(name)) for name, usual in _COLUMNS.items()]
        if table.has_header
        else [0, 1, 2]
    )
    columns = [each for each in found if each is not None and each < len(table.names)]
    if len(columns) < 3:
        raise InputError(
            f"{table.file} needs columns of range and depth, or of longitude, latitude and depth. "
            f"{table.describe()}; to choose, give `names`"
        )
    rows = np.array([table.numbers(each) for each in columns])
    x, y, values = rows[:, np.isfinite(rows).all(axis=0)]
    if crs and (system := projection(crs)):
        x, y = Transformer.from_crs(system, "EPSG:4326", always_xy=True).transform(x, y)
    elif not table.has_header and np.abs(x).max(initial=0) <= 90 < np.abs(y).max(initial=0) <= 360:
        x, y = y, x
    if not len(y) or np.abs(y).max() > 90 or np.abs(x).max() > 360:
        raise InputError(
            f"{table.file}: its positions are not degrees. Give `crs`, such as EPSG:32611"
        )
    description = (
        f"latitudes {y.min():.6g} to {y.max():.6g} and longitudes {x.min():.6g} to {x.max():.6g}, "
        f"within {FARTHEST / 1000:g} km of a sounding"
    )
    points = region.project(y, x)
    near = np.hypot(*points.T) < region.radius + 3 * FARTHEST
    # Soundings at one place are averaged, and so are those in one cell where there are very many.
    cell = (
        0.1
        if near.sum() <= _MOST_TRIANGULATED
        else np.ptp(points[near], axis=0).max() / _MOST_TRIANGULATED**0.5
    )
    means = (
        pd.DataFrame(np.column_stack([points, values])[near])
        .groupby(list(np.rint(points[near] / cell).T))
        .mean()
        .to_numpy()
    )
    if len(means) < 3:
        raise InputError(f"the transect is off the map. {table.file} covers {description}")
    surface = Soundings(region, means[:, :2], means[:, 2], description)
    return Relief(
        surface,
        table.file,
        metres_per(table.units[columns[2]]),
        suggested=direction_of(table.names[columns[2]]),
    )
