"""Profiles measured at single places."""

from dataclasses import dataclass

import numpy as np

from uwa_ray.errors import InputError
from uwa_ray.ocean import teos
from uwa_ray.ocean.environment import Floats

_MIXED_LAYER = 30.0  # metres up to the surface over which a cast's first value still holds


@dataclass(frozen=True)
class Cast:
    """Rows by (speed, temperature, salinity) at rising depths. The last two may be NaN."""

    depth: Floats
    values: Floats
    month: int | None = None
    range: float | None = None
    """Along the transect (m), if the file says."""

    @classmethod
    def measured(
        cls, origin: str, columns: dict[str, Floats], lat: float, lon: float,
        kind: teos.TemperatureKind = "in_situ",
        month: int | None = None, range_: float | None = None,
    ) -> "Cast":  # fmt: skip
        """From `depth` or `pressure`, and `speed` or `temperature` and `salinity`, in any order.

        Rows with a missing value are dropped, and rows at one depth are averaged.
        """
        vertical = columns.get("depth", columns.get("pressure"))
        assert vertical is not None
        # Depths may count upward; either way, a reading just above the surface is at the surface.
        vertical = np.maximum(-vertical if np.nansum(vertical) < 0 else vertical, 0.0)
        depth = vertical if "depth" in columns else teos.depth_of(vertical, lat)
        missing = np.full(len(depth), np.nan)
        speed, temperature, salinity = (
            columns.get(name, missing) for name in ("speed", "temperature", "salinity")
        )
        for name, values in (
            ("depth", depth),
            ("speed", speed),
            ("temperature", temperature),
            ("salinity", salinity),
        ):
            teos.refuse_impossible(name, values, origin)
        temperature = teos.in_situ(temperature, kind, salinity, depth, lat, lon)
        speed = np.where(
            np.isfinite(speed), speed, teos.sound_speed(temperature, salinity, depth, lat, lon)
        )
        kept = np.isfinite(depth + speed)
        levels, level, counts = np.unique(depth[kept], return_inverse=True, return_counts=True)
        means = [
            np.bincount(level, each[kept], len(levels)) / counts
            for each in (speed, temperature, salinity)
        ]
        return cls(levels, np.array(means), month, range_)

    def on(self, depths: Floats) -> Floats:
        """The values at other depths; NaN beyond the cast."""
        values = np.array(
            [np.interp(depths, self.depth, each, right=np.nan) for each in self.values]
        )
        if self.depth[0] > _MIXED_LAYER:
            values[:, depths < self.depth[0]] = np.nan
        return values


def common_depths(casts: list[Cast]) -> Floats:
    """The casts' own depths if they are few, or else levels from 1 m apart to 20 m at 2000 m."""
    own = np.unique(np.concatenate([[0.0], *(cast.depth for cast in casts)]))
    levels = 100 * np.expm1(np.arange(0, np.log1p(own[-1] / 100), 0.01))
    return own if len(own) <= len(levels) or len(casts) == 1 else np.append(levels, own[-1])


def usable(casts: list[Cast], origin: str) -> list[Cast]:
    """Those with two depths or more."""
    if not (kept := [cast for cast in casts if len(cast.depth) > 1]):
        raise InputError(f"{origin} has no profile with two or more good levels")
    return kept
