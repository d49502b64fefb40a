"""The store of a Monte Carlo run: making it, extending it, and knowing what it still lacks.

Every chunk has one writer and appears atomically. A batch counts once its part of `completed` is
written, which comes after all its other chunks.
"""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import filelock
import numcodecs
import numpy as np
import zarr

from uwa_ray.errors import InputError
from uwa_ray.montecarlo import layout
from uwa_ray.montecarlo.placing import free_bytes, is_free, read_attributes, staged
from uwa_ray.montecarlo.tally import STEPS_PER_DB, Tally
from uwa_ray.ocean.uncertainty import Uncertainty
from uwa_ray.scenario.study import Study

MISSING = 65535
"""The packed TL of a chunk that was never written."""

STATISTICS = (*layout.ESTIMATES, *(f"{name}_error" for name in layout.ESTIMATES), "tl_pdf")
_NOMINAL = ("tl_nominal", "valid", "dz", "dr", "grid_error_db", "grid_error_p95_db")
_DRAWN = ("drawn_water_depth", "seabed_speed", "seabed_density", "seabed_attenuation")
_SPOOL, TALLIES = "work/tl", "work/tallies"

_LOCK = "completed/.lock"  # at the top of a store, zarr would warn of a stranger

_CELLS_PER_BLOCK = 12_800
_SECONDS_PER_BATCH, _BYTES_PER_BATCH = 2.0, 64e6
_BYTES_PER_ROUND = 1e9


