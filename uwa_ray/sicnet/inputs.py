"""What a predictor is shown: fields on an even grid, and the receivers that it is asked about."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from uwa_ray.ocean.environment import Floats

QUIETEST = 220.0
"""TL is shown up to this (dB), so that intensities stay within single precision."""


class Context(NamedTuple):
    """Each has the batch first. The grid's steps are the predictor's resolution."""

    tl: Tensor
    """By (field, range, depth): the nominal field, and then some realizations."""
    range: Tensor
    depth: Tensor
    water_depth: Tensor
    conditions: Tensor

    @property
    def clearance(self) -> Tensor:
        """Metres over the seabed, by (batch, 1, range, depth)."""
        return self.water_depth[:, None, :, None] - self.depth[:, None, None, :]


class Receivers(NamedTuple):
    """Each is by (batch, receiver)."""

    tl: Tensor
    """Also by field."""
    range: Tensor
    depth: Tensor
    clearance: Tensor
    row: Tensor
    """In the context's grid, with its fraction."""
    column: Tensor


def even_axis(last: float, step: float) -> Floats:
    return step * np.arange(1, max(math.floor(last / step + 1e-6), 1) + 1)


def nearest(axis: Floats, values: Floats) -> NDArray[np.intp]:
    return np.searchsorted((axis[1:] + axis[:-1]) / 2, values)


def _scaled(conditions: dict[str, float]) -> list[float]:
    """About -1 to 1 in deep water."""
    return [
        math.log(conditions["frequency"] / 140),
        math.log(conditions["source_depth"] / 100) / 2,
        (conditions["seabed_speed"] - 1650) / 200,
        (conditions["seabed_density"] - 1.7) * 2,
        (conditions["seabed_attenuation"] - 0.6) * 2,
        math.log(conditions["sound_speed_sd"] + 0.1) / 2,
        math.log((conditions["bathymetry_sd"] + 1) / 12) / 2,
        math.log((conditions["seabed_speed_sd"] + 1) / 8) / 2,
        conditions["seabed_density_sd"] * 4 - 0.5,
        conditions["seabed_attenuation_sd"] * 4 - 0.5,
    ]


SCALED_CONDITIONS = 10


def _single(values: Any) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(values, np.float32))[None]


@dataclass(frozen=True)
class Scene:
    """Fields by (field, range, depth) on any rising axes, and what they were solved for."""

    tl: NDArray[np.float32]
    ranges: Floats
    depths: Floats
    water_depth: Floats
    conditions: dict[str, float]

    def context(self, ranges: Floats, depths: Floats) -> Context:
        """A batch of one, on these even axes."""
        rows, columns = nearest(self.ranges, ranges), nearest(self.depths, depths)
        tl = self.tl.take(rows, axis=1).take(columns, axis=2)
        np.minimum(tl, QUIETEST, out=tl)
        parts = tl, ranges, depths, self.water_depth[rows], _scaled(self.conditions)
        return Context(*map(_single, parts))

    def receivers(
        self,
        rows: NDArray[np.intp],
        columns: NDArray[np.intp],
        first: float,
        steps: Sequence[float],
    ) -> Receivers:
        """A batch of one, for a context that has these `steps` and starts at the range `first`."""
        ranges, depths = self.ranges[rows], self.depths[columns]
        parts = (
            np.minimum(self.tl[:, rows, columns].T, QUIETEST),
            ranges,
            depths,
            self.water_depth[rows] - depths,
            (ranges - first) / steps[0],
            depths / steps[1] - 1,
        )
        return Receivers(*map(_single, parts))


def window(field: Tensor, at: Receivers, size: tuple[int, int]) -> Tensor:
    """By (batch, receiver, channel, range, depth), the cells around each. Edges repeat."""
    rows, columns = (
        (
            centre.round().long()[..., None] + torch.arange(count, device=field.device) - count // 2
        ).clamp(0, limit - 1)
        for centre, count, limit in zip((at.row, at.column), size, field.shape[2:], strict=True)
    )
    cells = (rows[..., None] * field.shape[3] + columns[..., None, :]).flatten(1)
    found = field.flatten(2).gather(2, cells[:, None].expand(-1, field.shape[1], -1))
    return found.unflatten(2, (-1, *size)).transpose(1, 2)


def intensity(tl: Tensor) -> Tensor:
    return (tl * (-math.log(10) / 10)).exp_()


def decibels(power: Tensor) -> Tensor:
    return torch.log(power) * (-10 / math.log(10))


class Predictor(nn.Module, ABC):
    """Gives the probability of each bin between `edges` (dB). The end bins take the rest."""

    samples = 0
    """Realizations that it is shown."""
    at_once = 2048
    """Receivers, so that its work stays in the cache."""

    def encode(self, context: Context) -> Any:
        """What all of a context's receivers share."""
        return context

    @abstractmethod
    def cumulative(self, encoded: Any, at: Receivers, tl: Tensor) -> Tensor:
        """By (batch, receiver, value), the probability of a TL under each of `tl`."""

    def _binned(self, encoded: Any, at: Receivers, edges: Tensor) -> Tensor:
        below = self.cumulative(encoded, at, edges[1:-1])
        zero = below.new_zeros(*below.shape[:2], 1)
        return below.diff(prepend=zero, append=zero + 1).clamp_(min=0)

    def forward(self, context: Context, at: Receivers, edges: Tensor) -> Tensor:
        return self._binned(self.encode(context), at, edges)

    @torch.inference_mode()
    def predict(self, context: Context, at: Receivers, edges: Tensor) -> Iterator[Tensor]:
        """For a batch of one, by (receiver, bin), some receivers at a time."""
        encoded = self.encode(context)
        for some in zip(*(each.split(self.at_once, dim=1) for each in at), strict=True):
            yield self._binned(encoded, Receivers(*some), edges)[0]
