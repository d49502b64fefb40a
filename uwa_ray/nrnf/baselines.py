"""What predicts a spectrum with no network. Each is fitted on poses and their spectra."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.spatial import KDTree

from uwa_ray.nrnf.poses import Poses
from uwa_ray.ocean.environment import Floats

Predict: TypeAlias = Callable[[Poses], Floats]
_OCTAVE_OF_SPEED, _HALF_TURN = 1e3, 20.0  # as so many metres


def _speed(poses: Poses) -> Floats:
    return np.nan_to_num(np.log2(np.maximum(poses.rpm, 1)))


def nearest(seen: Poses, psd: Floats) -> Predict:
    """The measured spectrum whose positions, yaw and speed are nearest."""

    def place(poses: Poses) -> Floats:
        yaw = np.radians(poses.yaw)
        heading = _HALF_TURN / 2 * np.column_stack([np.sin(yaw), np.cos(yaw)])
        return np.column_stack(
            [poses.source, poses.receiver, heading, _OCTAVE_OF_SPEED * _speed(poses)]
        )

    tree = KDTree(place(seen))
    return lambda poses: psd[tree.query(place(poses))[1]]


def spreading(seen: Poses, psd: Floats) -> Predict:
    """The mean source spectrum at the nearest speed, less n log R with n fitted."""
    speeds, group = np.unique(_speed(seen) // 0.1, return_inverse=True)
    centres = np.bincount(group, _speed(seen)) / np.bincount(group)

    def decades(poses: Poses) -> Floats:
        return np.log10(np.maximum(poses.distance, 0.1))

    means = np.array([psd[group == each].mean(axis=0, dtype=float) for each in range(len(speeds))])
    usual = np.bincount(group, decades(seen)) / np.bincount(group)
    further = decades(seen) - usual[group]
    slope = further @ (psd.mean(axis=1) - means.mean(axis=1)[group]) / (further @ further + 1e-9)

    def predict(poses: Poses) -> Floats:
        own = np.abs(_speed(poses)[:, None] - centres).argmin(axis=1)
        return means[own] + (slope * (decades(poses) - usual[own]))[:, None]

    return predict


BASELINES = {"nearest": nearest, "spreading": spreading}
