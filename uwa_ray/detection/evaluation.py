"""A detector's scores on a store, beside the classical detector's."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binomtest

from uwa_ray.detection.calibrating import noise_scores
from uwa_ray.detection.calibration import (
    BEARING_WITHIN,
    FALSE_ALARM,
    SNR_WITHIN,
)
from uwa_ray.detection.engine import sea
from uwa_ray.detection.finding import Weighed
from uwa_ray.detection.model import Model
from uwa_ray.detection.ranging import RANGE_WITHIN, Steepness
from uwa_ray.detection.store import Rows, SceneStore
from uwa_ray.detection.truth import Truth
from uwa_ray.ocean.environment import Floats

_LOWEST_OVERALL, _SECTIONS = -30, 72


class Answers(NamedTuple):
    """One detector's, by scene. It need not give them all."""

    present: Any
    bearing: Any = None
    lines: Any = None
    snr_db: Any = None
    ranges: Any = None
    """The median, and the ends of the interval."""


def _mean(values: Floats) -> float | None:
    return float(values[finite].mean()) if (finite := np.isfinite(values)).any() else None


def _f1(counts: Any) -> float:
    found, false, missed = counts.sum(axis=0)
    return float(200 * found / max(2 * found + false + missed, 1))


def _row(answers: Answers, truth: Truth, some: Any, median_range: float) -> dict[str, Any]:
    told = some & answers.present
    row = {"cases": int(some.sum()), "detected": _mean(answers.present[some])}
    if answers.bearing is not None:
        error = truth.bearing_error(answers.bearing)[told]
        # The mean absolute error of an estimate that reaches the bound.
        bound = truth.bearing_bound[told][np.isfinite(error)] * np.sqrt(2 / np.pi)
        row |= {"bearing_mae_deg": _mean(error), "bearing_bound_deg": _mean(bound)}
    if answers.lines is not None:
        row["line_f1"] = _f1(
            truth.line_counts(np.where(answers.present[:, None], answers.lines, np.nan))[some]
        )
    if answers.snr_db is not None:
        row["snr_mae_db"] = _mean(np.abs(answers.snr_db - truth.snr_db)[told])
    if answers.ranges is not None:
        told &= np.isfinite(answers.ranges[:, 0])
        (median, low, high, _), true = answers.ranges[told].T, truth.range[told]
        row |= {
            "range_mae_m": _mean(np.abs(median - true)),
            "range_coverage": _mean((low <= true) & (true <= high)),
        }
        row |= {
            "range_interval_m": _mean(high - low),
            "constant_range_mae_m": _mean(np.abs(median_range - true)),
        }
    return row


def scores(store: SceneStore, rows: Rows, entrants: dict[str, Answers]) -> dict[str, Any]:
    """By background and entrant. `overall` is of the SNRs from -30 dB up, as the paper's is."""
    truth, campaign = Truth.of(store, rows), store.campaign
    whole = store.arrays.sizes["hydrophone"] * campaign["seconds"]
    nominal = truth.snr_db + 10 * np.log10(
        store.read("hydrophones", rows) * store.read("seconds", rows) / whole
    )
    levels = np.array(campaign["snr"])
    level = levels[np.abs(np.nan_to_num(nominal)[:, None] - levels).argmin(axis=1)]

    def of(answers: Answers, within: Any) -> dict[str, Any]:
        alarms, targets = answers.present[within & ~truth.present], within & truth.present
        middle = float(np.mean(campaign["ranges"]))
        return {
            "noise_cases": len(alarms),
            "false_alarm": float(alarms.mean()),
            "false_alarm_interval": list(
                map(float, binomtest(int(alarms.sum()), len(alarms)).proportion_ci())
            ),
            "by_snr": {
                f"{each:g}": _row(answers, truth, targets & (level == each), middle)
                for each in levels
            },
            "overall": _row(answers, truth, targets & (level >= _LOWEST_OVERALL), middle),
        }

    return {
        "simulated": True,
        "stated_false_alarm": FALSE_ALARM,
        "backgrounds": {
            str(background): {
                name: of(each, truth.background == background) for name, each in entrants.items()
            }
            for background in dict.fromkeys(truth.background)
        },
    }


