"""WAV and FLAC files, read a stretch at a time."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from uwa_ray.errors import InputError, require_file

Samples: TypeAlias = NDArray[np.float32]
"""By (channel, time). Full scale is 1."""

SUFFIXES = (".wav", ".flac")
MOST_CHANNELS, HIGHEST_RATE = 256, 1_000_000_000
_AT_ONCE = 2**20
_RAILS = {"PCM_U8": 1 - 2**-6, "PCM_S8": 1 - 2**-6}
_RAIL, _CLIPPED_SHARE = 1 - 2**-14, 1e-4


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        with soundfile.SoundFile(require_file(path)) as file:
            yield file
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"{path.name} cannot be read as WAV or FLAC: {error.error_string}"
        ) from None


@dataclass(frozen=True)
class Recording:
    """The channels of one or more files, aligned at their start and as long as the shortest."""

    paths: tuple[Path, ...]
    rate: int
    channels: int
    lengths: tuple[int, ...]
    """The frames of each file."""
    rail: float
    """A sample this large is at the end of the converter's range."""

    def __str__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return ", ".join(path.name for path in self.paths[:2]) + ", ..." * (len(self.paths) > 2)

    @property
    def frames(self) -> int:
        return min(self.lengths)

    @property
    def seconds(self) -> float:
        return self.frames / self.rate

    def read(self, start: int = 0, stop: int | None = None) -> Samples:
        """Frames `start` to `stop`. In memory, the channels of a frame lie together."""
        count, parts = min(self.frames if stop is None else stop, self.frames) - start, []
        for path in self.paths:
            with _opened(path) as file:
                file.seek(start)
                parts.append(part := file.read(count, "float32", always_2d=True))
            if len(part) < count:
                raise InputError(f"{path.name} is cut short: it holds less than its header says")
            if not np.isfinite(part.sum(dtype=np.float32)):
                raise InputError(f"{path.name} holds samples that are not finite numbers")
        return (np.hstack(parts) if parts[1:] else parts[0]).T

    def resampled(
        self, rate: int, start: float, seconds: float
    ) -> tuple[Samples, NDArray[np.bool_]]:
        """So many seconds from `start` at another rate, and whether each channel is clipped."""
        first, size = round(start * self.rate), _AT_ONCE // self.channels
        stop = min(first + round(seconds * self.rate), self.frames)
        stream = soxr.ResampleStream(self.rate, rate, self.channels)
        parts, clipped, offset = [], np.zeros(self.channels, bool), None
        for i in range(first, stop, size):
            clipped |= self.clipped(sound := self.read(i, min(i + size, stop)))
            # The filter would ring at the step up to an offset, and give a dead channel a signal.
            offset = sound[:, 0].copy() if offset is None else offset
            parts.append(stream.resample_chunk(sound.T - offset, last=i + size >= stop))
        return np.ascontiguousarray(np.concatenate(parts).T), clipped

    def clipped(self, samples: Samples) -> NDArray[np.bool_]:
        """Along the last axis, whether over one sample in 10,000 sits at full scale."""
        if max(samples.max(initial=0), -samples.min(initial=0)) < self.rail:
            return np.zeros(samples.shape[:-1], bool)
        size = np.abs(samples)  # a file of floating point may rightly go beyond 1
        return ((size >= self.rail) & (size <= 1)).mean(axis=-1) > _CLIPPED_SHARE


def open_recording(paths: Sequence[Path]) -> Recording:
    """Only the headers are read."""
    headers = []
    for path in paths:
        with _opened(path) as file:
            headers.append((file.samplerate, file.channels, file.frames, file.subtype))
        if not 0 < headers[-1][2] < 2**62:
            raise InputError(f"{path.name} holds no sound, or does not state its length")
    rates, channels, lengths, subtypes = zip(*headers, strict=True)
    if other := [i for i, rate in enumerate(rates) if rate != rates[0]]:
        raise InputError(
            f"{paths[0].name} is sampled at {rates[0]} Hz and {paths[other[0]].name} at "
            f"{rates[other[0]]} Hz. The channels of one array share a rate"
        )
    if sum(channels) > MOST_CHANNELS or rates[0] > HIGHEST_RATE:
        raise InputError(
            f"{paths[0].name}: {sum(channels)} channels at {rates[0]:,} Hz is over the limit of "
            f"{MOST_CHANNELS} channels or of {HIGHEST_RATE:,} Hz"
        )
    rail = min(_RAILS.get(each, _RAIL) for each in subtypes)
    return Recording(tuple(paths), rates[0], sum(channels), lengths, rail)


def _in_counting_order(path: Path) -> list[str | int]:
    """ch2 comes before ch10."""
    return [int(each) if i % 2 else each for i, each in enumerate(re.split(r"(\d+)", str(path)))]


def sound_files(paths: Sequence[Path]) -> list[Path]:
    """The files as they are given, and for a folder every WAV and FLAC file under it."""
    found = []
    for path in paths:
        within = [each for each in path.rglob("[!.]*") if each.suffix.lower() in SUFFIXES]
        if path.is_dir() and not within:
            raise InputError(f"the folder {path} has no WAV or FLAC file")
        found += sorted(within, key=_in_counting_order) or [path]
    if not found:
        raise InputError("give a recording")
    return found
