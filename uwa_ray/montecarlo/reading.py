"""Opening a store that is finished, and finding a place in it."""

import os

import numpy as np
import xarray as xr

from uwa_ray.errors import InputError
from uwa_ray.montecarlo.layout import ESTIMATES
from uwa_ray.montecarlo.placing import local_path, read_attributes


def open_store(store: xr.Dataset | str | os.PathLike[str]) -> xr.Dataset:
    """A finished store, read lazily."""
    if isinstance(store, xr.Dataset):
        dataset = store
    elif read_attributes(path := local_path(store)):
        dataset = xr.open_zarr(path, chunks=None)
    else:
        raise InputError(
            f"{store} {'is not a store written by uwa-ray' if path.exists() else 'does not exist'}"
        )
    if not dataset.attrs.get("complete", True):
        raise InputError(
            "the store is unfinished. Run the same `uwa-ray simulate` again to finish it"
        )
    return dataset


def nearest(store: xr.Dataset, name: str, value: float, strict: bool = True) -> int:
    """The index on an axis of a value, which must lie within it if `strict`."""
    axis, units = store[name].values, store[name].attrs.get("units", "")
    gaps = np.abs((axis - value + 180) % 360 - 180 if name == "bearing" else axis - value)
    slack = {"frequency": 0.02 * value, "bearing": 180}.get(name, np.diff(axis, prepend=0).max())
    if strict and not gaps.min() <= slack:
        held = (
            ", ".join(f"{each:g}" for each in axis)
            if len(axis) < 12
            else f"{axis[0]:g} to {axis[-1]:g}"
        )
        raise InputError(
            f"--{name}: the store has no {name} of {value:g} {units}. It has {held} {units}"
        )
    return int(gaps.argmin())


def typical_errors(run: xr.Dataset) -> dict[str, float]:
    """The median standard error (dB) of each statistic, over a sample of the cells in the water."""
    some = run.isel(
        {
            name: slice(None, None, size // 4 + 1)
            for name, size in run.sizes.items()
            if name in ("bearing", "frequency")
        }
    )
    heard = some["valid"] & (some["depth"] <= some["water_depth"])
    errors = {name[3:].replace("_", " "): some[f"{name}_error"] for name in ESTIMATES[:-1]}
    errors |= {
        f"{q:.0%} quantile": some["tl_quantile_error"].sel(quantile=q) for q in (0.05, 0.5, 0.95)
    }
    return {name: float(each.where(heard | ~heard.any()).median()) for name, each in errors.items()}
