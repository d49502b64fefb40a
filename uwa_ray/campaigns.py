"""A campaign to its store, by its `kind`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import xarray as xr

from uwa_ray.errors import blaming
from uwa_ray.scenario.loading import read_yaml, validate


def dataset(
    campaign: Mapping[str, Any] | str | os.PathLike[str],
    store: str | os.PathLike[str],
    *,
    address: str | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Fill one Zarr store with a campaign's environments or scenes, and return a dataset over it.

    The store is a folder or an `s3://` URL. The same call finishes or mends it, and a campaign of
    `kind: tl` with more environments or realizations extends it.
    """
    path = Path() if isinstance(campaign, Mapping) else Path(campaign)
    with blaming(path.name):
        keys = campaign if isinstance(campaign, Mapping) else read_yaml(path)
    if keys.get("kind") != "detection":
        from uwa_ray.montecarlo.campaign import driver

        return driver.dataset(keys, path, store, address, progress)
    from uwa_ray.detection.engine import driver as engine
    from uwa_ray.detection.engine.campaign import DetectionCampaign

    with blaming(path.name):
        checked = validate(DetectionCampaign, keys, path.parent)
    return engine.dataset(checked, store, path.name, address, progress)
