"""The sound speed and the water depth, from the ripples that echoes leave in spectra.

An echo that comes τ late makes a spectrum ripple as cos(2π f τ). Gradients cannot find a depth,
since the ripples repeat. So the cepstrum is summed at the delays that each candidate predicts.
"""

from typing import NamedTuple

import numpy as np
import scipy.fft

from uwa_ray.ocean.environment import Floats

_SPEEDS = np.arange(1400.0, 1600.0, 1.0)
_OVERSAMPLING, _MOST_DEPTHS = 4, 6000
_SIGNIFICANT = 6.0  # standard errors


class Waveguide(NamedTuple):
    sound_speed: float
    water_depth: float
    surface: bool
    """Whether its echo was found."""
    bottom: bool


def find_waveguide(source: Floats, receiver: Floats, frequencies: Floats, psd: Floats) -> Waveguide:
    """`psd` is in dB by (pose, frequency), less the source's own spectrum."""
    spacing = float(np.diff(frequencies).min().clip(frequencies[-1] / 16_000))
    even = np.arange(0, frequencies[-1], spacing)
    ripples = [np.interp(even, frequencies, row - row.mean(), left=0) for row in psd]
    size = scipy.fft.next_fast_len(2 * _OVERSAMPLING * len(even))
    cepstra = scipy.fft.rfft(np.array(ripples, np.float32), size).real
    across = np.linalg.norm((receiver - source)[:, :2], axis=1)[:, None]
    depth, heard = source[:, 2:], receiver[:, 2:]
    direct = np.hypot(across, heard - depth)

    def echo(image: Floats, speed: Floats | float) -> Floats:
        """By (pose, candidate)."""
        index = np.rint((np.hypot(across, heard - image) - direct) / speed * spacing * size)
        usable = (index > 4 * _OVERSAMPLING) & (index < cepstra.shape[1])
        return np.take_along_axis(cepstra, np.where(usable, index, 0).astype(int), 1) * usable

    def strongest(evidence: Floats) -> tuple[int, bool]:
        scores = evidence.sum(axis=0) / np.sqrt((evidence**2).sum(axis=0) + 1e-9)
        return int(np.abs(evidence.sum(axis=0)).argmax()), np.abs(scores).max() > _SIGNIFICANT

    best, surface = strongest(echo(-depth, _SPEEDS))
    speed = float(_SPEEDS[best]) if surface else 1500.0
    shallowest = float(max(depth.max(), heard.max()))
    step = speed / frequencies[-1] / 8
    depths = shallowest + step * np.arange(1, min(2 * direct.max() / step + 2, _MOST_DEPTHS))
    # The bottom's image, and those that also meet the surface, whose sign is opposite.
    orders = ((2, -1, 1), (2, 1, -1), (-2, 1, -1), (-2, -1, 1))
    best, bottom = strongest(sum(w * echo(n * depths + s * depth, speed) for n, s, w in orders))  # type: ignore[arg-type]
    return Waveguide(speed, float(depths[best]) if bottom else 2 * shallowest + 1, surface, bottom)
