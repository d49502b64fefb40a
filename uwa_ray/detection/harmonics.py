"""Families of lines at multiples of one frequency, and their shaft and blade rates."""

from typing import Any

import numpy as np
from pydantic import BaseModel
from scipy.special import bdtrc

from uwa_ray.ocean.environment import Floats

_SLOWEST, _FASTEST_SHAFT, _BLADES = 2.5, 30.0, np.arange(2, 8)
_SURE = 0.7
_CHANCE, _MOST_LINES = 0.05, 24
"""A family is reported if lines at random would make so good a one less often than this."""


class Family(BaseModel):
    fundamental_hz: float
    harmonics: list[int]
    frequencies_hz: list[float]
    shaft_rate_hz: float | None = None
    """Given when the lines leave little doubt of it, and of the number of blades."""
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


def _shaft_and_blades(lines: Floats, tolerance: float) -> tuple[float, int] | None:
    """If one pair holds most of the posterior, against all others and against there being none.

    Each line is the machinery's and may lie anywhere, or is a harmonic of the shaft or the blades.
    """
    sd = tolerance / 3
    shafts = np.exp(np.arange(np.log(_SLOWEST), np.log(_FASTEST_SHAFT), sd / lines.max()))[:, None]
    orders = np.rint(lines / shafts)
    gaps = (lines - orders * shafts) / sd
    near = (np.abs(gaps) < 3).sum(axis=1) > 1
    on_shaft = np.exp(-0.5 * gaps[near] ** 2) * shafts[near] / (sd * np.sqrt(2 * np.pi))
    on_blades = (orders[near] % _BLADES[:, None, None] == 0) * _BLADES[:, None, None]
    odds = (0.4 + on_shaft * (0.2 + 0.4 * on_blades)).prod(axis=2) / len(_BLADES)
    total = odds.sum() + len(shafts)
    if not odds.size:
        return None
    blades, best = np.unravel_index(odds.argmax(), odds.shape)
    shaft = float(shafts[near][best, 0])
    same = np.abs(shafts[near, 0] / shaft - 1) < 0.005
    return (shaft, int(_BLADES[blades])) if odds[blades, same].sum() > _SURE * total else None


def families(frequencies: Floats, seconds: float) -> list[Family]:
    """Of lines in order of strength, which were measured over so many seconds."""
    lines, tolerance = np.array(frequencies[:_MOST_LINES], float), 0.1 + 1.5 / seconds
    found: list[Family] = []
    while len(lines) > 1 and (fundamental := _likeliest(lines, tolerance)):
        rates = None if found else _shaft_and_blades(lines, tolerance)
        fundamental, blades = rates or (fundamental, None)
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
