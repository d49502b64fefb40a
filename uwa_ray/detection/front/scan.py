"""MVDR beams in every direction, and the evidence for lines in each."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from uwa_ray.detection.front.cells import HIGHEST, Cells
from uwa_ray.detection.front.surprise import by_half_hertz, surprise
from uwa_ray.signals.beamforming import Phasors, covariance, loaded_inverse, mvdr_weights, steering
from uwa_ray.signals.geometry import Geometry
from uwa_ray.signals.recording import Samples
from uwa_ray.signals.spectra import power

BEARINGS, STEEPEST = 72, 30.0
_BANDS = (20, 10, 4, 2, 1)  # Hz
_CENSORED, _ODDS, _AT_ONCE = 5.0, 10.0, 150_000


@dataclass(frozen=True, eq=False)
class Aperture:
    """The directions in which channels are steered. Without a geometry, each is its own beam."""

    channels: int
    geometry: Geometry | None
    sound_speed: float

    @property
    def has_bearing(self) -> bool:
        return self.geometry is not None and self.geometry.plan != "point"

    def _radians(self, metres: float) -> float:
        return 2 * math.pi * HIGHEST * metres / self.sound_speed

    @cached_property
    def band(self) -> int:
        """The hertz that share a covariance and a steering vector."""
        radius = self.geometry.radius if self.geometry else 0
        return next((each for each in _BANDS if each * radius <= 200), 1)

    @cached_property
    def bearings(self) -> Any:
        if not (self.geometry and self.has_bearing):
            return np.zeros(1)
        count = BEARINGS * min(math.ceil(self._radians(self.geometry.radius) / 20), 20)
        return np.arange(count) * 360 / count

    def elevations(self, step: float, most: int) -> Any:
        """Those at which sound may come, with about `step` radians of phase between them."""
        assert self.geometry is not None
        if (tall := self._radians(self.geometry.height) / 2) > 1:
            return np.linspace(-STEEPEST, STEEPEST, min(math.ceil(tall / step), most) | 1)
        if self.geometry.plan != "area":  # a line takes an elevation for a change of bearing
            return np.zeros(1)
        sag = 1 - math.cos(math.radians(STEEPEST))
        count = min(max(math.ceil(self._radians(self.geometry.radius) * sag / step), 1), most)
        cosines = 1 - sag * (np.arange(count) + 0.1) / count
        return np.degrees(np.arccos(cosines))

    def leads(self, bearings: Any, elevations: Any) -> Any:
        """Seconds by (direction, hydrophone), for every pair. The bearing changes slowest."""
        assert self.geometry is not None
        ahead = self.geometry.ahead(np.reshape(bearings, (-1, 1)), elevations)
        return ahead.reshape(-1, self.channels) / self.sound_speed

    @cached_property
    def scanned(self) -> Any:
        """The leads of every scanned direction."""
        return self.leads(self.bearings, self.elevations(1.5, 5 if self.has_bearing else 61))

    @property
    def beams(self) -> int:
        return len(self.scanned) if self.geometry else self.channels


class Whitened:
    """The cells by band, with each band's covariance. A strong line counts little in that."""

    def __init__(self, cells: Cells, aperture: Aperture) -> None:
        self.cells, self.aperture = cells, aperture
        self.bands = cells.values.reshape(HIGHEST // aperture.band, -1, aperture.channels)
        flat = self.bands.view(np.float32)
        level = np.einsum("bcm,bcm->bc", flat, flat)[..., None] / np.float32(aperture.channels)
        self.covariances = covariance(
            self.bands * np.sqrt(_CENSORED / np.maximum(level, _CENSORED))
        )
        self.inverse = loaded_inverse(self.covariances, self.bands.shape[1])

    def vectors(self, leads: Any, bands: slice = slice(None)) -> Phasors:
        return steering((np.arange(len(self.bands))[bands] + 0.5) * self.aperture.band, leads)

    def beams(self, leads: Any, bands: slice = slice(None)) -> Phasors:
        """By (cell, direction), with unit background."""
        vectors = self.vectors(leads, bands)
        weights = mvdr_weights(self.covariances[bands], self.inverse[bands], vectors)
        return (self.bands[bands] @ weights.conj()).reshape(-1, vectors.shape[-1])


@dataclass(frozen=True)
class Scan:
    lines: Samples
    """By beam, the log odds of its lines, summed over frequency."""
    cfar: Samples
    """By (half hertz, beam), the surprise of the mean power over half a hertz."""


def scan(whitened: Whitened) -> Scan:
    """Each line is sought at several widths, since it may wander."""
    aperture, per_hertz, bands = whitened.aperture, whitened.cells.per_hertz, whitened.bands
    size, strongest, wide = max(_AT_ONCE // (bands.shape[1] * aperture.beams), 1), [], []
    for first in range(0, len(bands), size):
        some = slice(first, first + size)
        if aperture.geometry:
            sums = power(whitened.beams(aperture.scanned, some))
        else:
            sums = power(bands[some]).reshape(-1, aperture.channels)
        best, width = surprise(by_half_hertz(sums, per_hertz), 1), 1
        latest = best
        while width < per_hertz / 2:
            sums[:-width] += sums[width:]
            width *= 2
            latest = surprise(by_half_hertz(sums, per_hertz) / np.float32(width), width)
            best = np.maximum(best, latest)
        strongest.append(best)
        wide.append(latest)
    searched = whitened.cells.searched(np.arange(2 * HIGHEST) / 2)[:, None]
    odds = np.concatenate(strongest) - np.float32(_ODDS)
    summed = ((np.maximum(odds, 0) + np.log1p(np.exp(-np.abs(odds)))) * searched).sum(axis=0)
    return Scan(summed, np.concatenate(wide) * searched)
