"""How unlikely a peak is in noise, so that every array and every length is read on one scale."""

from typing import Any

import numpy as np

from uwa_ray.signals.recording import Samples


def surprise(mean: Samples, cells: Any) -> Samples:
    """About -ln of the chance that so many cells of unit noise have this mean power (Chernoff)."""
    mean = np.maximum(mean, np.float32(1))
    return cells * (mean - 1 - np.log(mean))


def by_half_hertz(cells: Samples, per_hertz: int) -> Samples:
    """The greatest along the first axis in each half hertz."""
    return cells.reshape(-1, per_hertz // 2, *cells.shape[1:]).max(axis=1)
