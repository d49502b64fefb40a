"""The distribution of TL from one solve, or a few: SICNet, and a network that sees the field."""

import uwa_ray.training  # noqa: F401 (names the extra, if that is missing)
