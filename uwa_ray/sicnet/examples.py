"""Examples to learn from. Each is some receivers in a stretch of one environment."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from uwa_ray.montecarlo.campaign.tasks import SAMPLES
from uwa_ray.sicnet.campaign_store import CampaignStore
from uwa_ray.sicnet.inputs import Context, Receivers, even_axis, nearest

_SPAN = 256  # of the store's ranges, which hold a stretch's receivers
_USES, _RECENT = 8, 4
"""A slot reads a new stretch every so many steps, and draws from so many of its latest."""
_UNHEARD = 0.1  # the chance of a receiver under the seabed or too steep, beside a heard one's


class Example(NamedTuple):
    context: Context
    receivers: Receivers
    counts: Tensor
    edges: Tensor


class _Stretch(NamedTuple):
    context: Context
    receivers: Receivers
    counts: NDArray[np.uint16]


def _joined(parts: list[Any]) -> Any:
    return type(parts[0])(*map(torch.cat, zip(*parts, strict=True)))


@dataclass
class Examples:
    store: CampaignStore
    environments: list[int]
    resolution: list[float]
    margin: int
    """Cells of context on each side of the receivers."""
    samples: int
    receivers: int
    seed: int

    def stretch(self, key: tuple[int, ...], count: int, training: bool = True) -> _Stretch:
        """A random one, with `count` receivers. It depends on the seed and on `key` alone."""
        store, step = self.store, self.resolution[0]
        random = np.random.default_rng([*key, self.seed])
        environment = int(random.choice(self.environments))
        # Training also sees the store's ranges that a coarser grid would pass over.
        back = store.steps[0] * random.integers(round(step / store.steps[0])) if training else 0
        whole = even_axis(store.ranges[-1], step) - back
        span = min(max(round(_SPAN * store.steps[0] / step), 1), len(whole))
        # Starts beyond the ends are moved onto them, which would otherwise seldom be seen.
        first = int(
            np.clip(
                random.integers(-(span // 3), len(whole) - span * 2 // 3 + 1), 0, len(whole) - span
            )
        )
        cells = np.clip(
            np.arange(first - self.margin, first + span + self.margin), 0, len(whole) - 1
        )
        reach = [step * first - back, step * (first + span + 1) - back]
        asked = slice(*np.searchsorted(store.ranges, np.add(reach, [1e-6, -1e-6])))
        asked = slice(min(asked.start, len(store.ranges) - 1), max(asked.stop, asked.start + 1))
        low, high = nearest(store.ranges, whole[cells[[0, -1]]])
        read = slice(min(low, asked.start), max(high + 1, asked.stop))
        scene = store.scene(environment, SAMPLES * bool(self.samples), read)
        chances = np.maximum(store.heard(environment, asked), _UNHEARD if training else 1e-12)
        chosen = random.choice(chances.size, count, p=chances.ravel() / chances.sum())
        rows, columns = np.unravel_index(chosen, chances.shape)
        origin = step * (first + 1 - self.margin) - back
        return _Stretch(
            scene.context(whole[cells], even_axis(store.depths[-1], self.resolution[1])),
            scene.receivers(rows + asked.start - read.start, columns, origin, self.resolution),
            store.counts(environment, asked)[rows, columns],
        )

    def _example(self, parts: list[tuple[Context, Receivers, NDArray[np.uint16]]]) -> Example:
        contexts, receivers, counts = map(list, zip(*parts, strict=True))
        tallied, edges = (
            torch.from_numpy(np.array(each, np.float32)) for each in (counts, self.store.edges)
        )
        return Example(_joined(contexts), _joined(receivers), tallied, edges)

    def fixed(self, number: int, count: int) -> Example:
        """For validation: only receivers that are heard."""
        return self._example([self.stretch((number,), count, training=False)])

    def batch(self, step: int, slots: range) -> Example:
        if not hasattr(self, "_recent"):
            self._recent = lru_cache(len(slots) * (_RECENT + 2))(self.stretch)
        # Some steps see only the upper water, as does a scenario whose receivers are shallow.
        columns = len(even_axis(self.store.depths[-1], self.resolution[1]))
        share = np.random.default_rng([step, self.seed]).choice([0.5, 0.75, 1, 1])
        columns, parts = max(round(columns * share), 1), []
        for slot in slots:
            random = np.random.default_rng([step, slot, self.seed])
            key = slot, (step + slot) // _USES + int(random.integers(_RECENT)), 0
            context, at, counts = self._recent(key, _USES * self.receivers)
            within = np.flatnonzero(at.column[0].numpy() < columns)
            chosen = random.choice(within if len(within) else len(counts), self.receivers)
            fields = np.append(0, 1 + random.permutation(SAMPLES)[: self.samples])
            context = context._replace(
                tl=context.tl[:, fields, :, :columns], depth=context.depth[:, :columns]
            )
            at = Receivers(*(each[:, chosen] for each in at))
            parts.append((context, at._replace(tl=at.tl[..., fields]), counts[chosen]))
        return self._example(parts)
