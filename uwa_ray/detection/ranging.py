"""Range, from how steeply the lines arrive beside how steeply the PE says that they would."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from uwa_ray.detection.channel import envelopes
from uwa_ray.ocean.environment import Environment, Floats

FREQUENCIES = (200.0, 320.0, 470.0)
RANGE_WITHIN = 0.25
"""The confidence is the chance of an error under this share of the range."""
_BINS, _PER_BIN, _MISMATCH = 45, 16, 0.01


class Range(NamedTuple):
    """In metres: the median, and the ends of a 90% interval."""

    median: float
    low: float
    high: float
    confidence: float


@dataclass(frozen=True)
class Steepness:
    """The mean cosine of the elevation of a vessel's sound, in each bin of range."""

    edges: Floats
    cosines: Floats
    """NaN where nothing is heard."""

    @classmethod
    def of(
        cls, sea: Environment, array_depth: float, nearest: float, farthest: float, speed: float
    ) -> "Steepness":
        nearest = max(nearest, 2.0)
        ranges, ahead = np.linspace(nearest, farthest, _BINS * _PER_BIN), np.array([-0.5, 0.5])
        cosines = []
        for frequency in FREQUENCIES:
            field = envelopes(sea, array_depth, frequency, ranges, ahead, speed).astype(complex)
            turned = (field[:, 1] * field[:, 0].conj()).reshape(_BINS, -1).sum(axis=1)
            heard = np.abs(turned) > 1e-22
            cosines.append(
                np.where(heard, 1 + np.angle(turned) * speed / (2 * np.pi * frequency), np.nan)
            )
        return cls(np.linspace(nearest, farthest, _BINS + 1), np.mean(cosines, axis=0))

    def range(self, cosine: float, sd: float) -> Range | None:
        """Every range is as likely as any other beforehand."""
        if np.isnan(cosine) or np.isnan(self.cosines).all():
            return None
        # Student's distribution, since one line can be far from the mean of its paths.
        weights = np.nan_to_num(
            (1 + (cosine - self.cosines) ** 2 / (sd**2 + _MISMATCH**2) / 5) ** -3
        )
        below = np.append(0, np.cumsum(weights)) / weights.sum()
        median, low, high = np.interp([0.5, 0.05, 0.95], below, self.edges)
        inside = np.interp(
            median / (1 + np.array([RANGE_WITHIN, -RANGE_WITHIN])), self.edges, below
        )
        return Range(median, low, high, inside[1] - inside[0])