@dataclass(frozen=True)
class Chunking:
    """A batch is so many realizations, and a block so many ranges at every depth."""

    batch: int
    block: int
    statistics_only: bool

    @classmethod
    def suiting(cls, study: Study, seconds_per_solve: float, statistics_only: bool) -> "Chunking":
        field_bytes = len(study.ranges) * len(study.depths) * (10 if study.complex_pressure else 2)
        most = min(_SECONDS_PER_BATCH / seconds_per_solve, _BYTES_PER_BATCH / field_bytes, 50)
        batch = max(size for size in (1, 2, 5, 10, 25, 50) if size <= max(most, 1))
        blocks = math.ceil(len(study.ranges) / max(_CELLS_PER_BLOCK // len(study.depths), 1))
        return cls(batch, math.ceil(len(study.ranges) / blocks), statistics_only)


@dataclass(frozen=True)
class RunStore:
    path: Path
    study: Study
    uncertainty: Uncertainty
    chunking: Chunking

    def array(self, name: str) -> Any:
        """For writing. Checking whether a chunk is empty would take longer than writing it."""
        array = zarr.open_array(self.path / name, mode="r+", zarr_format=2)
        return array.with_config({"write_empty_chunks": True})

    def empty_spool(self, start: int, stop: int) -> None:
        """Delete the chunks of realizations that have been counted."""
        spool = self.fields.with_config({"write_empty_chunks": False})
        spool[start:stop] = MISSING

    @property
    def fields(self) -> Any:
        """Packed TL: the store's own, or a spool that is emptied once it has been counted."""
        return self.array(_SPOOL if self.chunking.statistics_only else "tl")

    @property
    def blocks(self) -> list[slice]:
        count, size = len(self.study.ranges), self.chunking.block
        return [slice(first, min(first + size, count)) for first in range(0, count, size)]

    @property
    def cells(self) -> int:
        return len(self.study.cases) * len(self.study.ranges) * len(self.study.depths)

    def round_size(self, realizations: int) -> int:
        """How many realizations are solved before they are counted."""
        if not self.chunking.statistics_only:
            return realizations
        return self.chunking.batch * max(
            int(min(_BYTES_PER_ROUND / (2 * self.cells), 1e5) / self.chunking.batch), 1
        )

    def size(self, realizations: int) -> float:
        """About the most bytes that the store needs."""
        kept = min(realizations, self.round_size(realizations))
        fields = kept * self.cells * (10 if self.study.complex_pressure else 2)
        draws = realizations * (4 * len(self.study.ranges) * len(self.study.transects) + 400)
        return fields + draws + self.cells * (70 + 2 * min(realizations, 100))

    def _by_realization(self) -> list[str]:
        names = [
            "realization",
            "completed",
            *_DRAWN,
            _SPOOL if self.chunking.statistics_only else "tl",
        ]
        return (
            names
            + ["pressure"] * self.study.complex_pressure
            + ["sound_speed_coefficient"] * bool(self.uncertainty.sound_speed)
        )

    def _create(self, draft: Path) -> None:
        """Every array, with no realizations yet."""
        study, eofs = self.study, self.uncertainty.sound_speed
        known = layout.axes(study) | {
            "quantile": layout.QUANTILES,
            "tl_bin": layout.TL_BINS,
            "water_depth": layout.water_depth(study),
        }
        if eofs:
            known |= {
                "mode": np.arange(len(eofs.modes)),
                "mode_depth": eofs.depth,
                "sound_speed_mode": eofs.modes,
            }
        sizes = {name: len(values) for name, values in known.items()} | {"realization": 0}
        pieces = {
            "realization": self.chunking.batch,
            "bearing": 1,
            "frequency": 1,
            "range": self.chunking.block,
        }
        attributes = layout.store_attributes(study, "simulate", []) | asdict(self.chunking)
        group = zarr.create_group(
            draft,
            zarr_format=2,
            attributes=attributes | {"complete": False, "realizations": 0, "counted": 0},
        )
        for path in (*known, *_NOMINAL, *STATISTICS, *self._by_realization()):
            name = path.split("/")[-1]
            names, dtype = layout.dimensions(study, name), np.dtype(layout.VARIABLES[name].dtype)
            described: dict[str, Any] = layout.variable_attributes(name)
            fill: Any = np.nan if dtype.kind in "fc" and name not in sizes else None
            if name in ("tl", "pressure"):
                names = ("realization", *names)
            if name == "tl":
                dtype, fill, described["scale_factor"] = np.dtype("<u2"), MISSING, 1 / STEPS_PER_DB
            blocked = name in ("tl", "pressure", *STATISTICS)
            chunks = [
                pieces.get(each, sizes[each]) if each != "range" or blocked else sizes[each]
                for each in names
            ]
            array = group.create_array(
                path,
                shape=[sizes[each] for each in names],
                chunks=known[name].shape
                if name in known
                else (100_000,)
                if name == "realization"
                else tuple(chunks),
                dtype=dtype,
                fill_value=fill,
                compressors=numcodecs.Zstd(level=1, checksum=True),
                attributes=described | {"_ARRAY_DIMENSIONS": list(names)},
            )
            if name in known:
                array[...] = known[name]
        if self.chunking.statistics_only:
            words = Tally.words(self.chunking.block * len(study.depths))
            group.create_array(
                TALLIES,
                shape=(len(study.transects), len(study.frequencies), len(self.blocks), words),
                chunks=(1, 1, 1, words),
                dtype="<u4",
                fill_value=0,
                compressors=numcodecs.Zstd(level=1, checksum=True),
                attributes={"_ARRAY_DIMENSIONS": ["transect", "tone", "block", "word"]},
            )
        zarr.consolidate_metadata(draft, zarr_format=2)

    @property
    def attributes(self) -> dict[str, Any]:
        return read_attributes(self.path)

    def record(self, **attributes: Any) -> None:
        zarr.open_group(self.path, mode="r+", zarr_format=2, use_consolidated=False).attrs.update(
            attributes
        )
        zarr.consolidate_metadata(self.path, zarr_format=2)

    def is_whole(self, realizations: int) -> bool:
        """Whether it is finished, with at least so many realizations and every chunk."""
        attributes = self.attributes
        if not attributes["complete"] or attributes["realizations"] < realizations:
            return False
        arrays = [
            self.array(name)
            for name in (*STATISTICS, *["tl"] * (not self.chunking.statistics_only))
        ]
        return all(array.nchunks_initialized >= array.nchunks for array in arrays)

    def begin(self, realizations: int) -> None:
        """Mark the store unfinished, and make room for `realizations`."""
        scenario = json.loads(self.attributes["scenario"]) | {"realizations": realizations}
        self.record(complete=False, realizations=realizations, scenario=json.dumps(scenario))
        for leftover in self.path.rglob("*.partial"):  # a write that a kill cut short
            leftover.unlink(missing_ok=True)
        for name in self._by_realization():
            array = self.array(name)
            array.resize((realizations, *array.shape[1:]))
        self.array("realization")[:] = np.arange(realizations)
        self.record()


def _refuse_other(path: Path, found: dict[str, Any], study: Study, statistics_only: bool) -> None:
    if found.get("kind") != "simulate":
        raise InputError(
            f"{path} already exists, and is not a store of `uwa-ray simulate`. Choose another "
            "output"
        )
    if found["scenario_id"] != study.attributes["scenario_id"]:
        theirs, ours = (json.loads(each["scenario"]) for each in (found, study.attributes))
        keys = sorted(
            key for key in {*theirs, *ours} - {"realizations"} if theirs.get(key) != ours.get(key)
        )
        raise InputError(
            f"{path} was made from another scenario, with a different "
            f"{', '.join(keys) or 'content of its input files'}. It was left as it is: choose "
            "another output"
        )
    if found["statistics_only"] != statistics_only:
        raise InputError(
            f"{path} was made {'with' if found['statistics_only'] else 'without'} "
            "--statistics-only. Run it the same way, or choose another output"
        )


@contextmanager
def claim(
    path: Path, study: Study, uncertainty: Uncertainty, chunking: Chunking, realizations: int
) -> Iterator[RunStore]:
    """The store of this study, made if it is new, and locked against a second run."""
    found = read_attributes(path)
    if not is_free(path):
        _refuse_other(path, found, study, chunking.statistics_only)
        chunking = Chunking(found["batch"], found["block"], found["statistics_only"])
    store = RunStore(path, study, uncertainty, chunking)
    solved = (
        int(np.count_nonzero(store.array("completed")[...])) // len(study.cases) if found else 0
    )
    needed = store.size(realizations) - (store.size(solved) if solved else 0)
    if needed > (free := free_bytes(path)):
        raise InputError(
            f"realizations: {realizations} of them need about {needed / 1e9:,.1f} GB, and the "
            f"disk has {free / 1e9:,.1f} GB free. Ask for fewer, or for fewer receivers"
            + ("" if chunking.statistics_only else ", or give --statistics-only")
        )
    busy = InputError(f"another run is writing {path}. Wait for it, or choose another output")
    if not found:
        try:
            with staged(path) as draft:
                store._create(draft)
        except OSError:
            if read_attributes(path):
                raise busy from None
            raise
    lock = filelock.FileLock(path / _LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise busy from None
    try:
        yield store
    finally:
        (path / _LOCK).unlink(missing_ok=True)
        lock.release()
