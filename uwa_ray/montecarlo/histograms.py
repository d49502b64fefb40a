"""Histograms of TL as distributions, in the variables that pictures and answers read."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from uwa_ray.errors import InputError
from uwa_ray.montecarlo.layout import QUANTILES, variable_attributes
from uwa_ray.ocean.environment import Floats


def bin_edges(centres: Floats) -> Floats:
    half = (centres[1] - centres[0]) / 2
    return np.append(centres - half, centres[-1] + half)


def quantiles_of(shares: NDArray[Any], edges: Floats) -> Floats:
    """By (quantile, ...), of probabilities by (..., bin) that are even within each bin."""
    below = np.cumsum(shares, axis=-1)
    found = []
    for quantile in QUANTILES:
        index = np.minimum((below < quantile).sum(axis=-1, keepdims=True), len(edges) - 2)
        through, share = (np.take_along_axis(each, index, -1) for each in (below, shares))
        found.append(edges[index + 1] - (edges[1] - edges[0]) * (through - quantile) / share)
    return np.array(found)[..., 0]


def one_environment(campaign: xr.Dataset, index: int) -> xr.Dataset:
    """An environment of a campaign's store, laid out like a run that kept only statistics."""
    if not 0 <= index < (count := campaign.sizes["environment"]):
        raise InputError(f"--environment: the store has environments 0 to {count - 1}")
    one = campaign.drop_vars("tl_sample").isel(environment=index, drop=True).load()
    edges, realizations = bin_edges(one["tl_bin"].values), int(one["realizations"])
    shares, section = one["tl_histogram"].values / realizations, ("range", "depth")
    fields = one[["tl_nominal", "valid"]].assign(
        tl_pdf=((*section, "tl_bin"), shares / (edges[1] - edges[0])),
        tl_quantile=(("quantile", *section), quantiles_of(shares, edges)),
    )
    found = fields.expand_dims(frequency=[float(one["frequency"])]).transpose("quantile", ...)
    found = found.assign(water_depth=one["water_depth"], quantile=QUANTILES, tl_bin=one["tl_bin"])
    for name, variable in found.variables.items():
        variable.attrs = variable_attributes(str(name))
    return found.assign_attrs(
        source_depth=float(one["source_depth"]),
        realizations=realizations,
        scenario=str(one["scenario"].values),
    )
