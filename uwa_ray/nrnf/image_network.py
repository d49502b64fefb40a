"""The default network: a whole spectrum in one pass, as a sum over the source's images.

Spreading and delays are built in. The source's spectrum and directivity, both reflections, the
ambient noise and the error of the navigation are learnt, and so is a smooth remainder.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from uwa_ray.nrnf.images import images
from uwa_ray.nrnf.inputs import Field, Query, Scene
from uwa_ray.nrnf.source_spectrum import DECIBELS, SourceSpectrum, hats
from uwa_ray.nrnf.waveguide import likely_depths
from uwa_ray.training.layers import perceptron

_KNOTS, _ANGLES, _NEAREST = 16, 24, 0.1
_SEARCHED_POSES, _SEARCHED_BINS, _CEPSTRA = 300, 200, 1000
_SILENT = -5.0  # the logarithm of a reflection that was not found


def _layers(inputs: int, width: int, outputs: int) -> nn.Module:
    """They start by saying nothing."""
    layers = perceptron(inputs, width, outputs)
    for each in layers[-1].parameters():
        nn.init.zeros_(each)
    return layers


class _Paths(NamedTuple):
    amplitude: Tensor
    """By (pose, path, knot of frequency)."""
    phase: Tensor
    delays: Tensor
    """After the direct path, by (pose, node, path)."""
    variance: Tensor
    """Of each path's delay at one node."""


