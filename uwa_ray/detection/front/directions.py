"""The broadband power by bearing, from the paper's windows for direction: 0.5 s, 40 to 700 Hz."""

from functools import lru_cache

import numpy as np

from uwa_ray.detection.front.scan import BEARINGS, Aperture
from uwa_ray.signals.beamforming import Phasors, covariance, loaded_inverse, quadratic, steering
from uwa_ray.signals.recording import Samples

SUB_BANDS = 3
_BINS, _SPACING = slice(20, 350), 2.0


@lru_cache(maxsize=2)
def _vectors(aperture: Aperture) -> Phasors:
    leads = aperture.leads(
        np.arange(BEARINGS) * 360 / BEARINGS,
        0.0 if aperture.geometry and aperture.geometry.plan == "line" else 15.0,
    )
    return steering(np.arange(_BINS.start, _BINS.stop) * _SPACING, leads)


def broadband(frames: Phasors, aperture: Aperture) -> Samples:
    """By (row, bearing): MVDR's log power over its median in each sub-band, and then the
    conventional beam's excess over its median, as a share of all the power."""
    if not aperture.has_bearing:
        return np.zeros((SUB_BANDS + 1, BEARINGS), np.float32)
    frames = frames[..., _BINS].T
    matrices, vectors = covariance(np.ascontiguousarray(frames)), _vectors(aperture)
    capon = -np.log(quadratic(loaded_inverse(matrices, frames.shape[1]), vectors))
    capon = capon.reshape(SUB_BANDS, -1, BEARINGS).mean(axis=1)
    total = np.trace(matrices.sum(axis=0)).real * aperture.channels + 1e-30
    rows = np.vstack([capon, quadratic(matrices, vectors).sum(axis=0) / total])
    return (rows - np.median(rows, axis=1, keepdims=True)).astype(np.float32)
