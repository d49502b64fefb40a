"""The water along a transect, or an ensemble of profiles, from any mix of files."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from uwa_ray.errors import InputError
from uwa_ray.ocean import teos
from uwa_ray.ocean.environment import Floats, Seawater, Water
from uwa_ray.ocean.readers.argo import is_argo, read_argo
from uwa_ray.ocean.readers.cast_tables import read_cast_table
from uwa_ray.ocean.readers.casts import Cast, common_depths
from uwa_ray.ocean.readers.gridded_water import ALL_YEAR, WaterGrid, read_water_grids
from uwa_ray.ocean.readers.netcdf import is_netcdf, listing, open_netcdf
from uwa_ray.ocean.readers.seabird import read_cnv
from uwa_ray.ocean.transect import Transect

_UNPLACED = (45.0, -30.0)
"""Stands for a cast with no position. Latitude moves a depth from pressure by 0.3% at most."""


class _Layer(NamedTuple):
    """One file's speed, temperature and salinity by (place, depth), NaN where it has none."""

    depth: Floats
    values: Floats

    def on(self, depths: Floats) -> Floats:
        order = np.argsort(self.depth)
        rows = self.values[..., order].reshape(-1, len(order))
        resampled = np.full((len(rows), len(depths)), np.nan)
        for row, values in zip(resampled, rows, strict=True):
            if (known := np.isfinite(values)).any():
                depth = self.depth[order][known]
                row[:] = np.interp(
                    depths,
                    depth,
                    values[known],
                    left=values[known][0] if depth[0] <= 30 else np.nan,
                    right=np.nan,
                )
        return resampled.reshape(*self.values.shape[:-1], len(depths))


def _mean(values: Floats) -> Floats:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all NaN gives NaN
        return np.asarray(np.nanmean(values, axis=0))


def _mean_profile(casts: list[Cast], depths: Floats) -> Floats:
    """The mean of casts, without a step where some of them stop."""
    values = np.array([cast.on(depths) for cast in casts])
    mean, steps = _mean(values), _mean(np.diff(values, axis=-1))
    anchor = int(np.argmax(np.isfinite(values[:, 0]).sum(axis=0)))
    summed = np.cumsum(np.nan_to_num(np.pad(steps, [(0, 0), (1, 0)])), axis=-1)
    return np.where(np.isfinite(mean), summed + (mean - summed)[:, [anchor]], np.nan)


def _cast_layer(casts: list[Cast], ranges: Floats) -> _Layer:
    """The casts' mean, or profiles linear between the casts' own ranges."""
    depths = common_depths(casts)
    stations = sorted({cast.range or 0.0 for cast in casts})
    means = np.array(
        [_mean_profile([c for c in casts if (c.range or 0.0) == at], depths) for at in stations]
    )
    index = np.interp(ranges, stations, np.arange(len(stations)))
    near, far = means[np.floor(index).astype(int)], means[np.ceil(index).astype(int)]
    blend = near + (far - near) * (index % 1)[:, None, None]
    return _Layer(depths, np.moveaxis(np.where(np.isnan(blend), np.fmax(near, far), blend), 1, 0))


@dataclass(frozen=True)
class _Product:
    """A sound-speed grid, or a temperature grid with the salinity grid that goes with it."""

    grids: tuple[WaterGrid, ...]

    @property
    def first(self) -> WaterGrid:
        return self.grids[0]

    def layer(self, samples: list[Floats], lat: float, lon: float) -> _Layer:
        depth = self.first.depth
        if len(self.grids) == 1:
            return _Layer(depth, np.array([samples[0], samples[0] * np.nan, samples[0] * np.nan]))
        salinity = _Layer(self.grids[1].depth, samples[1]).on(depth)
        temperature = teos.in_situ(samples[0], self.first.kind, salinity, depth, lat, lon)
        return _Layer(
            depth,
            np.array(
                [teos.sound_speed(temperature, salinity, depth, lat, lon), temperature, salinity]
            ),
        )


def _product(grid: WaterGrid, grids: list[WaterGrid]) -> _Product:
    if grid.quantity == "speed":
        return _Product((grid,))
    partners = [
        each for each in grids if each.quantity == "salinity" and each.months == grid.months
    ]
    if not partners:
        raise InputError(
            f"{grid.lattice.name} has temperature, but no file has salinity for the same months"
        )
    # The same file if it has both, or else the one whose name differs least.
    names = grid.lattice.name
    return _Product(
        (
            grid,
            min(
                partners,
                key=lambda each: sum(
                    a != b for a, b in zip(names, each.lattice.name, strict=False)
                ),
            ),
        )
    )


