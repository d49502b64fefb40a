"""Where the vehicle and the hydrophone are. x is east, y north and z depth, in metres."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from uwa_ray.errors import InputError
from uwa_ray.ocean.environment import Floats
from uwa_ray.scenario.fields import Depth, Part
from uwa_ray.table import read_table

AXES = ("x", "y", "z")
COLUMNS = (*(f"{end}_{axis}" for end in ("source", "receiver") for axis in AXES), "yaw")
YAW_NAMES, RPM_NAMES = r"(\w+_)?(yaw|heading|hdg|psi)(_angle)?", r"(\w+_)?rpm"
_ENDS = {"source": "(source|src|vehicle|uuv)", "receiver": "(receiver|rcv|rx|hydrophone)"}
_FARTHEST, _DEEPEST, _FASTEST = 2e7, 12_000, 1e6

Coordinate = Annotated[float, Field(ge=-_FARTHEST, le=_FARTHEST)]


class Pose(Part):
    source_x: Coordinate
    """Of the vehicle, in metres east."""
    source_y: Coordinate
    """Metres north."""
    source_z: Depth
    """Metres deep."""
    receiver_x: Coordinate
    receiver_y: Coordinate
    receiver_z: Depth
    yaw: Annotated[float, Field(ge=-1e6, le=1e6)]
    """The bow's bearing, in degrees clockwise from north."""
    rpm: Annotated[float, Field(ge=0, le=_FASTEST)] | None = None
    """Of the shaft. By default the median of the model's training data."""


@dataclass(frozen=True)
class Poses:
    """One row for each. `rpm` is NaN where it is not known."""

    source: Floats
    receiver: Floats
    yaw: Floats
    rpm: Floats

    def __len__(self) -> int:
        return len(self.yaw)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(each[rows] for each in vars(self).values()))

    @classmethod
    def broadcast(cls, source: Any, receiver: Any, yaw: Any, rpm: Any = None) -> Self:
        """Each may be one value for all, and the positions end in an axis of x, y and z."""
        ends = [np.moveaxis(np.asarray(each, float), -1, 0) for each in (source, receiver)]
        if any(len(each) != 3 for each in ends):
            raise InputError("a position is three numbers: x, y and z")
        columns = np.broadcast_arrays(*ends[0], *ends[1], yaw, np.nan if rpm is None else rpm)
        table = np.array(columns, float).reshape(8, -1).T
        return cls(table[:, :3], table[:, 3:6], table[:, 6] % 360, table[:, 7])

    @classmethod
    def of(cls, poses: Sequence[Pose]) -> Self:
        table = np.array([list(vars(each).values()) for each in poses], float).reshape(-1, 8)
        return cls.broadcast(table[:, :3], table[:, 3:6], table[:, 6], table[:, 7])

    @property
    def distance(self) -> Floats:
        return np.linalg.norm(self.receiver - self.source, axis=1)

    def columns(self) -> dict[str, Floats]:
        return dict(zip(COLUMNS, [*self.source.T, *self.receiver.T, self.yaw], strict=True))

    def checked(self, name: str = "pose", numbers: Any = None) -> Self:
        """Raise at the first that cannot be. It is called `name` and one of `numbers`."""
        ends = np.hstack([self.source, self.receiver])
        faults = {
            "a position or the yaw is missing, or is not believable": ~(
                (np.abs(ends) <= _FARTHEST).all(axis=1) & np.isfinite(self.yaw)
            ),
            "z is depth, in metres from 0 to 12,000, positive down": (
                (ends[:, 2::3] < 0) | (ends[:, 2::3] > _DEEPEST)
            ).any(axis=1),
            "rpm is from 0 to 1,000,000": (self.rpm < 0) | (self.rpm > _FASTEST),
        }
        for words, wrong in faults.items():
            if wrong.any():
                row = wrong.argmax()
                raise InputError(f"{name} {row if numbers is None else numbers[row]}: {words}")
        return self


def read_poses(path: Path) -> Poses:
    table, ends = read_table(path), []
    for end, names in _ENDS.items():
        columns = [
            table.require(
                f"{names}(_xyz)?_?{'(z|depth)' if axis == 'z' else axis}", f"{end}_{axis}"
            )
            for axis in AXES
        ]
        ends.append(np.transpose([table.filled(i) * table.metres_per(i) for i in columns]))
    yaw, rpm = table.require(YAW_NAMES, "yaw"), table.find(RPM_NAMES)
    return Poses.broadcast(
        ends[0],
        ends[1],
        table.filled(yaw) * table.degrees_per(yaw),
        None if rpm is None else table.filled(rpm),
    ).checked(f"{table.file}, line", table.frame.index)
