"""Statistics of TL over realizations, in memory that does not grow with their number.

TL comes as whole hundredths of a dB, so the counts and the first two sums are exact.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numba import njit
from numpy.typing import NDArray

from uwa_ray.montecarlo.layout import QUANTILES, TL_BINS
from uwa_ray.ocean.environment import Floats
from uwa_ray.pe.problem import MAX_TL, Decibels

Packed: TypeAlias = NDArray[np.uint16]
Counts: TypeAlias = NDArray[np.uint32]

STEPS_PER_DB = 100
_BINS = int(MAX_TL) + 1
_INTENSITY = 10 ** (-np.arange(_BINS * STEPS_PER_DB) / (10 * STEPS_PER_DB))


def pack(tl: Decibels, packed: Packed) -> None:
    """Round `tl` into `packed`, overwriting both. A gain, beside the source, becomes 0 dB."""
    tl *= STEPS_PER_DB
    tl += 0.5
    packed[:] = np.maximum(tl, 0, out=tl)


@njit(cache=True, nogil=True)
def _add(batch: Packed, counts: Counts, sums: Floats, intensity: Floats) -> None:
    for cell in range(batch.shape[1]):
        first, second, energy = np.int64(0), np.int64(0), sums[cell, 2]
        for row in range(len(batch)):
            value = batch[row, cell]
            counts[cell, np.uint32(value) // np.uint32(STEPS_PER_DB)] += 1
            first += np.int64(value)
            second += np.int64(value) ** 2
            energy += intensity[value]
        sums[cell, 0] += first
        sums[cell, 1] += second
        sums[cell, 2] = energy


@njit(cache=True, nogil=True)
def _locate(counts: Counts, ranks: NDArray[np.int64]) -> tuple[Any, Any]:
    """For each cell and each of the rising `ranks`: its bin, and its rank within that."""
    bins, within = np.empty((2, len(counts), len(ranks)), np.int64)
    for cell in range(len(counts)):
        index = before = 0
        for which, rank in enumerate(ranks):
            while before + counts[cell, index] <= rank:
                before += counts[cell, index]
                index += 1
            bins[cell, which], within[cell, which] = index, rank - before
    return bins, within


@njit(cache=True, nogil=True)
def _count_finely(batch: Packed, slots: NDArray[np.uint8], fine: Counts) -> None:
    for cell in range(batch.shape[1]):
        for row in range(len(batch)):
            value = np.uint32(batch[row, cell])
            index = value // np.uint32(STEPS_PER_DB)
            fine[cell, slots[cell, index], value - index * np.uint32(STEPS_PER_DB)] += 1


@njit(cache=True, nogil=True)
def _select(fine: Counts, slots: Any, within: Any) -> Any:
    steps = np.zeros(within.shape, np.int64)
    for cell in range(len(fine)):
        for which in range(within.shape[1]):
            counts, step = fine[cell, slots[cell, which]], 0
            seen = np.int64(counts[0])
            while seen <= within[cell, which]:
                step += 1
                seen += counts[step]
            steps[cell, which] = step
    return steps


@dataclass
class Tally:
    """Per cell: counts in 1 dB bins, and the sums of TL, of its square and of intensity."""

    counts: Counts
    sums: Floats
    realizations: int = 0

    @classmethod
    def empty(cls, cells: int) -> "Tally":
        return cls(np.zeros((cells, _BINS), np.uint32), np.zeros((cells, 3)))

    @staticmethod
    def words(cells: int) -> int:
        """The length of `as_words`."""
        return cells * (_BINS + 6)

    def as_words(self) -> Counts:
        return np.concatenate([self.sums.view(np.uint32).ravel(), self.counts.ravel()])

    @classmethod
    def from_words(cls, words: Counts, cells: int) -> "Tally":
        counts = words[6 * cells : cls.words(cells)].reshape(cells, _BINS)
        return cls(
            counts, words[: 6 * cells].view(np.float64).reshape(cells, 3), int(counts[0].sum())
        )

    def add(self, batch: Packed) -> None:
        """Count TL by (realization, cell)."""
        _add(batch, self.counts, self.sums, _INTENSITY)
        self.realizations += len(batch)

    def _ordered(self, ranks: NDArray[np.int64], again: Iterable[Packed] | None) -> Floats:
        """By (cell, rank): the TL of that rank; exact if the batches can be seen `again`."""
        bins, within = _locate(self.counts, ranks)
        if again is None:
            return np.minimum(
                bins + (within + 0.5) / np.take_along_axis(self.counts, bins, 1), MAX_TL
            )
        slots = np.zeros(self.counts.shape, np.uint8)  # slot 0 takes the bins that hold no rank
        np.put_along_axis(slots, bins, np.arange(1, len(ranks) + 1), 1)
        fine = np.zeros((len(bins), len(ranks) + 1, STEPS_PER_DB), np.uint32)
        for batch in again:
            _count_finely(batch, slots, fine)
        return np.asarray(
            bins + _select(fine, np.take_along_axis(slots, bins, 1), within) / STEPS_PER_DB
        )

    def statistics(self, again: Iterable[Packed] | None) -> dict[str, NDArray[Any]]:
        """Each statistic by cell. Quantiles interpolate between ranks, as numpy's do."""
        mean, square, energy = (self.sums / self.realizations).T
        positions = QUANTILES * (self.realizations - 1)
        ranks, which = np.unique([np.floor(positions), np.ceil(positions)], return_inverse=True)
        low, high = self._ordered(ranks.astype(np.int64), again).T[which.reshape(2, -1)]
        density = self.counts[:, : len(TL_BINS)].astype(np.float32)
        density[:, -1] += self.counts[:, len(TL_BINS) :].sum(axis=1)
        density /= self.realizations
        return {
            "tl_mean": mean / STEPS_PER_DB,
            "tl_std": np.sqrt(np.maximum(square - mean**2, 0.0)) / STEPS_PER_DB,
            "tl_energy_mean": -10 * np.log10(energy),
            "tl_quantile": low + (high - low) * (positions % 1)[:, None],
            "tl_pdf": density,
        }
