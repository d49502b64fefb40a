"""The probability of detection, from the passive sonar equation."""

import os
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import ndtr

from uwa_ray.answers.received import Reception, at_frequency
from uwa_ray.answers.spectra import Spectrum, band_levels, finite
from uwa_ray.errors import InputError, blaming
from uwa_ray.montecarlo.reading import nearest, open_fields
from uwa_ray.ocean.environment import Floats


def detection_probability(
    store: xr.Dataset | str | os.PathLike[str],
    source_level: Spectrum,
    noise_level: float,
    detection_threshold: float,
    *,
    directivity_index: float = 0.0,
    fluctuation: float = 0.0,
    depth: float | None = None,
    frequency: float | None = None,
) -> xr.Dataset:
    """The probability that the signal excess SL - TL - (NL - DI) - DT is positive.

    All are in dB, with the source and the noise in the same band. `fluctuation` is the standard
    deviation of the terms other than TL. The curve against range is for a receiver at `depth` (m),
    by default the one nearest the source's.
    """
    dataset = at_frequency(open_fields(store), frequency)
    with blaming("source level"):
        levels, notes = band_levels(source_level, dataset["frequency"].values)
    needed = finite("noise level", noise_level) - finite("directivity index", directivity_index)
    needed += finite("detection threshold", detection_threshold)
    if finite("fluctuation", fluctuation) < 0:
        raise InputError(f"fluctuation: a standard deviation cannot be {fluctuation:g}")

    def chance(level: Floats) -> Floats:
        return (
            ndtr((level - needed) / fluctuation) if fluctuation else (level > needed).astype(float)
        )

    reception, depths = Reception(dataset, levels), dataset["depth"].values
    level = nearest(
        dataset,
        "depth",
        min(dataset.attrs["source_depth"], depths[-1]) if depth is None else depth,
        strict=depth is not None,
    )
    if reception.has_realizations:
        cells: Floats = np.zeros((len(reception.sections), dataset.sizes["range"], len(depths)))
        for _, section, received, _ in reception.batches():
            cells[section] += chance(received).sum(axis=0)
        cells /= dataset.sizes["realization"]
    else:
        cells = reception.pointwise(chance)
    by_range = cells[..., level] * (depths[level] <= dataset["water_depth"].values)
    return reception.answer(
        cells, by_range, event="detection", where=f"at {depths[level]:g} m", notes="\n".join(notes)
    )


def summarize(answer: xr.Dataset) -> dict[str, Any]:
    """What `--json` prints. A probability's range is the farthest at which it is reached."""
    ranges, curve = answer["range"].values, answer["probability_by_range"].values
    best = curve.reshape(-1, len(ranges)).max(axis=0)
    return {
        "detection_range_m": {
            str(p): float(ranges[best >= p].max(initial=0)) for p in (0.9, 0.5, 0.1)
        },
        "reaches_edge": bool(best[-1] >= 0.1),
        "receiver": answer.attrs["where"],
        **({"bearing_deg": answer["bearing"].values.tolist()} if "bearing" in answer.dims else {}),
        "range_m": ranges.tolist(),
        "probability": curve.round(4).tolist(),
        "notes": answer.attrs["notes"].splitlines(),
    }
