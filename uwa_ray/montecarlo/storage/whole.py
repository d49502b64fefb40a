"""Writing a dataset that is already in memory as a store."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

import xarray as xr

from uwa_ray.errors import InputError
from uwa_ray.montecarlo.storage.arrays import CODEC
from uwa_ray.storage.place import ATTRIBUTES, Place, locate_output, storage_faults


def refuse_taken(location: str | os.PathLike[str], kind: str, overwrite: bool) -> None:
    """Raise unless a store of this kind may be written there."""
    place = locate_output(location)
    same_kind = place.attributes().get("kind") == kind
    if not place.is_free() and not (same_kind and overwrite):
        advice = ", or give --overwrite" * same_kind
        raise InputError(f"{location} already exists. Choose another output{advice}")


def _to_zarr(dataset: xr.Dataset, store: Any) -> None:
    encoding = {name: {"compressors": [CODEC]} for name in dataset.variables}
    dataset.to_zarr(
        store, zarr_format=2, consolidated=True, encoding=encoding, write_empty_chunks=True
    )


def _swap_in(dataset: xr.Dataset, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
        _to_zarr(dataset, Path(folder, "new"))
        if path.exists():
            path.rename(Path(folder, "old"))
        Path(folder, "new").rename(path)


def _upload(dataset: xr.Dataset, place: Place) -> None:
    """S3 cannot rename, so the store is marked unfinished until its last file."""
    _to_zarr(dataset, memory := dict[str, Any]())
    files = {key: value.to_bytes() for key, value in memory.items()}
    last = {ATTRIBUTES: files.pop(ATTRIBUTES)}
    place.write(
        {ATTRIBUTES: json.dumps(json.loads(last[ATTRIBUTES]) | {"complete": False}).encode()}
    )
    place.delete(place.sizes().keys() - {ATTRIBUTES})
    place.write(files)
    place.write(last)


def write_whole(
    dataset: xr.Dataset, location: str | os.PathLike[str], overwrite: bool = False
) -> None:
    """Without `overwrite`, only the same scenario's store of the same kind is replaced."""
    place = locate_output(location)
    same = place.attributes().get("scenario_id") == dataset.attrs["scenario_id"]
    refuse_taken(location, dataset.attrs["kind"], overwrite or same)
    with storage_faults(f"cannot write {place}", InputError):
        if place.folder:
            _swap_in(dataset, place.folder)
        else:
            _upload(dataset, place)