class ImageNetwork(Field):
    poses_at_once = 4  # so that the paths' terms stay in the processor's cache
    images: Tensor
    nodes: Tensor
    knot_omega: Tensor
    smooth: Tensor
    found: Tensor
    box: Tensor

    def __init__(self, scene: Scene, bounces: int, nodes: int, width: int) -> None:
        super().__init__()
        self.source = SourceSpectrum(scene)
        root = self.source.frequencies.sqrt()
        knots = torch.linspace(float(root[0]), float(root[-1]), _KNOTS)
        smooth = hats(root, knots).T
        self.register_buffer("knot_omega", 2 * math.pi * knots**2, persistent=False)
        self.register_buffer("smooth", smooth.contiguous(), persistent=False)
        rows = [torch.tensor(each, dtype=torch.float32) for each in images(bounces)]
        self.register_buffer("images", torch.stack(rows), persistent=False)
        self.register_buffer("box", torch.tensor([scene.low, scene.high]), persistent=False)
        # The sound speed, the water depth, the ambient level and the usual distance.
        self.register_buffer("found", torch.ones(4))
        self.waveguide = nn.Parameter(torch.zeros(2))
        # By the sine of the grazing angle: the logarithm of the size, and the phase.
        self.bottom = nn.Parameter(torch.zeros(_ANGLES, 2))
        self.surface = nn.Parameter(torch.zeros(()))
        # Logarithms of errors (m): in range, in depth, of a bounce at the surface and at the
        # bottom, and between the nodes in range.
        self.errors = nn.Parameter(torch.tensor([0.1, 0.02, 0.005, 0.01, 0.2]).log())
        self.taper = nn.Parameter(torch.tensor(0.3))
        self.register_buffer("nodes", torch.arange(nodes) - (nodes - 1) / 2, persistent=False)
        self.ambient = nn.Parameter(torch.zeros(_KNOTS))
        self.directivity = _layers(4, width, _KNOTS)
        self.remainder = _layers(7, width, 2 * _KNOTS)
        self.spread = nn.Parameter(torch.zeros(2))
        self.spread_by_bin = nn.Parameter(torch.zeros(len(root)))

    @property
    def sound_speed(self) -> Tensor:
        return self.found[0] + 10 * self.waveguide[0]

    @property
    def water_depth(self) -> Tensor:
        return self.found[1] + 0.2 * self.waveguide[1]

    def _paths(self, query: Query) -> _Paths:
        shift, sign, surface, bottom = self.images
        offset = query.receiver - query.source
        across = offset[:, :2].norm(dim=1, keepdim=True)
        down = query.receiver[:, 2:] - shift * self.water_depth - sign * query.source[:, 2:]
        length = (across**2 + down**2 + _NEAREST**2).sqrt()
        cosine, sine = across / length, down * sign / length
        aspect = (torch.atan2(offset[:, 0], offset[:, 1]) - query.yaw.deg2rad())[:, None]
        speed = (query.rpm.log() - self.source.knots.mean())[:, None].expand_as(sine)
        leaving = torch.stack([cosine * aspect.cos(), cosine * aspect.sin(), sine, speed], -1)
        angle = (sine.abs() * (_ANGLES - 1)).clamp(max=_ANGLES - 1.001)
        below = angle.long()
        reflection = torch.lerp(self.bottom[below], self.bottom[below + 1], angle.frac()[..., None])
        size = bottom * reflection[..., 0] + surface * self.surface - length.log()
        # An error of the pose moves each echo against the direct path.
        nearer = cosine - cosine[:, :1]
        moved = torch.stack([nearer, sine - sine[:, :1], surface * sine, bottom * sine, nearer], -1)
        lags = moved * self.errors.exp() / self.sound_speed
        delays = ((length - length[:, :1]) / self.sound_speed)[:, None]
        return _Paths(
            (size[..., None] + self.directivity(leaving)).exp(),
            3 * bottom * reflection[..., 1] + math.pi * surface,
            delays + self.nodes[:, None] * lags[:, None, :, -1],
            (lags[..., :-1] ** 2).sum(-1),
        )

    def _propagation(self, query: Query) -> tuple[Tensor, Tensor]:
        """The mean and the variance of the log intensity, over the errors of the pose.

        The error in range moves every echo together, so it is summed at a few nodes. What remains
        of the errors leaves exp(-ω² σ² / 2) of a path coherent, and makes the rest random.
        """
        paths, smooth = self._paths(query), self.smooth[:, query.bins]
        omega = 2 * math.pi * self.source.frequencies[query.bins]
        kept = (-0.5 * paths.variance[..., None] * self.knot_omega**2).clamp(min=-20).exp()
        steady = ((paths.amplitude * kept) @ smooth)[:, None]
        random = ((paths.amplitude**2 * (1 - kept**2)).sum(1) @ smooth)[:, None] + 1e-20
        angle = torch.addcmul(paths.phase[:, None, :, None], paths.delays[..., None], omega)
        real, imaginary = ((steady * each).sum(2) for each in (angle.cos(), angle.sin()))
        # The mean of a logarithm is under that of the mean: by Euler's constant, if all is random.
        total = real**2 + imaginary**2 + random
        logs = (total - 0.44 * random * (2 - random / total)).log()
        weights = torch.softmax(-(self.nodes**2) * self.taper, 0)[:, None]
        mean = (logs * weights).sum(1)
        with torch.no_grad():
            share = random / total
            return mean, (((logs - mean[:, None]) ** 2 + 1.64 * share * (2 - share)) * weights).sum(
                1
            )

    def _context(self, query: Query) -> Tensor:
        distance = (query.receiver - query.source).norm(dim=1, keepdim=True) + _NEAREST
        place = (query.source - self.box.mean(0)) / (self.box[1] - self.box[0]).max()
        depths = torch.stack([query.source[:, 2], query.receiver[:, 2]], 1) / self.found[3]
        speed = query.rpm.log()[:, None] - self.source.knots.mean()
        return torch.cat([(distance / self.found[3]).log(), place, depths, speed], 1).tanh()

    def forward(self, query: Query) -> tuple[Tensor, Tensor]:
        with torch.autocast(query.yaw.device.type, enabled=False):  # phases need every digit
            smooth, (travelled, variance) = self.smooth[:, query.bins], self._propagation(query)
            remainder = self.remainder(self._context(query)).unflatten(1, (2, -1)) @ smooth
            heard = self.source(query) + remainder[:, 0] + travelled
            ambient = self.found[2] + 3 * self.ambient @ smooth
            level = ambient + functional.softplus(heard - ambient)
            scatter, fading = self.spread.exp()
            variance = (
                4 * scatter
                + fading * variance * (DECIBELS * (heard - ambient).sigmoid().detach()) ** 2
            )
            doubt = remainder[:, 1] + self.spread_by_bin[query.bins]
            return DECIBELS * level, variance.sqrt() * doubt.exp()

    def _travelled(self, query: Query) -> Tensor:
        size = self.poses_at_once * len(self.smooth.T) // len(query.bins)
        parts = torch.arange(len(query.yaw)).split(size)
        return torch.cat([self._propagation(query.rows(some))[0] for some in parts])

    def _unexplained(self, query: Query, levels: Tensor) -> Tensor:
        """By any source spectrum, by each pose's overall level, and by the paths' ripples.

        Those may be as shallow as a third of the predicted ones, since other paths fill the nulls.
        """
        speeds, both = (
            hats(query.rpm.log(), self.source.knots),
            torch.stack([levels, self._travelled(query)]),
        )
        both = both - speeds @ (torch.linalg.pinv(speeds) @ both)
        heard, predicted = both - both.mean(2, keepdim=True)
        depth = (heard * predicted).sum() / (predicted.square().sum() + 1e-9)
        return heard - depth.clamp(1 / 3, 1) * predicted

    def _assume(self, speed: float, surface: bool, depth: float | None) -> None:
        """With no `depth` there is no bottom."""
        self.found[0], self.found[1] = speed, depth or 2 * float(self.box[1, 2])
        self.surface.fill_(-0.05 if surface else _SILENT)
        grazing = torch.linspace(0, 1, _ANGLES)
        self.bottom[:, 0] = (-4 * grazing).clamp(min=-1.2) if depth else _SILENT
        self.bottom[:, 1] = -math.pi / 3 * (1 - grazing / 0.4).clamp(min=0)

    def _search(self, query: Query, levels: Tensor) -> None:
        """For the sound speed with the surface's echo alone, and then for the bottom."""
        bins = query.bins[:: len(query.bins) // _SEARCHED_BINS + 1]
        few = slice(None, None, len(levels) // _SEARCHED_POSES + 1)

        def misfit(guess: tuple[float, bool, float | None]) -> float:
            self._assume(*guess)
            rest = self._unexplained(query.rows(few)._replace(bins=bins), levels[few][:, bins])
            return float(rest.square().mean())

        guesses = [(1500.0, False, None), *((each, True, None) for each in range(1400, 1600, 5))]
        speed, surface, _ = best = min(guesses, key=misfit)
        self._assume(*best)
        given = (
            query.source,
            query.receiver,
            self.source.frequencies,
            self._unexplained(query, levels),
        )
        source, receiver, frequencies, ripples = (each.double().numpy() for each in given)
        depths = likely_depths(source, receiver, frequencies, ripples, speed)
        self._assume(*min(((speed, surface, each) for each in (None, *depths)), key=misfit))

    @torch.no_grad()
    def start_from(self, query: Query, psd: Tensor) -> None:
        levels, some = psd / DECIBELS, slice(None, None, len(psd) // _CEPSTRA + 1)
        self.found[2] = levels.quantile(0.05, dim=0).min() - 1
        self.found[3] = (query.receiver - query.source).norm(dim=1).median() + _NEAREST
        self._search(query.rows(some), levels[some])
        self.source.start_from(query, levels - self._travelled(query))
