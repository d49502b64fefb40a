"""A vessel's noise: lines of its shaft, blades and machinery, and modulated broadband."""

from typing import NamedTuple

import numpy as np

from uwa_ray.ocean.environment import Floats
from uwa_ray.signals.beamforming import Phasors, phasors
from uwa_ray.signals.recording import Samples

MOST_LINES, LINE_BAND = 12, (40.0, 700.0)
MOST_UNSTEADY = 0.012
"""The share of its frequency by which a line of a `varied` scene may wander."""
_LINE_SHARE, _SPREAD_DB, _WANDER, _APART = 0.6, 10.0, 0.1, 3.0


class Vessel(NamedTuple):
    """Of unit power."""

    shaft_rate: float
    blades: int
    frequencies: Floats
    powers: Floats
    wander: Floats
    """How far each line strays from its frequency (Hz)."""
    corner: float
    """Above this (Hz), the broadband falls by 6 dB an octave."""
    modulation: float
    """Of the broadband, at the blade rate."""
    pace: float = 1.0
    """How much faster than in the benchmark its lines swing."""


def draw_vessel(seed: int, number: int) -> Vessel:
    random = np.random.default_rng([seed, 1, number])
    shaft, blades, count = (
        random.uniform(3, 12),
        int(random.integers(3, 8)),
        random.integers(6, MOST_LINES + 1),
    )
    lowest, offered = LINE_BAND[0] / shaft, []
    offered += list(blades * shaft * (np.ceil(lowest / blades) + np.arange(count // 3)))
    offered += list(
        shaft * random.integers(int(np.ceil(lowest)), int(300 / shaft), int(count) // 4)
    )
    offered += list(random.uniform(*LINE_BAND, 10 * MOST_LINES))
    lines: list[float] = []
    for each in offered:
        if len(lines) < count and all(abs(each - other) > _APART for other in lines):
            lines.append(each)
    powers = 10 ** (random.uniform(0, _SPREAD_DB, count) / 10)
    return Vessel(
        shaft,
        blades,
        np.sort(lines),
        _LINE_SHARE * powers / powers.sum(),
        random.uniform(0, _WANDER, count),
        random.uniform(80, 300),
        random.uniform(0.1, 0.6),
    )


def restless(vessel: Vessel, random: np.random.Generator) -> Vessel:
    """As real ones may be: with fewer lines, which differ more and wander with the engine."""
    kept = np.sort(random.permutation(len(vessel.powers))[: random.integers(2, MOST_LINES + 1)])
    powers = vessel.powers[kept] * 10 ** random.uniform(-1, 0, len(kept))
    unsteady = MOST_UNSTEADY * 10 ** random.uniform(-1.5, 0) * (random.random() < 0.7)
    return vessel._replace(
        frequencies=vessel.frequencies[kept],
        powers=powers / powers.sum() * random.uniform(0.2, 0.8),
        wander=vessel.wander[kept]
        + vessel.frequencies[kept] * unsteady * random.uniform(0.5, 1, len(kept)),
        pace=10 ** random.uniform(0, 1),
    )


def broadband(vessel: Vessel, frequencies: Floats) -> Floats:
    """Its power in each of some evenly spaced bands."""
    shape = ((frequencies > 30) & (frequencies < 830)) / (1 + (frequencies / vessel.corner) ** 2)
    return shape * (1 - vessel.powers.sum()) / shape.sum()


def line_waves(vessel: Vessel, times: Floats, random: np.random.Generator) -> Phasors:
    """By (line, time), of unit size. Each frequency swings slowly, over 15 to 60 s."""
    periods, turn, start = random.uniform([15, 0, 0], [60, 1, 1], (len(vessel.powers), 3)).T[
        ..., None
    ]
    periods = periods / vessel.pace
    swing = np.sin((2 * np.pi * (times / periods + turn)).astype(np.float32))
    strayed = (vessel.wander[:, None] * periods / (2 * np.pi)).astype(np.float32) * swing
    return phasors(vessel.frequencies[:, None] * times + start + strayed)


def cavitation(vessel: Vessel, times: Floats, random: np.random.Generator) -> Samples:
    """White noise of unit power, which swells with each blade and each turn of the shaft."""
    turns = (2 * np.pi * vessel.shaft_rate * times).astype(np.float32)
    swell = 1 + np.float32(vessel.modulation) * (
        np.cos(vessel.blades * turns) + 0.4 * np.cos(turns)
    )
    return random.standard_normal(len(times), np.float32) * swell / np.sqrt(np.mean(swell**2))
