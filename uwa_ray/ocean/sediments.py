"""Seabeds by name."""

from typing import NamedTuple


class Material(NamedTuple):
    """m/s, g/cm³ and dB per wavelength."""

    speed: float
    density: float
    attenuation: float


MATERIALS = {
    "clay": Material(1500.0, 1.5, 0.2),
    "silt": Material(1575.0, 1.7, 1.0),
    "sand": Material(1650.0, 1.9, 0.8),
    "gravel": Material(1800.0, 2.0, 0.6),
    "moraine": Material(1950.0, 2.1, 0.4),
    "chalk": Material(2400.0, 2.2, 0.2),
    "limestone": Material(3000.0, 2.4, 0.1),
    "basalt": Material(5250.0, 2.7, 0.1),
}
"""Jensen, Kuperman, Porter and Schmidt, Computational Ocean Acoustics, 2nd ed., table 1.3.

These are the compressional values. The solver has no shear, so the three rocks reflect too well.
"""
