"""The equations for log10 of the source intensity: the physics, and the paper's regressions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from uwa_ray.ocean.absorption import francois_garrison
from uwa_ray.ocean.environment import Floats, Seawater
from uwa_ray.source_strength.readings import Readings

INTERCEPT = "C7"
RELAXATIONS = {"C4": "c4", "C5": "c5", "C6": "c6"}
"""Each relaxation's strength, and its frequency (kHz)."""
MEANINGS = {
    "loss_db": "the same loss for every pair",
    "spreading": "intensity falls as distance to this power",
    "radius": "of the piston (m)",
    "C1": "log I",
    "C2": "log R",
    "C3": "f² (R - 1)",
    "C7": "constant",
    "C8": "I",
    "C9": "f",
    "C10": "f (R - 1)",
    **dict.fromkeys(RELAXATIONS, "a relaxation's strength"),
    **dict.fromkeys(RELAXATIONS.values(), "a relaxation's frequency (kHz)"),
}


def sound_speed(water: Seawater) -> Floats:
    """At the surface, in m/s, by TEOS-10."""
    import gsw

    salinity = gsw.SR_from_SP(water.salinity)
    return gsw.sound_speed_t_exact(salinity, water.temperature, 0)


def absorption_db(readings: Readings) -> Floats:
    """Between the two distances, near the surface."""
    return francois_garrison(readings.frequency, 0.0, readings.water) * readings.path / 1000


def spreading_db(readings: Readings) -> Floats:
    return 20 * np.log10(readings.distance / readings.reference_distance)


def _near_field_db(readings: Readings, radius: float) -> Floats:
    """What a baffled piston's axis adds to the loss of spherical spreading. It is negative.

    The pressure there goes as sin(k (√(r² + a²) - r) / 2), which tends to k a² / 4r.
    """
    half_wavenumber = np.pi * readings.frequency / sound_speed(readings.water)
    near, far = (
        r * np.sin(half_wavenumber * radius**2 / (np.hypot(r, radius) + r))
        for r in (readings.reference_distance, readings.distance)
    )
    return 20 * np.log10(np.abs(near / far))


def _relaxation(kilohertz: Floats, own: float) -> Floats:
    return kilohertz**2 * own / (kilohertz**2 + own**2)


def feature(term: str, readings: Readings, shapes: Mapping[str, float]) -> Floats:
    """What the coefficient `term` multiplies. The paper's f is in kHz, and R - 1 in cm of path."""
    f, path = readings.frequency / 1000, 100 * readings.path
    if term in RELAXATIONS:
        return _relaxation(f, shapes[RELAXATIONS[term]]) * path
    features: dict[str, Callable[[], Floats]] = {
        "loss_db": lambda: np.full_like(f, 0.1),
        "spreading": lambda: spreading_db(readings) / 20,
        "C1": lambda: np.log10(readings.intensity),
        "C2": lambda: np.log10(1 + path),
        "C3": lambda: f**2 * path,
        "C7": lambda: np.ones_like(f),
        "C8": lambda: readings.intensity,
        "C9": lambda: f,
        "C10": lambda: f * path,
    }
    return features[term]()


@dataclass(frozen=True)
class Form:
    terms: tuple[str, ...]
    """The coefficients in which it is linear."""
    shapes: tuple[str, ...] = ()
    """The others, which are positive."""
    loss_db: Callable[[Readings, Mapping[str, float]], Floats | float] | None = None
    """The loss that no term multiplies. The paper's forms have none, and z-score their features."""

    @property
    def standardized(self) -> list[str]:
        return [] if self.loss_db else [term for term in self.terms if term != INTERCEPT]

    def offset(self, readings: Readings, shapes: Mapping[str, float]) -> Floats:
        if not self.loss_db:
            return np.zeros_like(readings.intensity)
        return np.log10(readings.intensity) + self.loss_db(readings, shapes) / 10


def _case(*extra: str) -> Form:
    return Form(("C1", "C2", "C3", *RELAXATIONS, "C7", *extra), tuple(RELAXATIONS.values()))


FORMS = {
    "constant": Form(("loss_db",), loss_db=lambda *_: 0.0),
    "physical": Form((), loss_db=lambda at, _: spreading_db(at) + absorption_db(at)),
    "piston": Form(
        ("spreading",),
        ("radius",),
        lambda at, shapes: absorption_db(at) + _near_field_db(at, shapes["radius"]),
    ),
    "case_0": _case(),
    "case_1": _case("C8"),
    "case_2": _case("C9"),
    "case_3": _case("C8", "C9"),
    "case_4": _case("C8", "C9", "C10"),
    "equation_14": Form(("C1", "C2", "C3", "C7", "C8", "C9", "C10")),
}