def _ranges(store: SceneStore, weighed: Weighed, present: Any) -> Floats:
    """Each in the section along the bearing that was found."""
    relief, seen, span = store.arrays["relief"].values, weighed.evidence, store.campaign["ranges"]

    @cache
    def steepness(section: int) -> Steepness:
        return Steepness.of(
            sea.along(relief, section * 360 / _SECTIONS),
            sea.ARRAY_DEPTH,
            span[0],
            span[1],
            sea.SOUND_SPEED,
        )

    found = np.full((len(present), 4), np.nan)
    for i in np.flatnonzero(present & np.isfinite(seen.cosine)):
        found[i] = (
            steepness(round(seen.bearing[i] * _SECTIONS / 360)).range(
                seen.cosine[i], seen.cosine_sd[i]
            )
            or np.nan
        )
    return found


def _baselines(store: SceneStore, weighed: Weighed, backgrounds: Any) -> dict[str, Answers]:
    """Their thresholds are set on the calibration scenes: for line F1, and for false alarms.

    Unlike the model, they are given a threshold for each background.
    """
    known, truth = store.evidence(rows := store.rows("calibration")), Truth.of(store, rows)
    seen, present = weighed.evidence, {}
    for name in ("classical", "line_sum"):
        noises = noise_scores(getattr(known, name), truth)
        least = {background: each.threshold(FALSE_ALARM) for background, each in noises.items()}
        present[name] = getattr(seen, name) > np.array([least[each] for each in backgrounds])

    def lines(evidence: Any, least: float) -> Floats:
        return np.where(evidence.cfar_surprise > least, evidence.cfar_frequency, np.nan)

    faintest = max(
        range(6, 20), key=lambda each: _f1(truth.line_counts(lines(known, each))[truth.present])
    )
    bearing = np.where(np.isfinite(seen.cosine), seen.cfar_bearing, np.nan)
    return {
        "classical": Answers(present["classical"], bearing, lines(seen, faintest)),
        "line_sum": Answers(present["line_sum"]),
    }


def _reliability(weighed: Weighed, truth: Truth, answers: Answers) -> dict[str, Any]:
    """For each field that is reported, its mean confidence and how often it is right."""
    told, sure = answers.present, weighed.confidence
    labels = truth.peak_labels(weighed.evidence.frequency)
    pairs = {
        "lines": (sure["lines"], labels == 1, np.isfinite(answers.lines + labels) & told[:, None]),
        "bearing_deg": (
            sure["bearing_deg"],
            truth.bearing_error(answers.bearing) < BEARING_WITHIN,
            told & np.isfinite(answers.bearing),
        ),
        "snr_db": (sure["snr_db"], np.abs(answers.snr_db - truth.snr_db) < SNR_WITHIN, told),
        "range_m": (
            answers.ranges[:, 3],
            np.abs(answers.ranges[:, 0] / truth.range - 1) < RANGE_WITHIN,
            np.isfinite(answers.ranges[:, 0]),
        ),
        "present": (sure["present"], truth.present, told),
    }
    return {
        name: {"stated": _mean(stated[rows]), "right": _mean(right[rows])}
        for name, (stated, right, rows) in pairs.items()
    }


def scored_rows(store: SceneStore, card: dict[str, Any]) -> Rows:
    return (
        store.rows("test") if card["data"] == store.mark else np.arange(store.arrays.sizes["scene"])
    )


def evaluate(model: Model, store: SceneStore, shown: bool) -> dict[str, Any]:
    weighed = Weighed.by(model, store.evidence(rows := scored_rows(store, model.card)))
    seen, present = weighed.evidence, weighed.judged.presence > model.threshold(FALSE_ALARM)
    answers = Answers(
        present,
        np.where(np.isfinite(seen.cosine), seen.bearing, np.nan),  # a line's may be the mirror
        np.where(weighed.reported_peaks(), seen.frequency, np.nan),
        weighed.judged.snr_db,
        _ranges(store, weighed, present),
    )
    found = scores(
        store, rows, {"model": answers} | _baselines(store, weighed, store.read("background", rows))
    )
    return found | {"confidence": _reliability(weighed, Truth.of(store, rows), answers)}
