"""Which samples a model learns from, and which are held out. The paper has the first three."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from uwa_ray.errors import InputError
from uwa_ray.nrnf.config import Split
from uwa_ray.nrnf.store import SpectraStore

Mask: TypeAlias = NDArray[np.bool_]

_HELD_OUT, _STRETCHES = 10, 200  # one in so many; the most that the trial is cut into


class Parts(NamedTuple):
    train: NDArray[np.intp]
    validation: NDArray[np.intp]
    test: NDArray[np.intp]


def _beyond_the_middle(values: NDArray[np.floating]) -> Mask:
    return (rounded := values.round(2)) > np.median(np.unique(rounded))


def _across_the_track(store: SpectraStore) -> Mask:
    """Or along it, if every hydrophone is as far from it."""
    _, axes = np.linalg.eigh(np.cov(store.poses.source[:, :2].T))
    offsets = store.poses.receiver[:, :2] @ (axes * np.sign(axes[np.abs(axes).argmax(0), [0, 1]]))
    return _beyond_the_middle(offsets[:, int(np.ptp(offsets[:, 0]) < 0.1 * np.ptp(offsets[:, 1]))])


def _under_the_vehicle(store: SpectraStore) -> Mask:
    depths = store.poses.receiver[:, 2]
    under = depths > np.median(store.poses.source[:, 2])
    return under if 0.2 < under.mean() < 0.8 else _beyond_the_middle(depths)


def _last_run(store: SpectraStore) -> Mask:
    if store.run is None:
        raise InputError("--split run: the store has no `run`")
    return store.run == np.unique(store.run)[-1]


def _some_stretches(store: SpectraStore, among: Mask, seed: int) -> Mask:
    """A tenth of the trial, in stretches of time that all hydrophones share."""
    found = np.zeros(len(among), bool)
    if store.time is None:  # a stretch is then a vehicle's position, in order of appearance
        _, first, inverse = np.unique(store.poses.source, True, True, axis=0)
        order: NDArray[np.number] = first[inverse.ravel()]
    else:
        order = store.time
    moments, rank = np.unique(order[among], return_inverse=True)
    count = min(max(len(moments) // 4, min(len(moments), _HELD_OUT)), _STRETCHES)
    chosen = np.random.default_rng(seed).permutation(count)[: max(count // _HELD_OUT, 1)]
    found[among] = np.isin(rank * count // max(len(moments), 1), chosen)
    return found


def _overlapping(store: SpectraStore, held: Mask) -> Mask:
    """The samples that share sound with a `held` one: the same hydrophone's, at the same time."""
    if store.time is None or not held.any():
        return held
    _, hydrophone = np.unique(store.poses.receiver.round(1), axis=0, return_inverse=True)
    # One line holds each hydrophone's times, well after those of the one before.
    line = store.time - store.time.min() + hydrophone.ravel() * (np.ptp(store.time) + 1e3)
    marks, reach = np.sort(line[held]), store.segment - 1e-3
    near = np.searchsorted(marks, line + reach) > np.searchsorted(marks, line - reach, "right")
    return held | near


def split_samples(store: SpectraStore, split: Split) -> Parts:
    everything = np.ones(len(store.poses), bool)
    if len(everything) < 3:
        raise InputError(f"--data: {store.url} has too few samples to hold any out")
    test = {
        "horizontal": _across_the_track,
        "depth": _under_the_vehicle,
        "run": _last_run,
        "segments": lambda store: _some_stretches(store, everything, 0),
    }[split](store)
    rest = ~_overlapping(store, test)
    validation = _some_stretches(store, rest, 1)
    train = rest & ~_overlapping(store, validation)
    if not (train.any() and validation.any() and test.any()):
        needed = {"horizontal": "places", "depth": "depths", "run": "runs"}.get(split, "segments")
        raise InputError(f"--split {split}: the store has too few {needed} to hold some out")
    return Parts(*map(np.flatnonzero, (train, validation, test)))
