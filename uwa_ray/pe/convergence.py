"""Choosing a grid by measuring how far its field is from that of a finer one."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from uwa_ray.errors import InputError
from uwa_ray.ocean.environment import Floats
from uwa_ray.pe.problem import COARSEST_DZ, RANGE_REFINEMENT, Decibels, Grid, Problem, Solver
from uwa_ray.pe.solvers import estimate_cost, solve

LOUD, QUIET = 110.0, 200.0
"""The error is reported where TL is under the first (dB), and checked up to the second."""

MOST_SECONDS, MOST_MEMORY = 1800.0, 3e9
"""One solve that is estimated to need more than either is refused."""

_LONGEST_CHECK = 300.0  # estimated seconds of one solve, past which refinement stops
_FINEST_RANGE_LEVEL = 11
_OCTAVE_ALLOWANCE = 3.0  # an octave of range may have this many times the tolerance
_MARGIN = 0.9  # leaves room for realizations that are harder than the nominal ocean
_UNSEEN = 1.2  # the finer field shares about a sixth of the coarser one's error


@dataclass(frozen=True)
class Solution:
    """A field, its grid, and its error (dB) if that was measured."""

    tl: Decibels
    grid: Grid
    error: float = math.nan
    error_p95: float = math.nan
    shortfall: str = ""
    """Why the tolerance was not met, if it was not."""


def _scaled(solver: Solver, first: Grid, dz: float, dr: float) -> Grid:
    """The grid with these largest steps. The shorter steps follow them, within reason."""
    least_depth = solver.depth_refinement**solver.finest_depth_level
    depth_scale = min(max(dz / first.dz, least_depth), 1.1)
    range_scale = min(max(dr / first.dr, RANGE_REFINEMENT**_FINEST_RANGE_LEVEL), 2.0)
    return Grid(dz, dr, round(depth_scale, 9), round(range_scale, 9))


def _affordable(solver: Solver, problem: Problem, grid: Grid) -> Grid:
    seconds, memory = estimate_cost(solver, problem, grid)
    if seconds > MOST_SECONDS or memory > MOST_MEMORY:
        raise InputError(
            f"frequency: one solve at {problem.frequency:g} Hz to {problem.ranges[-1]:g} m, with "
            f"dz {grid.dz:.3g} m and dr {grid.dr:.3g} m, would take about {seconds / 60:.0f} "
            f"minutes and {memory / 1e9:.1f} GB. The limits are {MOST_SECONDS / 60:.0f} minutes "
            f"and {MOST_MEMORY / 1e9:g} GB: lower the frequency or the range, or lengthen the "
            "steps"
        )
    return grid


def pinned_grid(solver: Solver, problem: Problem, dz: float | None, dr: float | None) -> Grid:
    """The grid with the given largest steps (m), or with the solver's first guess at them.

    A grid that was picked comes back unchanged from its own steps.
    """
    if dz and dz > COARSEST_DZ * problem.wavelength * (1 + 1e-6):
        raise InputError(
            f"solver.dz: a grid of {dz:g} m cannot carry {problem.frequency:g} Hz, whose "
            f"wavelength is {problem.wavelength:.3g} m. Keep dz under half of that, or leave out "
            "dz and dr"
        )
    first = solver.first_grid(problem)
    return _affordable(solver, problem, _scaled(solver, first, dz or first.dz, dr or first.dr))


def _with_probes(problem: Problem) -> Problem:
    """More receivers among few, so that a chance agreement cannot pass for convergence."""
    ranges, depths = problem.ranges, problem.depths
    if len(ranges) < 50:
        ranges = np.union1d(ranges, np.linspace(ranges[-1] / 2, ranges[-1], 50))
    water = float(problem.environment.bathymetry.at(ranges).mean())
    if np.count_nonzero(depths < water) < 5 and water > 0:
        depths = np.union1d(
            depths, np.linspace(0.1, 0.9, 5) * min(water, 2 * depths[-1] + problem.wavelength)
        )
    return (
        problem
        if ranges is problem.ranges and depths is problem.depths
        else replace(problem, ranges=ranges, depths=depths)
    )


def _median(values: Floats | Decibels) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _loud_differences(tl: Decibels, finer: Decibels, least: float) -> Decibels:
    """|ΔTL| over the loud cells or, if there are under `least` of them, over the louder half."""
    loud = finer < LOUD
    if np.count_nonzero(loud) < min(least, len(finer) / 2):
        loud = finer <= min(_median(finer), QUIET)
    return _UNSEEN * np.abs(tl - finer)[loud] if loud.any() else np.zeros(1, np.float32)


class _Gauge:
    """Measures the difference between two fields of one problem."""

    def __init__(self, solver: Solver, asked: Problem, probed: Problem) -> None:
        heard = probed.within(solver.steepest_valid) & (probed.depths > 0)
        wet = heard & probed.in_water()
        wanted = np.isin(probed.ranges, asked.ranges)[:, None] & np.isin(
            probed.depths, asked.depths
        )
        # Receivers that are all under the seabed are still what was asked for.
        self.reported = next((m for m in (wet & wanted, heard & wanted, wet) if m.any()), wanted)
        if np.count_nonzero(self.reported) < 50:
            self.reported = self.reported | wet
        gentle = wet & probed.within(60.0)
        octaves = np.floor(np.log2(probed.ranges / probed.ranges[0]) + 1e-9)
        firsts = np.unique(octaves, return_index=True)[1]
        spans = [slice(a, b) for a, b in zip(firsts, [*firsts[1:], None], strict=True)]
        groups = [
            (slice(None), wet, 1.0),
            *((rows, gentle[rows], _OCTAVE_ALLOWANCE) for rows in spans),
        ]
        self.groups = [group for group in groups if np.count_nonzero(group[1]) >= 5]

    def differences(self, tl: Decibels, finer: Decibels) -> Decibels:
        return _loud_differences(tl[self.reported], finer[self.reported], least=3)

    def worst(self, tl: Decibels, finer: Decibels) -> float:
        """The greatest of the median errors that must each be within the tolerance."""
        errors = [_median(self.differences(tl, finer))]
        for rows, cells, allowance in self.groups:
            errors.append(
                _median(_loud_differences(tl[rows][cells], finer[rows][cells], math.inf))
                / allowance
            )
        return max(errors)


def _levels(error: float, target: float) -> int:
    """How many halvings bring `error` to `target`; at most three, since it is only a forecast."""
    return min(max(math.ceil(math.log2(max(error / target, 1e-9))), 0), 3)


def solve_to_tolerance(solver: Solver, problem: Problem, tolerance: float) -> Solution:
    """The coarsest field found whose median error is within `tolerance` (dB).

    A grid is compared with one two levels finer in both depth and range. If it fails, a third
    solve tells which of its steps is to blame.
    """
    probed, first = _with_probes(problem), pinned_grid(solver, problem, None, None)
    if not problem.within(solver.steepest_valid).any():
        steep = (
            f"Every receiver is over {solver.steepest_valid:g}° from the horizontal, too steep to "
            "solve"
        )
        return Solution(solve(solver, problem, first), first, shortfall=steep)
    gauge, target = _Gauge(solver, problem, probed), _MARGIN * tolerance

    def grid(z: int, r: int) -> Grid:
        dz, dr = first.dz * solver.depth_refinement**z, first.dr * RANGE_REFINEMENT**r
        return _scaled(solver, first, dz, dr)

    @cache
    def field(z: int, r: int) -> Decibels:
        return solve(solver, probed, grid(z, r))

    z, r, shortfall = 0, 0, ""
    while (worst := gauge.worst(field(z, r), field(z + 2, r + 2))) > target:
        from_dz = gauge.worst(field(z, r), field(z + 2, r))
        from_dr = gauge.worst(field(z + 2, r), field(z + 2, r + 2))
        more_z, more_r = _levels(from_dz, 0.7 * target), _levels(from_dr, 0.7 * target)
        if more_z == more_r == 0:
            more_z, more_r = (1, 0) if from_dz > from_dr else (0, 1)
        finer = (
            min(z + more_z, solver.finest_depth_level - 2),
            min(r + more_r, _FINEST_RANGE_LEVEL - 2),
        )
        cost = estimate_cost(solver, probed, grid(finer[0] + 2, finer[1] + 2))
        too_costly = cost.seconds > _LONGEST_CHECK or cost.memory > MOST_MEMORY
        if finer == (z, r) or too_costly:
            if worst > tolerance:
                cause = (
                    "a finer grid would take too long to check"
                    if too_costly
                    else "this is the finest grid"
                )
                shortfall = (
                    f"At {problem.frequency:g} Hz the tolerance of {tolerance:g} dB was not met: "
                    f"the {'depth' if from_dz > from_dr else 'range'} step leaves an error of "
                    f"{worst:.2g} dB, and {cause}"
                )
            break
        z, r = finer
    differences = gauge.differences(field(z, r), field(z + 2, r + 2))
    tl = field(z, r) if probed is problem else solve(solver, problem, grid(z, r))
    return Solution(
        tl, grid(z, r), _median(differences), float(np.percentile(differences, 95)), shortfall
    )
