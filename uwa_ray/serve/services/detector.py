"""Uploaded recordings to reports."""

import re
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from uwa_ray.detection.detector import Options, _recordings, listen
from uwa_ray.detection.model import KIND, Model, load_model
from uwa_ray.detection.ranging import FREQUENCIES
from uwa_ray.detection.surroundings import Surroundings
from uwa_ray.errors import blaming
from uwa_ray.scenario.loading import read_yaml, validate
from uwa_ray.serve.budget import Budget
from uwa_ray.serve.inputs import DetectionQuery, Upload
from uwa_ray.serve.replies import Reply, TooLarge, as_json
from uwa_ray.serve.services.base import Service
from uwa_ray.serve.services.scenarios import CHECK_SOLVES, read_scenario
from uwa_ray.serve.shelf import Shelf
from uwa_ray.signals.geometry import read_geometry
from uwa_ray.signals.recording import Recording, Samples

_TRAINING = "Make one with `uwa-ray train detector`, and start the server with --models"
_ADVICE = "Send a shorter recording or fewer channels, or run `uwa-ray detect`"
_SECONDS_PER_SAMPLE, _SECONDS_PER_CHANNEL_SECOND = 1e-8, 2e-4


@dataclass(frozen=True)
class _MeteredRecording(Recording):
    """The work on a stretch depends on the array, so it is checked again before each."""

    budget: Budget

    def read(self, start: int = 0, stop: int | None = None) -> Samples:
        self.budget.require(0)
        return super().read(start, stop)


def _saved(upload: Upload, folder: Path) -> Path:
    """In a folder of its own, under what is harmless of its name, since messages give that."""
    name = re.sub(r"[\x00-\x1f:*?\"|]", "_", re.split(r"[/\\]", upload.name)[-1])
    name = name.encode(errors="replace")[-100:].decode(errors="ignore").strip(". ")
    (path := Path(tempfile.mkdtemp(dir=folder), name or "upload")).write_bytes(upload.content)
    return path


class Detector(Service):
    @cached_property
    def shelf(self) -> Shelf[Model]:
        return Shelf(self.folders["models"], KIND, load_model, _TRAINING)

    def warm_up(self, budget: Budget) -> None:
        self.shelf.get()

    def _require_short(self, budget: Budget, recordings: list[Recording]) -> None:
        """From the headers alone, since a small FLAC file can hold days of silence."""
        seconds = sum(each.seconds for each in recordings)
        samples = sum(each.frames * each.channels for each in recordings)
        if seconds > self.limits.audio_seconds or samples > self.limits.audio_samples:
            raise TooLarge(
                f"recording: {seconds:,.0f} s in {samples:,} samples is over the limit of "
                f"{self.limits.audio_seconds:,g} s or of {self.limits.audio_samples:,.0f} samples"
            )
        heard = sum(each.seconds * each.channels for each in recordings)
        budget.require(_SECONDS_PER_SAMPLE * samples + _SECONDS_PER_CHANNEL_SECOND * heard)

    def _surroundings(self, budget: Budget, path: Path, options: Options) -> Surroundings:
        with blaming("environment"):
            found = read_scenario(
                read_yaml(path),
                self.folders["data"],
                budget,
                self.limits.cells,
                lambda scenario, _: Surroundings(scenario, options.sound_speed),
            )
        solves = CHECK_SOLVES * len(FREQUENCIES)
        budget.advising("Shorten the environment's range").require(
            solves * max(found.study.estimate_seconds())
        )
        return found

    def detect(
        self,
        budget: Budget,
        uploads: list[Upload],
        array: Upload | None,
        environment: Upload | None,
        query: DetectionQuery,
    ) -> Reply:
        given = query.model_dump(include=set(Options.model_fields), exclude_none=True)
        options, budget = validate(Options, given, Path()), budget.advising(_ADVICE)
        model, reports = self.shelf.get(query.model), list[dict[str, Any]]()
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            geometry = read_geometry(_saved(array, folder)) if array else None
            recordings = _recordings([_saved(each, folder) for each in uploads], geometry)
            self._require_short(budget, recordings)
            sea = environment and self._surroundings(budget, _saved(environment, folder), options)
            for each in recordings:
                metered = _MeteredRecording(**vars(each), budget=budget)
                heard = listen(metered, geometry, model, options, sea)
                view = {"view": heard.view()._asdict()} if query.view else {}
                reports.append(heard.report.model_dump(mode="json") | view)
        return as_json(reports if reports[1:] else reports[0])
