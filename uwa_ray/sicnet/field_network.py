"""The default network: a U-Net reads the whole field once, and a small head answers each receiver.

The answer is a mixture of logistic distributions. It is placed relative to the TL at and around
the receiver, so that only its shape and a correction have to be learnt.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from uwa_ray.sicnet.inputs import (
    SCALED_CONDITIONS,
    Context,
    Predictor,
    Receivers,
    decibels,
    intensity,
    window,
)

_WINDOW = (5, 5)
_silu = nn.SiLU(inplace=True)
_MAPS, _OWN = 12, 10  # features of a cell of the context; of a receiver, besides its fields


class Encoded(NamedTuple):
    """By (batch, channel, range, depth)."""

    features: Tensor
    """At every second range and fourth depth."""
    level: Tensor
    """TL of the mean intensity around each pair of depths."""
    statistics: Tensor
    """Over the fields: TL of the mean intensity, mean TL, and the logarithm of its spread."""


def _statistics(tl: Tensor, axis: int) -> tuple[Tensor, Tensor, Tensor]:
    mean = tl.mean(axis, keepdim=True)
    spread = (tl - mean).square_().mean(axis, keepdim=True).sqrt()
    return intensity(tl).mean(axis, keepdim=True), mean, spread


def _smooth(values: Tensor) -> Tensor:
    """The sum over 3 x 3 cells."""
    padded = functional.pad(values, (1, 1, 1, 1))
    rows = padded[..., :-2, :] + padded[..., 1:-1, :] + padded[..., 2:, :]
    return rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]


def _paired(values: Tensor) -> Tensor:
    """The mean of each two depths."""
    even = torch.cat([values, values[..., -1:]], -1) if values.shape[-1] % 2 else values
    return (even[..., ::2] + even[..., 1::2]) / 2


def _relative(tl: Tensor, level: Tensor) -> Tensor:
    return ((tl - level) / 5).clamp(-8, 8)


def _geometry(level: Tensor, ranges: Tensor, depths: Tensor, clearance: Tensor) -> list[Tensor]:
    excess = (level + decibels(ranges) - 45) / 15  # over cylindrical spreading
    return [
        excess,
        torch.log(ranges / 5e4) / 2,
        torch.log(depths / 1e3) / 2,
        torch.tanh(clearance / 200),
    ]


class _Level(nn.Module):
    """Halves the resolution."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.down = nn.Conv2d(before, after, 3, 2, 1)
        self.conditions = nn.Linear(SCALED_CONDITIONS, after)
        self.mix = nn.Conv2d(after, after, 3, 1, 1)

    def forward(self, finer: Tensor, conditions: Tensor) -> Tensor:
        found = _silu(self.down(finer).add_(self.conditions(conditions)[..., None, None]))
        return _silu(self.mix(found)).add_(found)


class _Merge(nn.Module):
    def __init__(self, coarse: int, fine: int) -> None:
        super().__init__()
        self.narrow, self.mix = nn.Conv2d(coarse, fine, 1), nn.Conv2d(fine, fine, 3, 1, 1)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        found = functional.interpolate(self.narrow(coarse), fine.shape[2:]).add_(fine)
        return _silu(self.mix(found)).add_(found)


