"""How well the data fix each coefficient, given that pairs share recordings."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from uwa_ray.ocean.environment import Floats
from uwa_ray.source_strength.forms import FORMS, RELAXATIONS
from uwa_ray.source_strength.model import LEVEL, Law
from uwa_ray.source_strength.pairs import Pairs

_MOST_INFLATION = 1000.0
"""Beyond this, the other coefficients can imitate over 99.9% of a coefficient's effect."""
_STEP = 1e-4


@dataclass(frozen=True)
class Coefficient:
    value: float
    interval: tuple[float, float] | None
    """None if the data cannot identify it."""


def student_quantile(pairs: Pairs) -> float:
    return float(stdtrit(pairs.groups - 1, (1 + LEVEL) / 2))


def _jacobian(law: Law, pairs: Pairs) -> Floats:
    """By (pair, coefficient): of the terms, then of the logarithm of each shape."""
    form, at = FORMS[law.form], pairs.readings
    columns = [law.column(term, at) for term in form.terms]
    for shape in form.shapes:
        moved = law.coefficients | {shape: law.coefficients[shape] * np.exp(_STEP)}
        change = law.model_copy(update={"coefficients": moved}).log_source(at) - law.log_source(at)
        # A z-scored feature keeps a mean of zero as its shape changes.
        columns.append((change - change.mean() * bool(law.scales)) / _STEP)
    return np.column_stack(columns)


def _jackknife(basis: Floats, residuals: Floats, pairs: Pairs) -> Floats:
    """By (group, column of the orthonormal `basis`): the fit's change without that group."""
    size = basis.shape[1]
    overlap, pull = np.zeros((pairs.groups, size, size)), np.zeros((pairs.groups, size, 1))
    np.add.at(overlap, pairs.group, basis[:, :, None] * basis[:, None, :])
    np.add.at(pull, pairs.group, (basis * residuals[:, None])[..., None])
    return (np.linalg.pinv(np.eye(size) - overlap, 1e-9, hermitian=True) @ pull)[..., 0]


def coefficients(law: Law, pairs: Pairs) -> dict[str, Coefficient]:
    """With intervals from a jackknife that leaves out one group of pairs at a time."""
    form = FORMS[law.form]
    names = [*form.terms, *form.shapes]
    if not names or len(pairs.group) <= len(names):
        return {name: Coefficient(law.coefficients[name], None) for name in names}
    jacobian = _jacobian(law, pairs)
    norms = np.maximum(np.linalg.norm(jacobian, axis=0), 1e-6)
    basis, sizes, turns = np.linalg.svd(jacobian / norms, full_matrices=False)
    inverse, seen = turns / np.maximum(sizes, 1e-9)[:, None], sizes > 1e-7
    residuals = pairs.log_source - law.log_source(pairs.readings)
    changes = _jackknife(basis[:, seen], residuals, pairs) @ inverse[seen] / norms
    errors = np.sqrt((changes**2).sum(axis=0) * (1 - 1 / pairs.groups))
    widths = dict(zip(names, (student_quantile(pairs) * errors).tolist(), strict=True))
    inflations = dict(zip(names, (inverse**2).sum(axis=0), strict=True))
    vague = {name for name in names if inflations[name] > _MOST_INFLATION}
    vague |= {shape for shape in form.shapes if widths[shape] > np.log(10)}
    vague |= {strength for strength, shape in RELAXATIONS.items() if shape in vague}

    def interval(name: str) -> tuple[float, float]:
        value, width = law.coefficients[name], widths[name]
        if name in form.shapes:
            return value * float(np.exp(-width)), value * float(np.exp(width))
        return value - width, value + width

    return {
        name: Coefficient(law.coefficients[name], None if name in vague else interval(name))
        for name in names
    }
