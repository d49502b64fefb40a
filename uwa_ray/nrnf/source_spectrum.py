"""What a vehicle emits, before direction: a fixed part, and lines that turn with the shaft."""

import math

import numpy as np
import torch
from scipy.ndimage import median_filter
from torch import Tensor, nn

from uwa_ray.nrnf.inputs import Query, Scene

DECIBELS = 10 / math.log(10)
"""In a factor of e in power."""
_FINER, _MOST_POINTS = 2, 20_000


def hats(values: Tensor, knots: Tensor) -> Tensor:
    """By (value, knot), the weights of linear interpolation, which carries on past the ends."""
    if len(knots) == 1:
        return values.new_ones(len(values), 1)
    below = (torch.bucketize(values, knots) - 1).clamp(0, len(knots) - 2)
    share = ((values - knots[below]) / (knots[below + 1] - knots[below])).clamp(-1, 2)
    weights = values.new_zeros(len(values), len(knots))
    return weights.scatter(
        1, torch.stack([below, below + 1], 1), torch.stack([1 - share, share], 1)
    )


class SourceSpectrum(nn.Module):
    """Both parts are tables for each typical speed, of the natural logarithm of power.

    The turning part is stretched in frequency to the speed that is asked. What is learnt is added
    to what was measured.
    """

    frequencies: Tensor
    knots: Tensor
    measured: Tensor
    measured_turning: Tensor

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        speeds, top = scene.speeds or [1.0], scene.frequencies[-1]
        self.step = max(float(np.diff(scene.frequencies).min()) / _FINER, top / _MOST_POINTS)
        self.register_buffer("frequencies", torch.tensor(scene.frequencies), persistent=False)
        self.register_buffer("knots", torch.tensor(speeds).log(), persistent=False)
        self.register_buffer("measured", torch.zeros(len(speeds), len(scene.frequencies)))
        self.register_buffer("measured_turning", torch.zeros(len(speeds), int(top / self.step) + 3))
        self.fixed = nn.Parameter(torch.zeros_like(self.measured))
        self.turning = nn.Parameter(torch.zeros_like(self.measured_turning))

    def _places(self, query: Query) -> Tensor:
        """In the turning tables, by (speed, pose, bin)."""
        stretch = (self.knots[:, None] - query.rpm.log()).exp()[..., None]
        last = self.turning.shape[1] - 1.01
        return (stretch * (self.frequencies[query.bins] / self.step)).clamp(max=last)

    def _lines(self, query: Query, speeds: Tensor) -> Tensor:
        places, table = self._places(query), self.measured_turning + self.turning
        below = places.long().flatten(1)
        ends = (each.gather(1, below).view_as(places) for each in (table, table[:, 1:]))
        return (torch.lerp(*ends, places.frac()) * speeds.clamp(0, 1).T[..., None]).sum(0)  # type: ignore[call-overload]

    def forward(self, query: Query) -> Tensor:
        speeds = hats(query.rpm.log(), self.knots)
        return speeds @ (self.measured + self.fixed)[:, query.bins] + self._lines(query, speeds)

    @torch.no_grad()
    def start_from(self, query: Query, levels: Tensor) -> None:
        """From `levels` at the source, at every frequency. A line at every speed is a fixed one."""
        speeds = hats(query.rpm.log(), self.knots)
        fit = torch.linalg.pinv(speeds)
        means = fit @ levels
        smooth = torch.from_numpy(median_filter(means.numpy(), (1, 15), mode="nearest"))
        fixed = smooth + (means - smooth).amin(0) * (len(means) > 1)
        excess, places = levels - speeds @ fixed, self._places(query).round().long()
        for table, place, weight in zip(
            self.measured_turning, places, speeds.clamp(0, 1).T, strict=True
        ):
            weights = weight[:, None].expand_as(excess).flatten() ** 4
            sums, counts = (
                place.flatten().bincount(each, len(table)).numpy()
                for each in (weights * excess.flatten(), weights)
            )
            seen = np.flatnonzero(counts > 0.02 * counts.mean())
            table.copy_(
                torch.from_numpy(
                    np.interp(np.arange(len(table)), seen, sums[seen] / counts[seen], 0, 0)
                )
            )
        self.measured.copy_(fit @ (levels - self._lines(query, speeds)))
