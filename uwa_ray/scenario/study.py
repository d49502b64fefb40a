"""A scenario with its files read: everything that a solve needs, and nothing on disk."""

import logging
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from uwa_ray.errors import InputError, blaming
from uwa_ray.ocean.environment import Environment, Floats
from uwa_ray.ocean.transect import Transect
from uwa_ray.ocean.uncertainty import DepthError, SeabedError, SpeedModes, Uncertainty
from uwa_ray.pe.convergence import Solution, pinned_grid, solve_to_tolerance
from uwa_ray.pe.deck import Deck, read_deck
from uwa_ray.pe.problem import Grid, Problem, Solver
from uwa_ray.pe.solvers import estimate_cost, load_solver, solve
from uwa_ray.scenario.environments import (
    Transects,
    resolve_bathymetry,
    resolve_seabed,
    resolve_water,
    with_absorption,
)
from uwa_ray.scenario.identity import describe
from uwa_ray.scenario.model import BandSpec, Scenario, SolverSpec, SpeedUncertainty

log = logging.getLogger(__name__)

MOST_CELLS = 50_000_000
"""Ranges times depths."""


class Case(NamedTuple):
    """One transect at one frequency, by their indices."""

    transect: int
    frequency: int


@dataclass(frozen=True)
class Study:
    """Lengths are in metres. There is one environment per transect."""

    environments: list[Environment]
    transects: Transects
    bearings: list[float] | None
    """Of a fan."""
    frequencies: list[float]
    tones: tuple[float, ...]
    source_depth: float
    ranges: Floats
    depths: Floats
    solver_spec: SolverSpec
    complex_pressure: bool
    seed: int
    attributes: dict[str, str]
    notes: list[str]
    line: tuple[Floats, float] | None
    """The ranges and the depth of a deck's `tl.line`."""

    @property
    def solver(self) -> Solver:
        return load_solver(self.solver_spec.name)

    @property
    def cases(self) -> list[Case]:
        return [
            Case(*indices) for indices in np.ndindex(len(self.transects), len(self.frequencies))
        ]

    def problem(self, case: Case, drawn: Environment | None = None) -> Problem:
        """A case in its nominal ocean, or in a `drawn` one."""
        environment = (drawn or self.environments[case.transect]).until(self.ranges[-1])
        return Problem(
            environment,
            self.frequencies[case.frequency],
            self.source_depth,
            self.ranges,
            self.depths,
            self.tones,
        )

    def grid(self, problem: Problem, dz: float | None = None, dr: float | None = None) -> Grid:
        """The grid of these steps, or of the pinned ones, or where the search for one starts."""
        return pinned_grid(
            self.solver, problem, dz or self.solver_spec.dz, dr or self.solver_spec.dr
        )

    def estimate_seconds(self) -> list[float]:
        """Of one solve of each case. Refuses a grid or a size that cannot work."""
        return [
            estimate_cost(self.solver, each, self.grid(each)).seconds
            for each in map(self.problem, self.cases)
        ]

    def solve(self, problem: Problem) -> Solution:
        if not self.solver_spec.pinned:
            return solve_to_tolerance(self.solver, problem, self.solver_spec.tolerance_db)
        grid = self.grid(problem)
        return Solution(solve(self.solver, problem, grid), grid)


def _axis(
    name: str, listed: list[float] | None, step: float | None, most: float, count: int
) -> Floats:
    if listed:
        return np.unique(listed)
    step = step or most / count
    if not 1 <= most / step * (1 + 1e-9) <= MOST_CELLS:
        raise InputError(
            f"a {name}_step of {step:g} m "
            f"{'is more than' if step > most else 'makes too many receivers within'} the "
            f"max_{name} of {most:g} m"
        )
    return step * np.arange(1, math.floor(most / step * (1 + 1e-9)) + 1)


def _transects(scenario: Scenario) -> tuple[Transects, float | None]:
    """The transects, and the range of their end if they have one."""
    if (spec := scenario.transect) is None:
        return [None], None
    start = spec.start.lat, (spec.start.lon + 180) % 360 - 180
    if spec.end:
        transect, length = Transect.between(start, (spec.end.lat, spec.end.lon))
        if length < 1:
            raise InputError("transect: its start and its end are the same place")
        return [transect], length
    return [Transect(*start, bearing) for bearing in spec.bearings or [spec.bearing or 0.0]], None


def receiver_ranges(scenario: Scenario, deck: Deck | None, length: float | None) -> Floats:
    spec = scenario.receivers
    if deck and not spec.given("ranges", "max_range", "range_step"):
        return deck.ranges
    most = spec.max_range or length or (deck and deck.line_ranges[-1])
    if not most and not spec.ranges:
        raise InputError("give `max_range` or `ranges`")
    return _axis("range", spec.ranges, spec.range_step, float(most or 0), 500)


def _depths(scenario: Scenario, deck: Deck | None, deepest: float) -> Floats:
    spec = scenario.receivers
    if deck and not spec.given("depths", "max_depth", "depth_step"):
        return deck.depths
    whole = math.ceil(deepest / spec.depth_step) * spec.depth_step if spec.depth_step else deepest
    return _axis("depth", spec.depths, spec.depth_step, spec.max_depth or whole, 100)


