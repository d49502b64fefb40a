"""Comparing fields."""

import numpy as np

import uwa_ray


def tl(scenario, **changes):
    """TL by (range, depth) at the first frequency."""
    return uwa_ray.transmission_loss(scenario | changes)["tl"].values[0]


def scored(field):
    """The cells in the water where the solver holds."""
    return (field["valid"] & (field["depth"] < field["water_depth"])).values[0]


def median_gap(a, b, cells=...):
    return float(np.median(np.abs(np.asarray(a) - np.asarray(b))[cells]))
