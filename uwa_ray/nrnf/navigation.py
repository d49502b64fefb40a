"""A vehicle's navigation log."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from uwa_ray.errors import InputError, blaming
from uwa_ray.nrnf.clock import DateOrder, parse_times
from uwa_ray.nrnf.poses import RPM_NAMES, YAW_NAMES
from uwa_ray.ocean.environment import Floats
from uwa_ray.ocean.transect import Region
from uwa_ray.table import Table, read_table

_TIME_NAMES = r"t|(\w+_)?time(_?stamp)?(_\w+)?|date_?time\w*|utc|seconds|epoch"
_SPREADSHEET_1970 = 25_569
_SECONDS = {"ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0}


class Navigation(NamedTuple):
    """Fixes in order of time (s): x, y and depth (m), yaw (degrees), and rpm or NaN."""

    time: Floats
    xyz: Floats
    yaw: Floats
    rpm: Floats

    def at(self, times: Any) -> "Navigation":
        """Linear between fixes. Yaw goes the short way round."""
        columns = (*self.xyz.T, np.unwrap(self.yaw, period=360), self.rpm)
        *xyz, yaw, rpm = (np.interp(times, self.time, each) for each in columns)
        return Navigation(times, np.stack(xyz, axis=-1), yaw % 360, rpm)

    def covers(self, times: Floats, longest_gap: float) -> NDArray[np.bool_]:
        """Whether each is at a fix, or between two that are close enough."""
        padded = np.concatenate([[-np.inf], self.time, [np.inf]])
        before = padded[np.searchsorted(self.time, times + 1e-6)]
        return padded[np.searchsorted(self.time, times - 1e-6) + 1] - before <= longest_gap


def table_positions(table: Table, origin: Region | None) -> tuple[Floats, Region | None]:
    """x, y and depth by row, and the origin. That is the first row's, if one is needed."""
    depth = table.require(r"(\w+_)?depth|z", "depth")
    lat, lon = table.find(r"(\w+_)?lat(itude)?"), table.find(r"(\w+_)?lon(g|gitude)?")
    x, y = table.find(r"(\w+_)?(x|east(ing)?)"), table.find(r"(\w+_)?(y|north(ing)?)")
    if x is not None and y is not None:
        level = np.transpose([table.numbers(i) * table.metres_per(i) for i in (x, y)])
        origin = None
    elif lat is not None and lon is not None:
        lats, lons = table.numbers(lat), table.numbers(lon)
        if (wrong := np.abs(lats) > 90).any():
            raise InputError(
                f"{table.file}, line {table.line(wrong.argmax())}: a latitude is over 90 degrees"
            )
        first = np.isfinite(lats + lons).argmax()
        origin = origin or Region(lats[first], lons[first], 0)
        level = origin.project(lats, lons)
    else:
        raise InputError(f"{table.file} needs `x` and `y`, or `lat` and `lon`. {table.describe()}")
    return np.column_stack([level, table.numbers(depth) * table.metres_per(depth)]), origin


def _times(table: Table, order: DateOrder | None) -> Floats:
    date, clock = table.find("date"), table.find(_TIME_NAMES)
    column = (
        table.require(_TIME_NAMES if date is None else "date", "time") if clock is None else clock
    )
    texts = table.frame[column].dropna()
    if pd.api.types.is_numeric_dtype(texts) or not texts.astype(str).str.contains("[:T]").any():
        numbers = table.numbers(column)
        if 30_000 < np.nanmedian(numbers) < 80_000 and 0 < np.nanmedian(np.diff(numbers)) < 5e-4:
            return ((numbers - _SPREADSHEET_1970) * 86_400).round(3)  # a spreadsheet's days
        return numbers * _SECONDS.get(table.units[column], 1.0)
    if date is not None and date != column and len(texts.iloc[0]) < 19:
        texts = (table.frame[date].astype(str) + " " + texts).dropna()
    with blaming(table.file):
        seconds = pd.Series(parse_times(texts, order), texts.index)
    if seconds.isna().any():
        line = seconds.isna().idxmax()
        raise InputError(f"{table.file}, line {line}: {texts[line][:40]!r} is not a time")
    return seconds.reindex(table.frame.index).to_numpy(float)


class Log(NamedTuple):
    fixes: Navigation
    origin: Region | None
    """If it is in latitude and longitude."""
    notes: list[str]


def read_navigation(path: Path, origin: Region | None, order: DateOrder | None) -> Log:
    """Rows may come in any order. One with an empty cell is left out."""
    table = read_table(path)
    (xyz, origin), time = table_positions(table, origin), _times(table, order)
    yaw, rpm = table.require(YAW_NAMES, "yaw"), table.find(RPM_NAMES)
    turning = np.full(len(time), np.nan) if rpm is None else np.abs(table.numbers(rpm))
    rows = np.column_stack([time, xyz, table.numbers(yaw) * table.degrees_per(yaw), turning])
    whole = np.isfinite(rows[:, : 5 + np.isfinite(turning).any()]).all(axis=1)
    times, first, counts = np.unique(time[whole], return_index=True, return_counts=True)
    if len(times) < 2:
        raise InputError(f"{table.file} needs two whole rows, at different times")
    if np.median(counts) > 1 and np.median(np.diff(times)) > 1.5:
        raise InputError(f"{table.file}: many rows share a time. Save the times with their seconds")
    kept = rows[whole][first]
    if np.median(kept[:, 3]) < 0:
        raise InputError(f"{table.file}: most depths are negative. Depth is positive down")
    kept[:, 3] = np.maximum(kept[:, 3], 0)  # a gauge at the surface reads a little under zero
    counted = {
        "have an empty cell, and were left out": (~whole).sum(),
        "repeat an earlier time, and were left out": (counts - 1).sum(),
        "take the yaw through north, which was followed the short way": (
            np.abs(np.diff(kept[:, 4])) > 180
        ).sum(),
    }
    notes = [f"{count:,} rows of {table.file} {words}" for words, count in counted.items() if count]
    return Log(Navigation(times, kept[:, 1:4], kept[:, 4], kept[:, 5]), origin, notes)
