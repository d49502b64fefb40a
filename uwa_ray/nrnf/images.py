"""The images of a source between a flat surface and a flat bottom."""

from typing import NamedTuple

import numpy as np

from uwa_ray.ocean.environment import Floats


class Images(NamedTuple):
    """Image k lies at the depth `shift * water depth + sign * source depth`. The first is real."""

    shift: Floats
    sign: Floats
    surface: Floats
    """How often its path meets the surface."""
    bottom: Floats


def images(bounces: int) -> Images:
    """Those whose paths meet the bottom up to so many times."""
    orders = sorted(range(-bounces, bounces + 1), key=abs)
    order, sign = np.repeat(orders, 2).astype(float), np.tile([1.0, -1.0], len(orders))
    return Images(2 * order, sign, np.abs(order - (sign < 0)), np.abs(order))