def _environments(
    scenario: Scenario, deck: Deck | None, transects: Transects, last: float
) -> tuple[list[Environment], list[str]]:
    notes: list[str] = []
    with blaming("bathymetry"):
        if scenario.bathymetry:
            seabeds = resolve_bathymetry(scenario.bathymetry, transects, last)
        elif deck:
            seabeds = [deck.environment.bathymetry.until(last)] * len(transects)
    _refuse_dry_source(
        scenario.source_depth or (deck.source_depth if deck else 0.0), float(seabeds[0].depth[0])
    )
    with blaming("sound_speed"):
        if scenario.sound_speed:
            waters, notes = resolve_water(scenario.sound_speed, transects, seabeds)
        elif deck:
            waters = [deck.environment.water] * len(transects)
    if scenario.seabed:
        seabed = resolve_seabed(scenario.seabed)
    elif deck:
        seabed = deck.environment.seabed
    return [
        Environment(each, with_absorption(water, scenario.absorption), seabed)
        for each, water in zip(seabeds, waters, strict=True)
    ], notes


def _refuse_dry_source(source_depth: float, water_depth: float) -> None:
    if water_depth <= 0:
        raise InputError(
            "source_depth: the source is on land: the bathymetry puts the ground there "
            f"{abs(water_depth):.0f} m above the sea. Check the transect's start, and the "
            "bathymetry's sign (`positive`)"
        )
    if source_depth > water_depth:
        raise InputError(
            f"source_depth: the source at {source_depth:g} m is under the seabed, since the water "
            f"there is {water_depth:.6g} m deep"
        )


def _tones(band: BandSpec | None) -> tuple[float, ...]:
    """The middles of equal parts of the band, as multiples of its geometric centre."""
    if band is None:
        return (1.0,)
    edges = np.linspace(2 ** (-band.octaves / 2), 2 ** (band.octaves / 2), band.tones + 1)
    return tuple(((edges[1:] + edges[:-1]) / 2).tolist())


def resolve(scenario: Scenario, warn: bool = True) -> Study:
    """Read a scenario's files, and refuse what cannot be solved."""
    deck = read_deck(scenario.deck.file, scenario.deck.variant) if scenario.deck else None
    transects, length = _transects(scenario)
    with blaming("receivers"):
        ranges = receiver_ranges(scenario, deck, length)
    line = (deck.line_ranges, deck.line_depth) if deck and scenario.on_deck_points else None
    environments, notes = _environments(
        scenario, deck, transects, float((line[0] if line else ranges)[-1])
    )
    with blaming("receivers"):
        depths = _depths(
            scenario, deck, max(float(each.bathymetry.depth.max()) for each in environments)
        )
        if len(ranges) * len(depths) > MOST_CELLS:
            raise InputError(
                f"{len(ranges)} ranges by {len(depths)} depths is over the limit of "
                f"{MOST_CELLS // 10**6} million cells. Lengthen the steps"
            )
    for note in notes if warn else []:
        log.warning(note)
    return Study(
        environments,
        transects,
        scenario.transect.bearings if scenario.transect else None,
        scenario.frequency or ([deck.frequency] if deck else []),
        _tones(scenario.band),
        scenario.source_depth or (deck.source_depth if deck else 0.0),
        ranges,
        depths,
        scenario.solver,
        scenario.complex_pressure,
        scenario.seed,
        describe(scenario, environments),
        notes,
        line,
    )


def _speed_modes(spec: SpeedUncertainty, study: Study) -> SpeedModes | None:
    if spec.profiles:
        from uwa_ray.ocean.readers.water import WaterFiles  # imports gsw, pyproj and netCDF

        first = study.transects[0]
        files = WaterFiles.read(spec.profiles, dict(spec.names.items()), first)
        return SpeedModes.observed(*files.ensemble(), spec.explained_variance)
    if not spec.sd or not spec.correlation_length:
        return None
    deepest = max(float(each.bathymetry.depth.max()) for each in study.environments)
    return SpeedModes.correlated(spec.sd, spec.correlation_length, deepest, spec.explained_variance)


def resolve_uncertainty(scenario: Scenario, study: Study) -> Uncertainty:
    spec, found = scenario.uncertainty, Uncertainty()
    if spec.sound_speed:
        with blaming("uncertainty.sound_speed"):
            found = replace(found, sound_speed=_speed_modes(spec.sound_speed, study))
    if spec.bathymetry and spec.bathymetry.sd:
        error = DepthError(spec.bathymetry.sd, spec.bathymetry.correlation_length)
        with blaming("uncertainty.bathymetry"):
            error.spacing(float(study.ranges[-1]))
        found = replace(found, bathymetry=error)
    if spec.seabed and any(
        sds := (spec.seabed.speed_sd, spec.seabed.density_sd, spec.seabed.attenuation_sd)
    ):
        if sds[2] and not any(
            each.attenuation.any() for each in study.environments[0].seabed.sections
        ):
            raise InputError(
                "uncertainty.seabed.attenuation_sd: a log-normal attenuation needs a mean above "
                "zero"
            )
        found = replace(found, seabed=SeabedError(*sds))
    return found
