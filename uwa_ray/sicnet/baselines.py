"""Predictors that learn nothing. Their windows are cells of 200 m by 20 m in the benchmark.

Each window scored best, of those that `benchmarks.sicnet` tries, on its validation environments.
"""

import torch
from torch import Tensor

from uwa_ray.montecarlo.campaign.tasks import SAMPLES
from uwa_ray.sicnet.inputs import Context, Predictor, Receivers, intensity, window


class _Local(Predictor):
    at_once = 512

    def __init__(self, size: tuple[int, int], samples: int = 0) -> None:
        super().__init__()
        self.size, self.samples = size, samples

    def encode(self, context: Context) -> tuple[Tensor, Tensor]:
        return context.tl[:, : self.samples + 1], (context.clearance >= 0) + 1e-6

    def around(self, encoded: tuple[Tensor, Tensor], at: Receivers) -> tuple[Tensor, Tensor]:
        """TL near each receiver, and weights that add up to one and leave out the seabed."""
        tl, wet = (window(each, at, self.size) for each in encoded)
        weights = wet.expand_as(tl).flatten(2)
        return tl.flatten(2), weights / weights.sum(2, keepdim=True)


class Pooled(_Local):
    """The histogram of the cells around a receiver, over the nominal field and any samples."""

    def cumulative(self, encoded: tuple[Tensor, Tensor], at: Receivers, tl: Tensor) -> Tensor:
        values, weights = self.around(encoded, at)
        shares = values.new_zeros(*values.shape[:2], len(tl) + 1)
        bins = torch.bucketize(values.contiguous(), tl, right=True)
        return shares.scatter_add_(2, bins, weights).cumsum(2)[..., :-1]


class Rayleigh(_Local):
    """An exponential intensity, whose mean is that of the nominal field around the receiver."""

    def cumulative(self, encoded: tuple[Tensor, Tensor], at: Receivers, tl: Tensor) -> Tensor:
        values, weights = self.around(encoded, at)
        mean = (intensity(values) * weights).sum(2, keepdim=True)
        return torch.exp(-(intensity(tl) / mean).clamp(max=60))


def baselines() -> dict[str, Predictor]:
    """The pooled Monte Carlo has the solves that fit in the default network's run time."""
    return {
        "local_area": Pooled((31, 21)),
        "rayleigh": Rayleigh((21, 5)),
        "pooled_monte_carlo": Pooled((11, 11), SAMPLES),
    }
