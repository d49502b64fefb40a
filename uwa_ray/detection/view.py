"""The LOFAR gram and the bearing spectrum of one stretch."""

from typing import NamedTuple

import numpy as np

from uwa_ray.detection.front.directions import SUB_BANDS
from uwa_ray.detection.front.scan import BEARINGS
from uwa_ray.detection.listening import Stretch
from uwa_ray.ocean.environment import Floats
from uwa_ray.signals.spectra import decibels


class View(NamedTuple):
    """A silent stretch has no times. Where there is no bearing, there are no bearings."""

    times: Floats
    """Seconds from the start of the recording."""
    frequencies: Floats
    gram: Floats
    """The guided beam by (time, frequency), in dB over its background."""
    bearings: Floats
    line_odds: Floats
    """By bearing, ln(1 + the log odds of its lines)."""
    mvdr: Floats
    """By bearing, the broadband MVDR power in dB over its median."""


def view_of(stretch: Stretch) -> View:
    nothing = np.zeros(0)
    if stretch.evidence is None or stretch.beam is None:
        return View(nothing, nothing, np.zeros((0, 0)), nothing, nothing, nothing)
    seconds = float(stretch.evidence.seconds)
    window = 2.0 if seconds >= 10 else 1.0
    gram = stretch.beam.gram(window)[: max(int(2 * seconds / window) - 1, 1)]
    frequencies = np.arange(gram.shape[1]) / window
    held = stretch.beam.cells.searched(frequencies)
    times = stretch.start + (1 + np.arange(len(gram))) * window / 2
    found = View(times, frequencies[held], decibels(gram[:, held]), nothing, nothing, nothing)
    if np.isnan(stretch.evidence.bearing):
        return found
    rows = stretch.evidence.directions
    mvdr = rows[1 : 1 + SUB_BANDS].mean(axis=0) * 10 / np.log(10)
    return found._replace(
        bearings=np.arange(BEARINGS) * 360 / BEARINGS, line_odds=rows[0], mvdr=mvdr
    )
