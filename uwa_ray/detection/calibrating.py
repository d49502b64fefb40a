"""Fitting an encoder's calibration to scenes that it never saw."""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from uwa_ray.detection.calibration import (
    BEARING_WITHIN,
    FALSE_ALARM,
    SNR_WITHIN,
    NoiseScores,
    features_of,
    threshold,
)
from uwa_ray.detection.encoder import Judgement
from uwa_ray.detection.front.evidence import Evidence
from uwa_ray.detection.truth import Truth
from uwa_ray.ocean.environment import Floats


def noise_scores(scores: Floats, truth: Truth) -> dict[str, NoiseScores]:
    return {
        str(name): NoiseScores.of(scores[~truth.present & (truth.background == name)])
        for name in np.unique(truth.background)
    }


def logistic_fit(features: Floats, outcomes: Any, weights: Any = 1.0) -> list[float]:
    """An intercept, and a slope for each feature. A weak prior keeps them finite."""
    design, signs = np.column_stack([np.ones(len(features)), features]), np.where(outcomes, 1, -1)

    def cost(slopes: Floats) -> tuple[float, Floats]:
        margins = signs * (design @ slopes)
        value = slopes @ slopes / 20 - (weights * log_expit(margins)).sum()
        return value, slopes / 10 - design.T @ (weights * signs * expit(-margins))

    return minimize(cost, np.zeros(design.shape[1]), jac=True).x.round(4).tolist()


def _even_odds(present: Any) -> Floats:
    """Weights that make scenes with and without a vessel count alike."""
    return 0.5 / np.where(present, present.mean(), 1 - present.mean())


def calibrate(evidence: Evidence, judged: Judgement, truth: Truth) -> dict[str, Any]:
    """The fields of a report are calibrated on the scenes that would get one."""
    noises, features = noise_scores(judged.presence, truth), features_of(evidence, judged)
    told, labels = (
        judged.presence > threshold(noises, FALSE_ALARM),
        truth.peak_labels(evidence.frequency),
    )
    outcomes = {
        "lines": (labels == 1, told[:, None] & np.isfinite(labels)),
        "bearing_deg": (
            truth.bearing_error(evidence.bearing) < BEARING_WITHIN,
            told & np.isfinite(evidence.cosine),
        ),
        "snr_db": (np.abs(judged.snr_db - truth.snr_db) < SNR_WITHIN, told),
    }
    slopes = {
        name: logistic_fit(features[name][rows], right[rows])
        for name, (right, rows) in outcomes.items()
    }
    slopes["present"] = logistic_fit(features["present"], truth.present, _even_odds(truth.present))
    return {"noise": noises, "line_sum": noise_scores(evidence.line_sum, truth), "slopes": slopes}
