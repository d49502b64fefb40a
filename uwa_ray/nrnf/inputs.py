"""What every network is given, and what it answers."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from uwa_ray.nrnf.poses import Poses


class Query(NamedTuple):
    """Poses by row, with x and y from the scene's middle, and the indices of some frequencies."""

    source: Tensor
    receiver: Tensor
    yaw: Tensor
    rpm: Tensor
    bins: Tensor

    def rows(self, some: Any) -> "Query":
        return Query(
            self.source[some], self.receiver[some], self.yaw[some], self.rpm[some], self.bins
        )


class Scene(NamedTuple):
    """All that a network's shape depends on, besides its design."""

    frequencies: list[float]
    middle: list[float]
    """Map coordinates would lose their centimetres in single precision."""
    low: list[float]
    """The corners of a box around every position, from the middle."""
    high: list[float]
    speeds: list[float]
    """Typical rpm, rising. There are none if the data has no rpm."""

    @classmethod
    def around(cls, poses: Poses, frequencies: Any) -> "Scene":
        points = np.vstack([poses.source, poses.receiver])
        middle = ((points.min(axis=0) + points.max(axis=0)) / 2 * [1, 1, 0]).round()
        corners = (
            np.floor(points.min(axis=0) - middle - 1),
            np.ceil(points.max(axis=0) - middle + 1),
        )
        speeds: list[float] = []
        for rpm in np.quantile(poses.rpm, np.linspace(0.02, 0.98, 9), method="nearest"):
            if rpm > 1.15 * max(speeds, default=0):
                speeds.append(
                    round(float(np.median(poses.rpm[abs(poses.rpm / rpm - 1) < 0.05])), 1)
                )
        return cls(
            frequencies.tolist(), middle.tolist(), *(each.tolist() for each in corners), speeds
        )  # type: ignore[call-arg]

    def query(self, poses: Poses, bins: Any = None) -> Query:
        usual = self.speeds[len(self.speeds) // 2] if self.speeds else 1.0
        rpm = np.where(np.isnan(poses.rpm) | (not self.speeds), usual, np.maximum(poses.rpm, 1))
        columns = poses.source - self.middle, poses.receiver - self.middle, poses.yaw, rpm
        source, receiver, yaw, speed = (torch.from_numpy(each).float() for each in columns)
        chosen = torch.arange(len(self.frequencies)) if bins is None else torch.as_tensor(bins)
        return Query(source, receiver, yaw, speed, chosen)


class Field(nn.Module):
    """Its `forward` takes a query, and gives dB and their standard deviation by (pose, bin)."""

    poses_at_once: int

    def start_from(self, query: Query, psd: Tensor) -> None:
        """Set what is better measured than learnt, from some of the training data."""
        raise NotImplementedError
