"""Pairs of a nearer and a farther recording of the same signal, and folds that keep them apart."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from uwa_ray.errors import InputError
from uwa_ray.ocean.environment import Floats, Seawater
from uwa_ray.source_strength.measurements import Measurements
from uwa_ray.source_strength.readings import FRESH, Readings

FOLDS = 4
"""Each fit then learns from 75% of the pairs, as the paper's does."""
MOST_PAIRS = 50_000


@dataclass(frozen=True)
class Pairs:
    readings: Readings
    """The farther recording, with the nearer one's distance as its reference."""
    log_source: Floats
    """log10 of the nearer recording's intensity."""
    recordings: NDArray[np.intp]
    """By (pair, nearer or farther): rows of the measurements."""
    group: NDArray[np.intp]
    """Counted from 0. No recording is in two groups."""
    grouped_by: str
    notes: list[str]

    @property
    def groups(self) -> int:
        return int(self.group.max()) + 1

    def folds(self, seed: int = 0) -> NDArray[np.intp]:
        return (np.random.default_rng(seed).permutation(self.groups) % FOLDS)[self.group]

    def random_folds(self, seed: int = 0) -> NDArray[np.intp]:
        """The paper's way, which puts some recordings on both sides."""
        return np.random.default_rng(seed).permutation(len(self.group)) % FOLDS


def _rounded(values: Floats) -> list[float]:
    """So that 10 cm and 0.1 m are one number."""
    return [float(f"{each:.9g}") for each in values]


def form_pairs(measured: Measurements, water: Seawater = FRESH) -> Pairs:
    """Every two distances of each series: one frequency, under one set of conditions."""
    series = ["frequency", *(f"its {name}" for name in measured.conditions)]
    columns = _rounded(measured.frequency), *measured.conditions.values()
    rows = pd.DataFrame(dict(zip(series, columns, strict=True)))
    rows["distance"] = _rounded(measured.distance)
    rows["repeat"] = rows.groupby([*series, "distance"], dropna=False).cumcount()
    rows["series"] = rows.groupby([*series, "repeat"], dropna=False).ngroup()
    sizes = rows["series"].value_counts()
    if (count := (sizes * (sizes - 1) // 2).sum()) > MOST_PAIRS:
        raise InputError(f"its rows make {count:,} pairs, and the limit is {MOST_PAIRS:,}")
    ordered = rows.sort_values(["series", "distance"]).reset_index()
    both = ordered.merge(
        ordered[["series", "distance", "index"]], on="series", suffixes=("", "_far")
    )
    both = both[both["distance"] < both["distance_far"]]
    shared = " and ".join(["frequency", *measured.conditions])
    if (found := both["series"].nunique()) < FOLDS:
        raise InputError(
            f"a fit needs at least {FOLDS} signals that were each recorded at two or more "
            f"distances, with the same {shared}. It has {found}"
        )
    recordings = both[["index", "index_far"]].to_numpy()
    notes = []
    if rows["repeat"].any():
        notes.append(
            f"Some rows share their distance and {shared}, and are paired in the order of the "
            "file. If a column tells them apart, name it with --match."
        )
    if unused := len(rows) - len(np.unique(recordings)):
        notes.append(f"Rows with no partner at another distance are left out: {unused:,}.")
    grouped_by = "frequency" if both["frequency"].nunique() >= FOLDS else "series"
    near, far = measured.intensity[recordings.T]
    distance, reference, frequency = both[["distance_far", "distance", "frequency"]].to_numpy().T
    readings = Readings(far, distance, reference, frequency, water)
    group = np.unique(both[grouped_by], return_inverse=True)[1]
    return Pairs(readings, np.log10(near), recordings, group, grouped_by, notes)
