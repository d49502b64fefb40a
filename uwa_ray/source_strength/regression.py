"""Least squares for one form: linear in its terms, and a search over its few other coefficients."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from uwa_ray.ocean.environment import Floats
from uwa_ray.source_strength.forms import FORMS, Form, feature, sound_speed
from uwa_ray.source_strength.model import Law
from uwa_ray.source_strength.readings import Readings

_RIDGE = 1e-5
"""On z-scored features: too small to move what the data decide, and it keeps the rest finite."""


def _search_space(form: Form, readings: Readings) -> tuple[Floats, float, float]:
    """Where the coefficients `form.shapes` start, and their bounds."""
    low, high = readings.frequency.min(), readings.frequency.max()
    if form.shapes == ("radius",):
        # The last null on a piston's axis, near a² / 2λ, stays short of the nearest receiver.
        wavelength = sound_speed(readings.water) / high
        most = float(np.sqrt(1.5 * wavelength * readings.reference_distance.min()))
        return np.array([most / 2]), most / 100, most
    return np.geomspace(low / 2, high * 2, len(form.shapes)) / 1000, low / 1e4, high / 100


def _with_shapes(
    name: str, shapes: dict[str, float], readings: Readings, log_source: Floats
) -> tuple[Law, Floats]:
    """The best law with these `shapes`, and its residuals."""
    form, scales = FORMS[name], {}
    design = np.empty((len(log_source), len(form.terms)), order="F")
    for term, column in zip(form.terms, design.T, strict=True):
        column[:] = feature(term, readings, shapes)
        if term in form.standardized:
            mean, deviation = float(column.mean()), float(column.std())
            varies = deviation > 1e-9 * abs(mean)
            scales[term] = mean, deviation if varies else abs(mean) or 1.0
            column[:] = (column - mean) / scales[term][1]
    target = log_source - form.offset(readings, shapes)
    ridge = _RIDGE * np.sqrt(len(target)) * np.eye(len(form.terms)) * bool(scales)
    solution = np.linalg.lstsq(np.vstack([design, ridge]), np.r_[target, np.zeros(len(ridge))])[0]
    coefficients = dict(zip(form.terms, solution.tolist(), strict=True)) | shapes
    return Law(form=name, coefficients=coefficients, scales=scales), target - design @ solution


def solve(name: str, readings: Readings, log_source: Floats) -> Law:
    """The form `name` with the least squared error in log10 of the source intensity."""
    form = FORMS[name]
    if not form.shapes:
        return _with_shapes(name, {}, readings, log_source)[0]

    def at(logs: Floats) -> tuple[Law, Floats]:
        shapes = dict(zip(form.shapes, np.exp(logs).tolist(), strict=True))
        return _with_shapes(name, shapes, readings, log_source)

    start, low, high = _search_space(form, readings)
    found = least_squares(
        lambda logs: at(logs)[1],
        np.log(start),
        bounds=np.log([low, high]),
        diff_step=1e-5,
        ftol=1e-4,
        max_nfev=20,
    )
    return at(found.x)[0]


def held_out(name: str, readings: Readings, log_source: Floats, folds: NDArray[np.intp]) -> Floats:
    """Each pair's log10 source intensity, as predicted by a fit to the other folds."""
    predicted = np.empty_like(log_source)
    for fold in np.unique(folds):
        test = folds == fold
        law = solve(name, readings.take(~test), log_source[~test])
        predicted[test] = law.log_source(readings.take(test))
    return predicted
