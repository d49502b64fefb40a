"""Sea-Bird's converted CTD files (.cnv)."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd

from uwa_ray.errors import InputError, blaming, read_text
from uwa_ray.ocean import teos
from uwa_ray.ocean.environment import Floats
from uwa_ray.ocean.readers.casts import Cast, usable
from uwa_ray.table import MOST_BYTES

_WIDTH = 11  # of a column. Long numbers touch, so blanks do not always part them.

# Per quantity: how its description starts, and the factor for each unit that is not ours.
_QUANTITIES = {
    "pressure": ("pressure", {"psi": 0.689476}),
    "depth": ("depth", {"ft": 0.3048}),
    "temperature": ("temperature", {"-68": 1 / 1.00024}),
    "salinity": ("salinity", {}),
    "conductivity": ("conductivity", {"[s/m": 10.0, "us/cm": 1e-3}),
    "speed": ("sound velocity", {"ft/s": 0.3048}),
}


def _degrees(header: str, name: str, otherwise: float) -> float:
    found = re.search(rf"{name}\s*[=:]\s*(\d+)\s+([\d.]+)\s*([NSEW])", header)
    return (
        (int(found[1]) + float(found[2]) / 60) * (-1 if found[3] in "SW" else 1)
        if found
        else otherwise
    )


def _values(header: str, body: str, count: int) -> Floats:
    """By (scan, column), with NaN for what the header calls bad."""
    if re.search(r"file_type\s*=\s*binary", header):
        raise InputError("it is a binary .cnv. Convert it to ASCII with Sea-Bird's Translate")
    rows = [row.rstrip() for row in body.split("\n") if row.strip()]
    text = io.StringIO("\n".join(rows))
    try:
        fixed = all(len(row) == _WIDTH * count for row in rows)
        frame = (
            pd.read_fwf(text, widths=[_WIDTH] * count, header=None)
            if fixed
            else pd.read_csv(text, sep=r"\s+", header=None)
        )
        values = frame.to_numpy(float, copy=True)
    except ValueError:
        values = np.empty((0, 0))
    if values.shape[1] != count or np.isnan(values[-1]).any():
        raise InputError(
            f"its rows are not the {count} numbers that its header names. Was it cut short?"
        )
    if bad := re.search(r"bad_flag\s*=\s*(-?[\d.]+(?:e[-+]?\d+)?)", header):
        values[np.isclose(values, float(bad[1]), rtol=1e-6, atol=0)] = np.nan
    return values


def read_cnv(path: Path, names: dict[str, str], lat: float, lon: float) -> list[Cast]:
    """The downcast of the first sensors. `lat` and `lon` stand in for a missing position."""
    with blaming(path.name):
        header, end, body = read_text(path, MOST_BYTES).partition("*END*")
        labels = re.findall(r"# name \d+ = ([^:\n]*):\s*(.*)", header.lower())
        if not end or not labels:
            raise InputError(
                "it is not a Sea-Bird .cnv: it has no column names, or no *END* after them"
            )
        values, columns = _values(header, body, len(labels)), {}
        for quantity, (start, factors) in _QUANTITIES.items():
            for index, (short, description) in enumerate(labels):
                if (
                    short == names[quantity].lower()
                    if quantity in names
                    else description.startswith(start) and "difference" not in description
                ):
                    column = (
                        (values[:, index] - 32) / 1.8
                        if "deg f" in description
                        else values[:, index]
                    )
                    columns[quantity] = column * next(
                        (f for unit, f in factors.items() if unit in description), 1.0
                    )
                    break
        if "salinity" not in columns and {"conductivity", "temperature", "pressure"} <= set(
            columns
        ):
            columns["salinity"] = teos.practical_salinity(
                columns["conductivity"], columns["temperature"], columns["pressure"]
            )
        if {"temperature", "salinity"} <= set(columns) and "speed" not in names:
            columns.pop("speed", None)  # Sea-Bird's is by an older formula
        vertical = columns.get("pressure", columns.get("depth"))
        if vertical is None or not (
            "speed" in columns or {"temperature", "salinity"} <= set(columns)
        ):
            raise InputError(
                "it needs pressure or depth, with temperature and salinity. It has "
                f"{', '.join(short for short, _ in labels)}"
            )
    deepest = int(np.argmax(np.nan_to_num(vertical)))
    kept = np.arange(len(vertical)) <= (deepest if deepest > len(vertical) / 10 else len(vertical))
    if labels[-1][0] == "flag":
        kept &= np.isfinite(values[:, -1])
    place = _degrees(header, "Latitude", lat), _degrees(header, "Longitude", lon)
    return usable(
        [Cast.measured(path.name, {name: each[kept] for name, each in columns.items()}, *place)],
        path.name,
    )
