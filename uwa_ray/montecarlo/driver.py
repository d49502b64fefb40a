"""The main job: a scenario to realizations and their statistics, on Ray."""

import logging
import os
import time
from collections.abc import Callable, Iterator

import numpy as np
import xarray as xr

from uwa_ray import cluster
from uwa_ray.errors import InputError, RunError, blaming
from uwa_ray.montecarlo import layout
from uwa_ray.montecarlo.placing import local_path
from uwa_ray.montecarlo.progress import progress_bar
from uwa_ray.montecarlo.reading import open_store
from uwa_ray.montecarlo.run_store import Chunking, RunStore, claim
from uwa_ray.montecarlo.tasks import Batch, Block, count_block, solve_batch, solve_nominal
from uwa_ray.scenario.loading import ScenarioLike, load_scenario
from uwa_ray.scenario.study import resolve, resolve_uncertainty

log = logging.getLogger(__name__)


def _choose_grids(store: RunStore) -> float:
    """Solve the nominal cases that are not solved. Returns the seconds in the solver."""
    study, chosen = store.study, np.isfinite(store.array("dz")[...])
    cases = [case for case in study.cases if not chosen[layout.place(study, case)]]
    idle = [None] * (cluster.cores() - len(cases)) if cases else []
    seconds = 0.0
    for _, (shortfall, spent) in cluster.spread(solve_nominal, store, [*cases, *idle]):
        seconds += spent
        if shortfall:
            log.warning(shortfall)
            notes = {*store.attributes["notes"].splitlines(), shortfall}
            store.record(notes="\n".join(sorted(notes)))
    errors = np.asarray(store.array("grid_error_db")[...])
    if np.isfinite(errors).all():
        log.info(
            "The grid's median error is %s%.2f dB", "at most " * (errors.size > 1), errors.max()
        )
    return seconds


def _missing(store: RunStore, start: int, stop: int) -> Iterator[Batch]:
    """The batches that are not solved."""
    size = store.chunking.batch
    completed = store.array("completed")[start:stop]
    for first in range(start, stop, size):
        for case in store.study.cases:
            if not completed[
                (slice(first - start, first - start + size), *layout.place(store.study, case))
            ].all():
                yield Batch(case, first, min(first + size, stop))


def _run_round(
    store: RunStore, start: int, stop: int, final: bool, advance: Callable[[int], None]
) -> float:
    """Solve and count realizations start..stop-1. Returns the seconds in the solver."""
    seconds = 0.0
    blocks = [
        Block(case, i, stop, final) for case in store.study.cases for i in range(len(store.blocks))
    ]
    for _ in range(3):
        for batch, spent in cluster.spread(solve_batch, store, _missing(store, start, stop)):
            seconds += spent
            advance(batch.stop - batch.first)
        damaged = {
            block: firsts for block, firsts in cluster.spread(count_block, store, blocks) if firsts
        }
        if not damaged:
            return seconds
        blocks, completed = list(damaged), store.array("completed")
        for case, first in {
            (block.case, first) for block, firsts in damaged.items() for first in firsts
        }:
            log.warning("The batch from realization %d is damaged, and is solved again", first)
            completed[
                (slice(first, first + store.chunking.batch), *layout.place(store.study, case))
            ] = False
    raise RunError(f"chunks of {store.path} keep turning out damaged. Check its disk")


def _run(store: RunStore, realizations: int, shown: bool) -> None:
    began, solves = time.perf_counter(), realizations * len(store.study.cases)
    seconds = _choose_grids(store)
    counted = store.attributes["counted"]
    resumed, size = counted - counted % store.chunking.batch, store.round_size(realizations)
    # A store whose last round was counted still needs that round's statistics written.
    starts = range(
        min(resumed, (realizations - 1) // store.chunking.batch * store.chunking.batch),
        realizations,
        size,
    )
    left = sum(batch.stop - batch.first for batch in _missing(store, starts[0], realizations))
    if left < solves:
        log.info("Resuming: %d of %d solves are already in the store", solves - left, solves)
    with progress_bar("Solves", solves, solves - left, shown) as advance:
        for start in starts:
            stop = min(start + size, realizations)
            seconds += _run_round(store, start, stop, stop == realizations, advance)
            if store.chunking.statistics_only:
                store.empty_spool(start, stop)
                store.record(counted=stop)
    store.record(complete=True)
    log.info(
        "Finished in %.1f s, with %.1f core-seconds in the solver",
        time.perf_counter() - began,
        seconds,
    )


def simulate(
    scenario: ScenarioLike,
    store: str | os.PathLike[str],
    *,
    realizations: int | None = None,
    statistics_only: bool = False,
    address: str | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Solve a scenario's realizations into a Zarr store, and return a dataset over that.

    The same call finishes an unfinished store, and a larger `realizations` extends a finished one.
    With `statistics_only`, the realizations' fields are counted and not kept. `address` is that of
    a Ray cluster; see `connect`.
    """
    scenario, path = load_scenario(scenario), local_path(store)
    count = scenario.realizations if realizations is None else realizations
    with blaming(scenario.origin):
        if count < 1:
            raise InputError(f"realizations: expected 1 or more, not {count}")
        if statistics_only and scenario.complex_pressure:
            raise InputError("complex_pressure: a run that keeps only statistics keeps no pressure")
        study = resolve(scenario)
        uncertainty = resolve_uncertainty(scenario, study)
        chunking = Chunking.suiting(study, max(study.estimate_seconds()), statistics_only)
    if not any(vars(uncertainty).values()):
        log.warning(
            "Nothing in the scenario is uncertain, so every realization is the nominal field"
        )
    with claim(path, study, uncertainty, chunking, count) as run:
        if (held := run.attributes["realizations"]) > count:
            log.warning(
                "The store already has %d realizations, more than the %d asked for. It keeps "
                "them all",
                held,
                count,
            )
        if run.is_whole(count):
            run.record()
            log.info("The store is already finished")
        else:
            with cluster.connect(address):
                run.begin(max(count, held))
                _run(run, max(count, held), progress)
    return open_store(path)
