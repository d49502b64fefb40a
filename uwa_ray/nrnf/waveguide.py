"""Likely depths of the water, from the ripples that the bottom's echoes leave in spectra.

An echo that comes τ late makes a spectrum ripple as cos(2π f τ). Gradients cannot find a depth,
since the ripples repeat. So the cepstrum is summed at the delays that each depth predicts.
"""

import numpy as np
import scipy.fft

from uwa_ray.ocean.environment import Floats

_OVERSAMPLING, _MOST_DEPTHS, _PROPOSED = 4, 6000, 8
_IMAGES = ((2, -1, 1), (2, 1, -1), (-2, 1, -1), (-2, -1, 1))
"""Of one bounce at the bottom: multiples of the water's and the source's depth, and a sign."""


def likely_depths(
    source: Floats, receiver: Floats, frequencies: Floats, ripples: Floats, speed: float
) -> list[float]:
    """`ripples` are by (pose, frequency): what the source and the surface leave unexplained."""
    spacing = float(np.diff(frequencies).min().clip(frequencies[-1] / 16_000))
    even = np.arange(0, frequencies[-1], spacing)
    rows = [np.interp(even, frequencies, row - row.mean(), left=0) for row in ripples]
    size = scipy.fft.next_fast_len(2 * _OVERSAMPLING * len(even))
    cepstra = scipy.fft.rfft(np.array(rows, np.float32), size).real
    across = np.linalg.norm((receiver - source)[:, :2], axis=1)[:, None]
    depth, heard = source[:, 2:], receiver[:, 2:]
    direct, step = np.hypot(across, heard - depth), speed / frequencies[-1] / 8
    count = int(min(2 * direct.max() / step + 3, _MOST_DEPTHS))
    depths, evidence = max(depth.max(), heard.max()) + step * np.arange(count), np.zeros(count)
    for bottoms, sources, sign in _IMAGES:
        later = np.hypot(across, heard - bottoms * depths - sources * depth) - direct
        index = np.rint(later / speed * spacing * size).astype(int)
        usable = (index > 4 * _OVERSAMPLING) & (index < cepstra.shape[1])
        evidence += sign * (np.take_along_axis(cepstra, index * usable, 1) * usable).sum(axis=0)
    peaks = 1 + np.flatnonzero(np.diff(np.sign(np.diff(np.abs(evidence)))) < 0)
    return depths[peaks[np.argsort(-np.abs(evidence[peaks]))[:_PROPOSED]]].tolist()
