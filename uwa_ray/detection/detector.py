"""Recordings to reports."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from pydantic import Field

from uwa_ray.detection import explanation
from uwa_ray.detection.calibration import FALSE_ALARM, MOST_FALSE_ALARMS
from uwa_ray.detection.finding import Weighed
from uwa_ray.detection.front.evidence import Evidence
from uwa_ray.detection.listening import Listener, Stretch, refuse_unfit
from uwa_ray.detection.model import Model, load_model
from uwa_ray.detection.report import Confidence, Finding, Report
from uwa_ray.detection.view import View, view_of
from uwa_ray.errors import InputError, imported
from uwa_ray.scenario.fields import Part, WaterSpeed
from uwa_ray.scenario.loading import ScenarioLike, validate
from uwa_ray.signals.geometry import Geometry, read_geometry
from uwa_ray.signals.recording import Recording, open_recording, sound_files

Location: TypeAlias = str | os.PathLike[str]
_WORTH_RAY = 20_000  # seconds of one channel, in all


class Options(Part):
    false_alarm: Annotated[float, Field(ge=1e-9, le=MOST_FALSE_ALARMS)] = FALSE_ALARM
    """The chance that a recording of noise is called a vessel."""
    sound_speed: WaterSpeed = 1500.0
    """At the array, in m/s."""


@dataclass(frozen=True)
class Heard:
    report: Report
    best: Stretch
    """The one that the report is of."""
    weighed: Weighed | None

    def view(self) -> View:
        """What a picture of that stretch shows."""
        return view_of(self.best)


def _finding(
    stretch: Stretch, weighed: Weighed | None, threshold: float, surroundings: Any
) -> Finding:
    if weighed is None or (seen := stretch.evidence) is None:
        found = Finding(present=False, probability=0.0, confidence=Confidence(present=1.0))
    else:
        present, geometry = bool(weighed.judged.presence[0] > threshold), stretch.geometry
        ranged = present and surroundings and np.isfinite(seen.cosine)
        distance = (
            surroundings.steepness(seen.bearing).range(seen.cosine, seen.cosine_sd)
            if ranged
            else None
        )
        found = weighed.finding(
            0, present, geometry.axis if geometry and geometry.plan == "line" else None, distance
        )
    found.start_s, found.end_s = round(stretch.start, 2), round(stretch.end, 2)
    return found


def listen(
    recording: Recording,
    geometry: Geometry | None,
    model: Model,
    options: Options | None = None,
    surroundings: Any = None,
) -> Heard:
    """One stretch is in memory at a time. Range needs `surroundings`."""
    options, timeline, best = options or Options(), [], None
    listener = Listener(recording, geometry, options.sound_speed)
    for stretch in listener:
        weighed = stretch.evidence and Weighed.by(model, Evidence.stacked([stretch.evidence]))
        timeline.append(
            _finding(stretch, weighed, model.threshold(options.false_alarm), surroundings)
        )
        score = weighed.judged.presence[0] if weighed else -np.inf
        if best is None or score > best[0]:
            best = score, stretch, weighed
    assert best is not None
    _, stretch, weighed = best
    # Each stretch is another chance of a false alarm.
    found = _finding(
        stretch, weighed, model.threshold(options.false_alarm / len(timeline)), surroundings
    )
    notes = listener.notes()
    if weighed is None:
        notes.append("The recording is silent.")
    elif not found.present and any(each.present for each in timeline):
        notes.append(
            f"Among {len(timeline)} stretches, noise alone could give the timeline's detections."
        )
    if found.present and surroundings and found.range_m is None:
        notes.append(
            "Range needs an array that covers an area, and a sea that carries sound to it."
        )
    report = Report(
        **dict(found),
        explanation=explanation.filled(explanation.plain_words(found), found),
        recording=recording.name,
        false_alarm=options.false_alarm,
        timeline=timeline,
        notes=notes,
    )
    return Heard(report, stretch, weighed)


class _Job(NamedTuple):
    geometry: Geometry | None
    model: Model
    options: Options
    surroundings: Any
    language: Any
    picture: Path | None


def _report(job: _Job, recording: Recording) -> dict[str, Any]:
    heard = listen(recording, job.geometry, job.model, job.options, job.surroundings)
    if job.language and heard.weighed:
        job.language.explain(heard.report, heard.weighed, job.surroundings)
    if job.picture:
        imported("pictures.detection").plot_detection(heard.report, heard.view(), job.picture)
    return heard.report.model_dump(mode="json")


def _recordings(paths: list[Path], geometry: Geometry | None) -> list[Recording]:
    files = [open_recording([path]) for path in paths]
    each_whole = not geometry or all(each.channels == len(geometry) for each in files)
    found = files if each_whole else [open_recording(paths)]
    for each in found:
        refuse_unfit(each, geometry)
    return found


def detect(
    recordings: Location | Sequence[Location],
    *,
    array: Any = None,
    environment: ScenarioLike | None = None,
    model: Model | Location | None = None,
    language: Location | None = None,
    false_alarm: float = FALSE_ALARM,
    sound_speed: float = 1500.0,
    picture: Location | None = None,
    address: str | None = None,
    progress: bool = True,
) -> Any:
    """The report of a WAV or FLAC recording, or a list of them for several or for a folder.

    `array` is a geometry file, or x, y and z by channel. Several files are then the channels of one
    recording, unless each has them all. `language` is the folder of a language stage, or `language`
    for the shipped one. Hours of separate recordings are shared out on Ray.
    """
    options = validate(Options, {"false_alarm": false_alarm, "sound_speed": sound_speed}, Path())
    given = [
        Path(each)
        for each in ([recordings] if isinstance(recordings, str | os.PathLike) else recordings)
    ]
    named = isinstance(array, str | os.PathLike)
    geometry = (
        read_geometry(Path(array)) if named else None if array is None else Geometry.of(array)
    )
    found, loaded = _recordings(sound_files(given), geometry), load_model(model)
    if picture and len(found) > 1:
        raise InputError(f"a picture is of one recording, and there are {len(found)}")
    job = _Job(
        geometry,
        loaded,
        options,
        None
        if environment is None
        else imported("detection.surroundings").Surroundings(environment, sound_speed),
        language and imported("detection.language.model").load_model(language).beside(loaded),
        imported("pictures.sections").picture_path(picture) if picture else None,
    )
    if len(found) == 1:
        report = _report(job, found[0])
        return [report] if len(found[0].paths) == 1 and given[0].is_dir() else report
    return _many(job, found, address, progress)


def _many(job: _Job, recordings: list[Recording], address: str | None, shown: bool) -> list[Any]:
    from uwa_ray import cluster
    from uwa_ray.montecarlo.scheduling import in_order
    from uwa_ray.progress import progress_bar

    shared = address or sum(each.seconds * each.channels for each in recordings) > _WORTH_RAY
    reports = []
    with (
        cluster.connect(address) if shared else nullcontext(),
        progress_bar("Recordings", len(recordings), 0, shown) as advance,
    ):
        for each in (
            in_order(_report, job, recordings)
            if shared
            else (_report(job, each) for each in recordings)
        ):
            reports.append(each)
            advance(1)
    return reports
