"""Families of lines at multiples of one frequency, and their shaft and blade rates."""

from typing import Any

import numpy as np
from pydantic import BaseModel
from scipy.special import bdtrc

from uwa_ray.ocean.environment import Floats

_SLOWEST, _FASTEST_SHAFT, _BLADES = 2.5, 30.0, np.arange(2, 8)
_CHANCE, _MOST_LINES = 0.05, 24
"""A family is reported if lines at random would make so good a one less often than this."""


class Family(BaseModel):
    fundamental_hz: float
    harmonics: list[int]
    frequencies_hz: list[float]
    shaft_rate_hz: float | None = None
    """Given when lines at the blade rate stand out among those of the shaft."""
    blade_rate_hz: float | None = None
    blades: int | None = None


def _members(lines: Floats, fundamentals: Floats, tolerance: float) -> Any:
    orders = np.rint(lines / fundamentals[..., None])
    return (np.abs(lines - orders * fundamentals[..., None]) < tolerance) & (orders > 0)


def _fitted(lines: Floats, fundamental: float) -> float:
    orders = np.rint(lines / fundamental)
    return float(lines @ orders / (orders @ orders))


def _likeliest(lines: Floats, tolerance: float) -> float | None:
    tried = np.sort(np.concatenate([each / np.arange(1, each // _SLOWEST + 1) for each in lines]))[
        ::-1
    ]
    counts = _members(lines, tried, tolerance).sum(axis=1)
    # The line that proposed a fundamental is no evidence for it, and higher ones were also tried.
    chances = bdtrc(counts - 2, len(lines) - 1, np.minimum(2 * tolerance / tried, 1))
    chances *= np.arange(1, len(tried) + 1)
    return float(tried[chances.argmin()]) if chances.min() < _CHANCE else None


def _shaft_and_blades(
    lines: Floats, fundamental: float, tolerance: float
) -> tuple[float, int | None]:
    own = _members(lines, np.array(fundamental), tolerance)
    shafts, others = fundamental / _BLADES, lines[~own]
    extra = _members(others, shafts, tolerance).sum(axis=1)
    lower = bdtrc(extra - 1, len(others), np.minimum(2 * tolerance / shafts, 1))
    lower[(shafts < _SLOWEST) | (shafts > _FASTEST_SHAFT)] = 1
    if lower.min() * len(_BLADES) < 2 * _CHANCE:
        return float(shafts[lower.argmin()]), int(_BLADES[lower.argmin()])
    orders = np.rint(lines[own] / fundamental)
    higher = bdtrc((orders % _BLADES[:, None] == 0).sum(axis=1) - 1, len(orders), 1 / _BLADES)
    stands_out = fundamental <= _FASTEST_SHAFT and higher.min() < 2 * _CHANCE
    return fundamental, int(_BLADES[higher.argmin()]) if stands_out else None


def families(frequencies: Floats, seconds: float) -> list[Family]:
    """Of lines in order of strength, which were measured over so many seconds."""
    lines, tolerance, found = np.array(frequencies[:_MOST_LINES], float), 0.1 + 1.5 / seconds, []
    while len(lines) > 1 and (fundamental := _likeliest(lines, tolerance)):
        fundamental = _fitted(lines[_members(lines, np.array(fundamental), tolerance)], fundamental)
        fundamental, blades = _shaft_and_blades(lines, fundamental, tolerance)
        if (own := _members(lines, np.array(fundamental), tolerance)).sum() < 2:
            break
        members, lines = np.sort(lines[own]), lines[~own]
        fundamental = round(_fitted(members, fundamental), 3)
        found.append(
            Family(
                fundamental_hz=fundamental,
                harmonics=np.rint(members / fundamental).astype(int).tolist(),
                frequencies_hz=members.round(2).tolist(),
                shaft_rate_hz=blades and fundamental,
                blade_rate_hz=blades and round(blades * fundamental, 3),
                blades=blades,
            )
        )
    return found
