"""Solving a problem on a given grid, with either solver."""

import importlib
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from uwa_ray.pe.problem import Cost, Decibels, Grid, Pressure, Problem, Solver, to_decibels

_MODULES = {"fast": "uwa_ray.pe.fast.solver", "pyram": "uwa_ray.pe.pyram_solver"}


def load_solver(name: str) -> Solver:
    """Imported on demand: pyram compiles for seconds whenever it is imported."""
    solver: Solver = importlib.import_module(_MODULES[name]).SOLVER
    return solver


def _tones(problem: Problem, grid: Grid) -> list[tuple[Problem, Grid]]:
    if problem.tones == (1.0,):
        return [(problem, grid)]
    return [
        (replace(problem, frequency=problem.frequency * tone, tones=(1.0,)), grid.at_tone(tone))
        for tone in problem.tones
    ]


def solve(solver: Solver, problem: Problem, grid: Grid, keep: Pressure | None = None) -> Decibels:
    """TL by (range, depth), of the mean intensity over the problem's tones.

    The complex pressure of a single tone is also copied into `keep`, if that is given.
    """
    total: NDArray[np.float32] | None = None
    for tone in _tones(problem, grid):
        pressure = solver.pressure(*tone)
        if keep is not None:
            keep[:] = pressure
        squares = pressure.view(np.float32)
        squares *= squares
        intensity = squares[:, ::2] + squares[:, 1::2]
        total = intensity if total is None else total + intensity
    assert total is not None
    if len(problem.tones) > 1:
        total /= len(problem.tones)
    if not np.isfinite(total.max()):
        raise ArithmeticError(f"the march diverged at {problem.frequency:g} Hz, on {grid}")
    return to_decibels(total)


def estimate_cost(solver: Solver, problem: Problem, grid: Grid) -> Cost:
    seconds, memory = solver.cost(problem, grid)
    return Cost(seconds * len(problem.tones), memory * max(problem.tones))
