"""The conditions that a model was trained on, and what lies outside them."""

from typing import TypeAlias

import numpy as np

from uwa_ray.montecarlo.conditions import CONDITIONS
from uwa_ray.ocean.environment import Floats
from uwa_ray.sicnet.campaign_store import CampaignStore

Domain: TypeAlias = dict[str, list[float]]
"""The least and the greatest of each condition."""

_NAMES = CONDITIONS | {
    "receiver_range": ("m", "range of a receiver"),
    "receiver_depth": ("m", "depth of a receiver"),
}
_SLACK = 0.03
"""Random draws fall short of their bounds, so each is widened by this share of its size or span."""


def domain_of(store: CampaignStore, environments: list[int]) -> Domain:
    found = {}
    for name, values in store.conditions.items():
        ends = np.array([values[environments].min(), values[environments].max()])
        found[name] = ends + np.array([-_SLACK, _SLACK]) * np.minimum(abs(ends), ends[1] - ends[0])
    found |= {"receiver_range": store.ranges[[0, -1]], "receiver_depth": store.depths[[0, -1]]}
    return {name: [float(f"{each:.6g}") for each in ends] for name, ends in found.items()}


def outside(
    domain: Domain, conditions: dict[str, float], ranges: Floats, depths: Floats
) -> list[str]:
    """In words, each way in which a case lies outside."""
    values = [
        *conditions.items(),
        *(("receiver_range", ranges[end]) for end in (0, -1)),
        *(("receiver_depth", depths[end]) for end in (0, -1)),
    ]
    found = {}
    for name, value in values:
        (low, high), (units, meaning) = domain[name], _NAMES[name]
        if not low - 1e-5 * abs(low) <= value <= high + 1e-5 * abs(high):
            known = f"{low:.4g}" if low == high else f"{low:.4g} to {high:.4g}"
            units = f" {units}" * (units != "1")
            found[name] = f"{meaning}: {value:.4g}{units}, where the model knows {known}{units}"
    return list(found.values())
