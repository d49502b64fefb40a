"""Steering an array: conventionally, and with minimum variance (MVDR; Capon, Proc. IEEE, 1969).

Snapshots are by (..., snapshot, hydrophone), and steering vectors by (..., hydrophone, direction).
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from uwa_ray.signals.recording import Samples

Phasors: TypeAlias = NDArray[np.complex64]


def phasors(cycles: Any) -> Phasors:
    """exp(2πi cycles). Whole cycles go first, so that single precision is enough."""
    angles = (2 * np.pi * (cycles - np.rint(cycles))).astype(np.float32)
    found = np.empty(angles.shape, np.complex64)
    found.real, found.imag = np.cos(angles), np.sin(angles)
    return found


def steering(frequencies: Any, leads: Any) -> Phasors:
    """By (frequency, hydrophone, direction), from seconds of lead by (direction, hydrophone)."""
    return phasors(np.asarray(frequencies)[:, None, None] * leads.T)


def covariance(snapshots: Phasors) -> Phasors:
    return snapshots.swapaxes(-1, -2) @ snapshots.conj() / np.float32(snapshots.shape[-2])


def loaded_inverse(covariances: Phasors, snapshots: float) -> Phasors:
    """With more on the diagonal, the fewer `snapshots` there are for each hydrophone."""
    count = covariances.shape[-1]
    level = np.trace(covariances, axis1=-2, axis2=-1).real[..., None, None] / count + 1e-20
    loading = (level * (0.005 + count / snapshots / 2) * np.eye(count)).astype(np.float32)
    return np.linalg.inv(covariances + loading).astype(np.complex64, copy=False)


def quadratic(matrices: Phasors, vectors: Phasors) -> Samples:
    """aᴴ R a for each direction."""
    return (vectors.conj() * (matrices @ vectors)).real.sum(axis=-2)


def mvdr_weights(covariances: Phasors, inverse: Phasors, vectors: Phasors) -> Phasors:
    """Scaled so that the background has unit power in every beam."""
    weights = inverse @ vectors
    return weights / np.sqrt(quadratic(covariances, weights) + np.float32(1e-20))[..., None, :]