class FieldNetwork(Predictor):
    def __init__(self, samples: int, width: int, components: int) -> None:
        super().__init__()
        self.samples, widths = samples, [_MAPS, width, 3 * width // 2, 2 * width, 2 * width]
        self.levels = nn.ModuleList(map(_Level, widths, widths[1:]))
        self.merges = nn.ModuleList(map(_Merge, widths[:1:-1], widths[-2:0:-1]))
        inputs, hidden = width + 3 * _WINDOW[0] * _WINDOW[1] + _OWN + samples + 1, 3 * width
        last = nn.Linear(hidden, 4 * components)
        self.head = nn.Sequential(
            nn.Linear(inputs, hidden), _silu, nn.Linear(hidden, hidden), _silu, last
        )
        with torch.no_grad():
            last.weight *= 0.1
            last.bias.zero_()[:components] = torch.linspace(-1.5, 1.5, components)

    def encode(self, context: Context) -> Encoded:
        tl = context.tl[:, : self.samples + 1]
        power, mean, spread = _statistics(tl, 1)
        statistics = torch.cat([decibels(power), mean, torch.log(spread + 0.05)], 1)
        weight = (context.clearance >= 0) + 1e-3
        sums = _paired(
            torch.cat([each * weight for each in (1, power, spread, mean, tl[:, :1])], 1)
        )
        weight = sums[:, :1]
        power, spread, mean, nominal = torch.split(sums[:, 1:] / weight, 1, 1)
        near = _smooth(sums[:, :3])
        far = _smooth(_smooth(near[:, :2]))
        around, depths = far[:, 1:] / far[:, :1], _paired(context.depth[:, None, None])
        level, clearance = decibels(around), context.water_depth[:, None, :, None] - depths
        maps = [
            *(_relative(each, level) for each in (decibels(power), mean, nominal)),
            _relative(decibels(near[:, 1:2] / near[:, :1]), level),
            (power / around).clamp(max=10) - 1,
            torch.log(spread + 0.05) - 1,
            torch.log(near[:, 2:] / near[:, :1] + 0.05) - 1,
            weight,
            *_geometry(level, context.range[:, None, :, None], depths, clearance),
        ]
        stacked = torch.cat(torch.broadcast_tensors(*maps), 1)
        found, pyramid = stacked.contiguous(memory_format=torch.channels_last), []
        for each in self.levels:
            pyramid.append(found := each(found, context.conditions))
        for merge, finer in zip(self.merges, pyramid[-2::-1], strict=True):
            found = merge(found, finer)
        return Encoded(found.float(), level, statistics)

    def cumulative(self, encoded: Encoded, at: Receivers, tl: Tensor) -> Tensor:
        own, pair = at.tl[..., : self.samples + 1], at.column / 2 - 0.25
        level = _between(encoded.level, at.row, pair)
        power, mean, spread = _statistics(own, 2)
        cells = window(encoded.statistics, at, _WINDOW).flatten(3)
        inputs = [
            _between(encoded.features, at.row / 2, pair / 2),
            _relative(cells[:, :, :2].flatten(2), level),
            cells[:, :, 2] - 1,
            _relative(torch.cat([own[..., :1], own[..., 1:].sort().values], 2), mean),
            *(_relative(each, level) for each in (decibels(power), mean)),
            torch.log(spread + 0.05) - 1,
            spread / 3 - 1,
            *((each - each.round().clamp(min=0))[..., None] for each in (at.row, at.column)),
            *_geometry(level, *(each[..., None] for each in (at.range, at.depth, at.clearance))),
        ]
        offset, pull, width, share = self.head(torch.cat(inputs, 2)).float().chunk(4, 2)
        sharpness = torch.exp(-0.5 - width.clamp(-6, 4))
        centre = mean + torch.sigmoid(pull) * (level - mean)
        standard = torch.addcmul(
            (-centre * sharpness - 2 * offset)[..., None], sharpness[..., None], tl
        )
        standard.detach().clamp_(-30, 30)  # beyond this, the sigmoid's tails are slow to work with
        with torch.autocast(tl.device.type, enabled=False):
            return (share.softmax(2)[:, :, None] @ standard.sigmoid_())[:, :, 0]


def _between(field: Tensor, row: Tensor, column: Tensor) -> Tensor:
    """By (batch, receiver, channel), interpolated. `grid_sample` would undo channels-last order."""
    cells, weights = (
        torch.arange(len(field), device=field.device)[:, None, None],
        row.new_ones(1, 1, 1),
    )
    for place, size in zip((row, column), field.shape[2:], strict=True):
        low, past = place.floor().long(), place - place.floor()
        ends = torch.stack([low, low + 1], 2).clamp(0, size - 1)
        cells = (cells[..., None] * size + ends[:, :, None]).flatten(2)
        weights = (weights[..., None] * torch.stack([1 - past, past], 2)[:, :, None]).flatten(2)
    table = field.permute(0, 2, 3, 1).flatten(0, 2)
    found = functional.embedding_bag(
        cells.flatten(0, 1), table, mode="sum", per_sample_weights=weights.flatten(0, 1)
    )
    return found.unflatten(0, row.shape)
