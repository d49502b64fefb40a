"""Where, and how far, a received level exceeds a threshold."""

import os
from typing import Any

import numpy as np
import xarray as xr

from uwa_ray.answers.fan import ring_areas, sector_widths
from uwa_ray.answers.received import Reception, at_frequency
from uwa_ray.answers.spectra import Spectrum, band_levels, band_weights, finite
from uwa_ray.errors import InputError, blaming
from uwa_ray.montecarlo.reading import open_fields
from uwa_ray.ocean.environment import Floats

QUANTILES = [0.05, 0.5, 0.95]
RANGES = ("r_max", "r_95")
_EDGE = 0.98
"""A range past this share of the last one may go on beyond it, behind an interference null."""


def _exposure(duration: float | None, pulses: int | None) -> float:
    """What turns a source level into a level of exposure (dB)."""
    if duration is not None and pulses is not None:
        raise InputError("give a duration or a count of pulses, and not both")
    for name, value in (("duration", duration), ("pulses", pulses)):
        if value is not None and finite(name, value) <= 0:
            raise InputError(f"{name}: expected more than 0, not {value:g}")
    return float(10 * np.log10(duration or pulses or 1))


def _ranges(areas: Floats, ranges: Floats) -> Floats:
    """Rmax and R95% by realization, from the area that exceeds by (realization, range)."""
    within = np.cumsum(areas, axis=1)
    farthest = len(ranges) - 1 - np.argmax(areas[:, ::-1] > 0, axis=1)
    most = np.argmax(within >= 0.95 * within[:, -1:], axis=1)
    return np.where(within[:, -1] > 0, ranges[np.array([farthest, most])], 0.0)


def _count(reception: Reception, threshold: float, span: Any) -> tuple[Floats, Floats, Floats]:
    """The probabilities by cell and by range, and the two ranges by realization."""
    store, sections = reception.store, len(reception.sections)
    ranges, count = store["range"].values, store.sizes["realization"]
    widths = sector_widths(store["bearing"].values) if "bearing" in store.dims else np.ones(1)
    cells, by_range = (
        np.zeros((sections, len(ranges), store.sizes["depth"])),
        np.zeros((sections, len(ranges))),
    )
    found, areas = np.zeros((2, count)), np.zeros(0)
    for rows, section, level, wet in reception.batches():
        exceeds = level > threshold
        cells[section] += exceeds.sum(axis=0)
        anywhere = (exceeds & wet)[..., span].any(axis=-1)
        by_range[section] += anywhere.sum(axis=0)
        areas = anywhere * widths[section] * ring_areas(ranges) + (areas if section else 0)
        found[:, rows] = _ranges(areas, ranges)
    return cells / count, by_range / count, found


def _add_ranges(answer: xr.Dataset, found: Floats) -> xr.Dataset:
    """Each range by realization, its quantiles, and their errors by the bootstrap."""
    count, random = found.shape[1], np.random.default_rng(0)
    resampled = [
        np.quantile(found[:, random.integers(count, size=count)], QUANTILES, axis=1)
        for _ in range(200)
    ]
    edge = found[0] >= _EDGE * answer["range"].values[-1]
    answer = answer.assign_coords(quantile=("quantile", QUANTILES, {"units": "1"}))
    for name, values, error in zip(RANGES, found, np.std(resampled, axis=0).T, strict=True):
        answer[name] = "realization", values, {"units": "m"}
        answer[f"{name}_quantile"] = "quantile", np.quantile(values, QUANTILES), {"units": "m"}
        answer[f"{name}_quantile_error"] = "quantile", error, {"units": "m"}
        # A quantile would grow with the grid if a realization at or under it reaches the edge.
        cut = np.quantile(values, QUANTILES, method="higher") >= values[edge].min(initial=np.inf)
        answer[f"{name}_at_least"] = "quantile", cut, {"units": "1"}
    return answer.assign_attrs(share_at_edge=float(edge.mean()))


def exceedance(
    store: xr.Dataset | str | os.PathLike[str],
    source_level: Spectrum,
    threshold: float,
    *,
    weighting: Spectrum | None = None,
    duration: float | None = None,
    pulses: int | None = None,
    min_depth: float = 0.0,
    max_depth: float | None = None,
    frequency: float | None = None,
) -> xr.Dataset:
    """The probability that the received level exceeds `threshold` (dB), and the range that it does.

    `source_level` is in dB re 1 µPa m, or in dB re 1 µPa² m² s for each of `pulses`. With those or
    a `duration` (s), the threshold is a sound exposure level. `weighting` is a hearing group or
    gains by frequency. Ranges take the loudest water between the two depths (m).
    """
    dataset = at_frequency(open_fields(store), frequency)
    frequencies, depths = dataset["frequency"].values, dataset["depth"].values
    with blaming("source level"):
        levels, notes = band_levels(source_level, frequencies)
    with blaming("weighting"):
        levels += 0 if weighting is None else band_weights(weighting, frequencies)
    reception = Reception(dataset, levels + _exposure(duration, pulses))
    span = np.flatnonzero(
        (depths >= min_depth) & (depths <= (np.inf if max_depth is None else max_depth))
    )
    if not len(span):
        raise InputError(
            f"no receiver lies in the span of depth. They run from {depths[0]:g} to "
            f"{depths[-1]:g} m"
        )
    exposure = duration is not None or pulses is not None
    weighted = (
        f"{weighting.upper()}-weighted "
        if isinstance(weighting, str) and "." not in weighting
        else "weighted " * (weighting is not None)
    )
    event = (
        f"{weighted}{'SEL' if exposure else 'SPL'} over {finite('threshold', threshold):g} dB re "
        f"1 µPa{'² s' * exposure}"
    )
    if not reception.has_realizations:
        notes.append(
            "This store has no realizations, so it gives only the pointwise probability at one "
            "frequency. Ranges need a run of `uwa-ray simulate` that keeps its fields."
        )
        cells = reception.pointwise(lambda level: (level > threshold).astype(float))
        return reception.answer(cells, None, event=event, notes="\n".join(notes))
    cells, by_range, found = _count(reception, threshold, slice(span[0], span[-1] + 1))
    where = f"anywhere from {depths[span[0]]:g} to {depths[span[-1]]:g} m"
    return _add_ranges(
        reception.answer(cells, by_range, event=event, where=where, notes="\n".join(notes)), found
    )


def summarize(answer: xr.Dataset) -> dict[str, Any]:
    """What `--json` prints."""

    def keyed(name: str) -> dict[str, Any] | None:
        return (
            dict(zip(map(str, QUANTILES), answer[name].values.tolist(), strict=True))
            if name in answer
            else None
        )

    wet = answer["probability"].where(answer["depth"] <= answer["water_depth"])
    return {
        **{f"{name}_m": keyed(f"{name}_quantile") for name in RANGES},
        "reaches_edge": bool(answer["r_max_at_least"].any())
        if "r_max" in answer
        else bool(wet[..., -1, :].max() >= 0.05),
        "at_least": {f"{name}_m": keyed(f"{name}_at_least") for name in RANGES},
        "standard_error": {f"{name}_m": keyed(f"{name}_quantile_error") for name in RANGES},
        "share_at_edge": answer.attrs.get("share_at_edge"),
        "mean_probability": float(wet.fillna(0).sum() / max(int(wet.count()), 1)),
        "event": answer.attrs["event"],
        "realizations": answer.attrs.get("realizations"),
        "notes": answer.attrs["notes"].splitlines(),
    }
