"""Stores that one process writes, and that take their place only when they are whole."""

import json
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import xarray as xr
import zarr

from uwa_ray.errors import InputError
from uwa_ray.montecarlo.storage.arrays import CODEC
from uwa_ray.storage.place import ATTRIBUTES, Place, locate_output, storage_faults


def refuse_taken(
    location: str | os.PathLike[str], kind: str, overwrite: bool, identity: str | None = None
) -> None:
    """Raise unless a store may be written there. One with the same `scenario_id` is replaced."""
    found = (place := locate_output(location)).attributes()
    same_kind, same = found.get("kind") == kind, found.get("scenario_id", "") == identity
    if not place.is_free() and not (same_kind and (overwrite or same)):
        advice = ", or give --overwrite" * same_kind
        raise InputError(f"{location} already exists. Choose another output{advice}")


def _to_zarr(parts: Iterable[xr.Dataset], path: Path, chunks: dict[str, int]) -> None:
    settings: dict[str, Any] = {"zarr_format": 2, "write_empty_chunks": True, "consolidated": False}
    for part in parts:
        if path.exists():
            part.to_zarr(path, append_dim=next(iter(chunks)), **settings)
            continue
        encoding: dict[Any, Any] = {name: {"compressors": [CODEC]} for name in part.variables}
        for name, each in part.variables.items() if chunks else ():
            encoding[name]["chunks"] = [chunks.get(str(dim), n) for dim, n in each.sizes.items()]
        part.to_zarr(path, encoding=encoding, **settings)
    zarr.consolidate_metadata(path, zarr_format=2)


def _upload(draft: Place, place: Place) -> None:
    """S3 cannot rename, so the store is marked unfinished until its last file."""
    place.write({ATTRIBUTES: json.dumps(draft.attributes() | {"complete": False}).encode()})
    place.delete(place.sizes().keys() - {ATTRIBUTES})
    keys = list(draft.sizes().keys() - {ATTRIBUTES})
    for some in [*(keys[i : i + 32] for i in range(0, len(keys), 32)), [ATTRIBUTES]]:
        place.write({key: draft.read(key) or b"" for key in some})


def write_parts(parts: Iterable[xr.Dataset], place: Place, **chunks: int) -> None:
    """Replace `place` by the parts, joined along the one dimension whose `chunks` are given.

    The store has the last part's attributes. A failure in making the parts leaves `place` alone.
    """
    with storage_faults(f"cannot write {place}", InputError):
        if (path := place.folder) is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".uwa-ray.", dir=path and path.parent) as folder:
            _to_zarr(parts, draft := Path(folder, "new"), chunks)
            if path is None:
                _upload(Place(draft.as_posix()), place)
                return
            if path.exists():
                path.rename(Path(folder, "old"))
            draft.rename(path)


def write_whole(
    dataset: xr.Dataset, location: str | os.PathLike[str], overwrite: bool = False
) -> None:
    """Without `overwrite`, only the same scenario's store of the same kind is replaced."""
    refuse_taken(location, dataset.attrs["kind"], overwrite, dataset.attrs["scenario_id"])
    write_parts([dataset], locate_output(location))
