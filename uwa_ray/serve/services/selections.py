"""Points, lines and sections of a store, chosen before anything is read."""

import math
from typing import Any

import numpy as np
import xarray as xr

from uwa_ray.errors import InputError
from uwa_ray.montecarlo.reading import nearest
from uwa_ray.serve.inputs import Selection

Indices = dict[str, Any]


def _nearest(store: xr.Dataset, name: str, value: float) -> int:
    if name not in store.dims:
        raise InputError(f"{name}: this store is of one transect, and not of a fan")
    return nearest(store, name, value)


def _positions(query: Selection) -> dict[str, Any]:
    given = {name: values for name in ("range", "depth") if (values := getattr(query, name))}
    counts = {len(values) for values in given.values()}
    if len(counts - {1}) > 1:
        raise InputError(
            f"there are {len(query.range)} ranges for {len(query.depth)} depths. Give as many of "
            "each, or one of either"
        )
    given = dict(zip(given, np.broadcast_arrays(*given.values()), strict=True))
    if not query.points:
        return given
    if len(given) < 2 or counts == {1}:
        raise InputError("points: a line needs the `range` and `depth` of two or more points")
    along = np.cumsum(np.hypot(*(np.diff(each, prepend=each[0]) for each in given.values())))
    spread = np.linspace(0, along[-1], query.points)
    return {name: np.interp(spread, along, values) for name, values in given.items()}


def select(store: xr.Dataset, query: Selection) -> tuple[xr.Dataset, Indices]:
    """The block that holds what is asked for, and the indices that pick that out of it."""
    block: Indices = {
        name: [_nearest(store, name, value)]
        for name in ("frequency", "bearing")
        if (value := getattr(query, name)) is not None
    }
    picks, positions = {}, _positions(query)
    for name, values in positions.items():
        cells = [_nearest(store, name, value) for value in values]
        block[name], order = np.unique(cells, return_inverse=True)
        picks[name] = xr.Variable("point" if len(positions) == 2 else name, order)
    return store.isel(block), picks


def values_read(store: xr.Dataset, block: xr.Dataset, names: list[str]) -> float:
    """At most, since a chunk is read whole."""
    total = 0.0
    for name in names:
        chunks = store[name].encoding.get("preferred_chunks", {})
        total += math.prod(
            min(block.sizes[axis] * chunks.get(axis, 1), size)
            for axis, size in store[name].sizes.items()
        )
    return total
