"""What Ray's workers do. Each task writes its own chunks, and returns next to nothing."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from uwa_ray.errors import RunError
from uwa_ray.montecarlo.layout import place
from uwa_ray.montecarlo.nominal import nominal
from uwa_ray.montecarlo.run_store import MISSING, TALLIES, RunStore
from uwa_ray.montecarlo.tally import Packed, Tally, pack
from uwa_ray.ocean.uncertainty import Draw
from uwa_ray.pe.solvers import solve
from uwa_ray.scenario.study import Case

_GROUP = 1000
"""How many realizations of a block are read and counted at once."""


class Batch(NamedTuple):
    """Realizations first..stop-1 of a case."""

    case: Case
    first: int
    stop: int


class Block(NamedTuple):
    """One of a case's blocks of ranges, over realizations 0..stop-1."""

    case: Case
    number: int
    stop: int
    final: bool


def solve_nominal(store: RunStore, case: Case | None) -> tuple[str, float]:
    """Choose a case's grid. Returns why it missed the tolerance, if it did, and its seconds.

    Every worker loads the solver first, even one with no case, so that it is ready for a batch.
    """
    study = store.study
    problem = study.problem(Case(0, 0))
    problem = replace(problem, ranges=np.array([problem.wavelength]), tones=(1.0,))
    solve(study.solver, problem, study.solver.first_grid(problem))
    if case is None:
        return "", 0.0
    start = time.perf_counter()
    values, shortfall = nominal(study, case)
    seconds = time.perf_counter() - start
    for name, value in values.items():
        store.array("tl_nominal" if name == "tl" else name)[place(study, case)] = value
    return shortfall, seconds


def _write_draws(store: RunStore, batch: Batch, draws: list[Draw]) -> None:
    rows, study = slice(batch.first, batch.stop), store.study
    if batch.case.frequency == 0:
        depths = [draw.environment.bathymetry.at(study.ranges) for draw in draws]
        store.array("drawn_water_depth")[(rows, *place(study, batch.case)[:-1])] = np.array(depths)
    if batch.case == (0, 0):
        tops = [draw.environment.seabed.sections[0] for draw in draws]
        for name in ("speed", "density", "attenuation"):
            store.array(f"seabed_{name}")[rows] = np.array([getattr(top, name)[0] for top in tops])
        if store.uncertainty.sound_speed:
            store.array("sound_speed_coefficient")[rows] = np.array(
                [draw.coefficients for draw in draws]
            )


def solve_batch(store: RunStore, batch: Batch) -> float:
    """Draw and solve some realizations on the nominal grid. Returns the seconds in the solver."""
    study, case, where = store.study, batch.case, place(store.study, batch.case)
    dz, dr = (float(np.asarray(store.array(name)[where])) for name in ("dz", "dr"))
    grid, ocean = study.grid(study.problem(case), dz, dr), study.environments[case.transect]
    shape = (batch.stop - batch.first, len(study.ranges), len(study.depths))
    packed, pressure = (
        np.empty(shape, np.uint16),
        np.empty(shape, np.complex64) if study.complex_pressure else None,
    )
    draws, seconds = [], 0.0
    for row, realization in enumerate(range(batch.first, batch.stop)):
        draws.append(
            draw := store.uncertainty.draw(ocean, study.source_depth, study.seed, realization)
        )
        problem, start = study.problem(case, draw.environment), time.perf_counter()
        try:
            tl = solve(study.solver, problem, grid, None if pressure is None else pressure[row])
        except (ArithmeticError, ValueError) as error:
            top = draw.environment.seabed.sections[0]
            raise RunError(
                f"realization {realization} of seed {study.seed} failed: {error}. Its seabed has "
                f"{top.speed[0]:.1f} m/s, {top.density[0]:.2f} g/cm³ and {top.attenuation[0]:.2f} "
                "dB per wavelength, and its sound-speed coefficients are "
                f"{draw.coefficients.round(2).tolist()}"
            ) from error
        seconds += time.perf_counter() - start
        pack(tl, packed[row])
    rows = (slice(batch.first, batch.stop), *where)
    store.fields[rows] = packed
    if pressure is not None:
        store.array("pressure")[rows] = pressure
    _write_draws(store, batch, draws)
    store.array("completed")[rows] = True
    return seconds


def _read(store: RunStore, block: Block, start: int, stop: int, damaged: list[int]) -> list[Packed]:
    """TL by (realization, cell). The first realization of an unreadable batch goes to `damaged`."""
    where, size = (
        (*place(store.study, block.case), store.blocks[block.number]),
        store.chunking.batch,
    )
    with suppress(RuntimeError, ValueError):  # the checksum
        if (tl := np.asarray(store.fields[(slice(start, stop), *where)])).max() < MISSING:
            return [tl.reshape(len(tl), -1)]
    firsts = range(start - start % size, stop, size)
    if len(firsts) == 1:
        damaged.append(firsts[0])
        return []
    return [
        tl
        for first in firsts
        for tl in _read(store, block, max(first, start), min(first + size, stop), damaged)
    ]


def _groups(store: RunStore, block: Block, start: int, damaged: list[int]) -> Iterator[Packed]:
    for first in range(start, block.stop, _GROUP):
        yield from _read(store, block, first, min(first + _GROUP, block.stop), damaged)


def count_block(store: RunStore, block: Block) -> list[int]:
    """Count a block's realizations, and write its statistics if they are the last.

    Returns the first realization of each batch that turned out to be damaged, if any did.
    """
    rows, spooled = store.blocks[block.number], store.chunking.statistics_only
    shape = (rows.stop - rows.start, len(store.study.depths))
    cells, slot = shape[0] * shape[1], (*block.case, block.number)
    tally = (
        Tally.from_words(np.asarray(store.array(TALLIES)[slot]), cells)
        if spooled
        else Tally.empty(cells)
    )
    damaged: list[int] = []
    for group in _groups(store, block, tally.realizations, damaged):
        tally.add(group)
    if damaged:
        return damaged
    if spooled:
        store.array(TALLIES)[(*slot, slice(Tally.words(cells)))] = tally.as_words()
    if block.final:
        where = (*place(store.study, block.case), rows)
        again = (
            None
            if spooled
            else group
            if len(group) == block.stop
            else _groups(store, block, 0, damaged)
        )
        for name, values in tally.statistics(again).items():
            if name.startswith("tl_quantile"):
                store.array(name)[(slice(None), *where)] = values.reshape(-1, *shape)
            else:
                store.array(name)[where] = values.reshape(*shape, *values.shape[1:])
    return damaged
