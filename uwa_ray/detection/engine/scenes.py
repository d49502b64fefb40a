"""One observation: its parameters, the waveform that they make, and its labels."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.fft
from scipy.interpolate import CubicSpline

from uwa_ray.detection.engine import backgrounds, vessels
from uwa_ray.detection.engine.backgrounds import BAND, BANDS, RATE, Background
from uwa_ray.detection.engine.sea import NODES, SOUND_SPEED
from uwa_ray.ocean.environment import Floats
from uwa_ray.signals.beamforming import Phasors, phasors
from uwa_ray.signals.geometry import Geometry
from uwa_ray.signals.recording import Samples
from uwa_ray.signals.spectra import decibels, power


class Scene(NamedTuple):
    """A scene of noise alone has a `source` of -1, and NaN for the vessel's numbers."""

    partition: str
    background: str
    seed: int
    hydrophones: int
    seconds: int
    source: int
    snr_db: float
    """The vessel's power over the steady background's, in 0 to 1,000 Hz at one hydrophone."""
    bearing: float
    range: float
    depth: float


class Labels(NamedTuple):
    line_frequency: Floats
    """NaN beyond the vessel's last line."""
    line_energy_db: Floats
    """Over the background's density, summed over the array and the observation."""
    bearing_bound: float
    """The Cramér-Rao bound on the standard deviation (degrees), for a known channel."""


def offsets_for(array: Geometry) -> Floats:
    """Where the field is solved, in metres ahead of the array's centre."""
    reach = np.ceil(array.radius / 2 - 1e-6) * 2 + 2 * (array.radius < 2)
    return np.arange(-reach, reach + 1, 2)


def _response(channel: Phasors, offsets: Floats, ahead: Floats, frequencies: Floats) -> Phasors:
    """By (frequency, hydrophone). The solved nodes fade independently, so their mix keeps power."""
    nodes = CubicSpline(offsets, channel, axis=1)(ahead)
    place = np.interp(frequencies, NODES, np.arange(len(NODES)))
    below = np.minimum(place.astype(int), len(NODES) - 2)
    angle = np.pi / 2 * (place - below)[:, None]
    envelope = np.cos(angle) * nodes[below] + np.sin(angle) * nodes[below + 1]
    return (envelope * phasors(np.outer(frequencies, ahead) / SOUND_SPEED)).astype(np.complex64)


def _information(heard: Phasors, turning: Floats, noise: Phasors) -> tuple[Floats, Floats]:
    """For each row of `heard`: hᴴC⁻¹h, and the same of the part of ∂h/∂bearing that is unlike h."""
    both = np.stack([heard, 1j * turning * heard], axis=-1)
    form = both.conj().mT @ np.linalg.solve(noise, both)
    gain = form[:, 0, 0].real + 1e-30
    return gain, form[:, 1, 1].real - np.abs(form[:, 0, 1]) ** 2 / gain


@dataclass(frozen=True)
class Stage:
    """What the scenes of one store share."""

    array: Geometry
    seed: int
    noise: dict[str, Samples]
    """Users' recordings, by partition."""

    def _background(self, scene: Scene, array: Geometry, random: np.random.Generator) -> Background:
        if scene.background == "white":
            return backgrounds.white(array, scene.seconds, random)
        if scene.background == "recorded":
            return backgrounds.recorded(array, scene.seconds, random, self.noise[scene.partition])
        return backgrounds.mixed(array, scene.seconds, random, scene.background == "varied")

    def hear(self, scene: Scene, channel: Phasors) -> tuple[Samples, Geometry, Labels]:
        """`channel` is the PE's envelope by (node, offset)."""
        random = np.random.default_rng(scene.seed)
        chosen = np.sort(random.permutation(len(self.array))[: scene.hydrophones])
        whole = scene.hydrophones == len(self.array)
        array = self.array if whole else self.array.only(chosen)
        sound, noise = self._background(scene, array, random)
        blank = np.full(vessels.MOST_LINES, np.nan)
        if scene.source < 0:
            return sound, array, Labels(blank, blank, np.nan)
        vessel = vessels.draw_vessel(self.seed, scene.source)
        if scene.background == "varied":
            vessel = vessels.restless(vessel, random)
        count, hertz = len(vessel.powers), np.append(vessel.frequencies, BANDS)
        ahead, abeam = self.array.ahead(scene.bearing + np.array([0, 90]))[:, chosen]
        heard = _response(channel / np.abs(channel).max(), offsets_for(self.array), ahead, hertz)
        heard *= np.sqrt(np.append(vessel.powers, vessels.broadband(vessel, BANDS)))[:, None]
        heard *= np.sqrt(10 ** (scene.snr_db / 10) / power(heard).mean(axis=1).sum())
        sound += _radiated(vessel, heard[:count], heard[count:], scene.seconds, random)

        noise = noise[(hertz // BAND).astype(int)]
        energies = scene.seconds * power(heard[:count]).sum(axis=1) / noise[:count, 0, 0].real
        gain, slope = _information(heard, 2 * np.pi * np.outer(hertz, abeam) / SOUND_SPEED, noise)
        # A line's amplitude is unknown, and the broadband is Gaussian (Stoica and Nehorai, 1990).
        weights: Any = np.append(np.ones(count), (gain / (BAND + gain))[count:])
        bound = np.degrees(max(2 * scene.seconds * weights @ slope, 1e-6) ** -0.5)
        lines = np.append(vessel.frequencies, blank[count:])
        return sound, array, Labels(lines, np.append(decibels(energies), blank[count:]), bound)


def _radiated(
    vessel: vessels.Vessel,
    lines: Phasors,
    bands: Phasors,
    seconds: int,
    random: np.random.Generator,
) -> Samples:
    """`lines` and `bands` are RMS pressures by (frequency, hydrophone)."""
    times = np.arange(seconds * RATE) / RATE
    tones = (lines.T @ vessels.line_waves(vessel, times, random)).real * np.float32(2**0.5)
    source = scipy.fft.rfft(vessels.cavitation(vessel, times, random))[:-1].reshape(len(BANDS), -1)
    spectrum = bands.T[..., None] * (source * np.float32(len(BANDS) ** 0.5))
    return tones + scipy.fft.irfft(spectrum.reshape(len(spectrum), -1), len(times))
