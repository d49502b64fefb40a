"""Opening a store that is finished."""

import os

import xarray as xr

from uwa_ray.errors import InputError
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