@dataclass(frozen=True)
class WaterFiles:
    """Gridded products and sets of casts, in their order of precedence."""

    sources: list[_Product | list[Cast]]
    place: tuple[float, float]

    @classmethod
    def read(
        cls, paths: list[Path], names: dict[str, str], transect: Transect | None
    ) -> "WaterFiles":
        found: list[WaterGrid | list[Cast]] = []
        place = (transect.lat, transect.lon) if transect else _UNPLACED
        for path in paths:
            if not is_netcdf(path):
                read = read_cnv if path.suffix.lower() == ".cnv" else read_cast_table
                found.append(read(path, names, *place))
            elif is_argo(dataset := open_netcdf(path)):
                found.append(read_argo(dataset, path))
            else:
                found += read_water_grids(dataset, names, path)
        grids = [each for each in found if isinstance(each, WaterGrid)]
        if grids and transect is None:
            raise InputError(
                f"{grids[0].lattice.name} is a map, so the scenario needs a `transect`"
            )
        sources = [
            each if isinstance(each, list) else _product(each, grids)
            for each in found
            if isinstance(each, list) or each.quantity != "salinity"
        ]
        if not sources:
            raise InputError(f"{grids[0].lattice.name} has salinity, but no file has temperature")
        return cls(sources, place)

    def _in_month(self, month: int | None) -> list[_Product | list[Cast]]:
        """The sources that hold `month`, with months before seasons before whole years."""
        kept: list[_Product | list[Cast]] = []
        dated: set[int] = set()
        for source in self.sources:
            if isinstance(source, list):
                dated |= {cast.month for cast in source if cast.month}
                kept += filter(
                    None,
                    [[cast for cast in source if month is None or cast.month in (month, None)]],
                )
            else:
                dated = dated.union(*(each for each in source.first.months if each != ALL_YEAR))
                kept += (
                    [source]
                    if month is None or any(month in each for each in source.first.months)
                    else []
                )
        if (
            month is None
            and sum(isinstance(s, _Product) and len(s.first.months[0]) == 1 for s in kept) > 1
            and len(dated) > 1
        ):
            raise InputError(
                f"the files are for the months {listing(sorted(dated))}: choose one with `month`"
            )
        if month is not None and dated and month not in dated:
            raise InputError(
                f"month {month} is not in the files, which hold the months {listing(sorted(dated))}"
            )
        return sorted(
            kept, key=lambda source: 1 if isinstance(source, list) else len(source.first.months[0])
        )

    def stations(self, transect: Transect | None, length: float) -> Floats:
        """The ranges at which profiles are worth taking."""
        ranges: list[Floats] = [np.zeros(1)]
        for source in self.sources:
            if isinstance(source, list):
                ranges.append(np.array([cast.range or 0.0 for cast in source]))
            elif transect and np.isfinite(size := source.first.lattice.cell_size(transect.lat)):
                ranges.append(transect.stations(length, max(size / 2, length / 500)))
        return np.unique(np.concatenate(ranges).round(3))

    def profiles(
        self, transects: list[Transect | None], ranges: Floats, month: int | None
    ) -> list[Water]:
        """The water at `ranges` on each transect, with NaN under the deepest data.

        A missing depth comes from a later file, and then from the nearest column that has it.
        """
        local, nearest = [], []
        for source in self._in_month(month):
            if isinstance(source, list):
                local.append(_cast_layer(source, np.tile(ranges, len(transects))))
                continue
            lats, lons = np.hstack([transect.at(ranges) for transect in transects if transect])
            times = [
                i
                for i, months in enumerate(source.first.months)
                if month is None or month in months
            ]
            here, near = zip(
                *(grid.sample(lats, lons, times) for grid in source.grids), strict=True
            )
            local.append(source.layer(list(here), *self.place))
            nearest.append(source.layer(list(near), *self.place))
        depths = np.unique(np.concatenate([[0.0], *(layer.depth for layer in local)]))
        merged = np.full((3, len(transects) * len(ranges), len(depths)), np.nan)
        for layer in local + nearest:
            merged = np.where(np.isnan(merged[0]), layer.on(depths), merged)
        merged = _Layer(depths, merged).on(depths)  # bridges gaps between one file and the next
        if np.isnan(merged[0, :, 0]).any():
            where = (
                "near the surface"
                if np.isfinite(merged[0]).any(axis=1).all()
                else "anywhere near the transect"
            )
            raise InputError(f"the files have no water {where}")
        waters = []
        for speed, *chemistry in np.split(merged, len(transects), axis=1):
            known = all(np.isfinite(each).any(axis=1).all() for each in chemistry)
            filled = [
                np.array(
                    [
                        np.interp(depths, depths[np.isfinite(row)], row[np.isfinite(row)])
                        for row in each
                    ]
                )
                for each in chemistry
                if known
            ]
            waters.append(
                Water(
                    ranges, depths, speed, Seawater(filled[0], filled[1]) if known else Seawater()
                )
            )
        return waters

    def ensemble(self) -> tuple[Floats, Floats]:
        """Depths, and the sound speed there of every cast and of every time at the source."""
        casts = [cast for source in self.sources if isinstance(source, list) for cast in source]
        products = [source for source in self.sources if isinstance(source, _Product)]
        # A mean over the year is no sample of it.
        for product in [each for each in products if each.first.months != [ALL_YEAR]]:
            layer = product.layer(
                [grid.history(*self.place) for grid in product.grids], *self.place
            )
            order = np.argsort(layer.depth)
            for values in np.moveaxis(layer.values[..., order], 1, 0):
                known = np.isfinite(values[0])
                casts += [Cast(layer.depth[order][known], values[:, known])] if known.any() else []
        if not casts:
            return np.empty(0), np.empty((0, 0))
        depths = common_depths(casts)
        return depths, np.array([cast.on(depths)[0] for cast in casts])
