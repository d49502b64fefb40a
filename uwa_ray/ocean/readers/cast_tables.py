"""Casts in a table: sound speed, or temperature and salinity, by depth or pressure."""

import re
from pathlib import Path

import numpy as np

from uwa_ray.errors import InputError
from uwa_ray.ocean import teos
from uwa_ray.ocean.environment import Floats
from uwa_ray.ocean.profiles import WATER_SPEEDS
from uwa_ray.ocean.readers.casts import Cast, usable
from uwa_ray.table import RANGE_NAMES, Table, metres_per, read_table

_COLUMNS = {
    "depth": r"(\w+_)?depth|depsm|dep|z|d",
    "pressure": r"(sea_)?pres(s|sure)?|ctdprs|prdm|p",
    "speed": r"(sound_?)?(speed|vel(ocity)?)|speed_of_sound|c|cw|ssp|svp?|svel",
    "temperature": r"((sea_)?(water|potential|pot|conservative)_)?temp(erature)?|theta|ctdtmp|t",
    "salinity": r"(practical_|sea_water_)?p?sal(inity|t)?|ctdsal|s|sp",
}
_LABELS = r"(cast|station|stn|profile)(_?(id|no|number|name))?|id"


def _in_our_units(quantity: str, values: Floats, unit: str) -> Floats:
    if quantity in ("depth", "speed"):
        return values * metres_per(unit)
    if quantity == "pressure":
        return values * {"bar": 10, "kpa": 0.1, "mpa": 100, "pa": 1e-4, "psi": 0.689476}.get(
            unit, 1
        )
    if quantity == "temperature" and re.search(r"(\b|deg)f(ahrenheit)?$", unit):
        return (values - 32) / 1.8
    return values - 273.15 if quantity == "temperature" and unit in ("k", "kelvin") else values


def _sets_of_columns(table: Table, names: dict[str, str]) -> list[dict[str, int]]:
    """One set, or one for each column of speeds in a wide table."""
    found = {
        name: i
        for name, usual in _COLUMNS.items()
        if (i := table.find(usual, names.get(name))) is not None
    }
    vertical = {name: found[name] for name in ("depth", "pressure") if name in found}
    if vertical and ("speed" in found or {"temperature", "salinity"} <= set(found)):
        return [found]
    if not table.has_header or (vertical and "temperature" not in found):
        others = [i for i in range(len(table.names)) if i not in vertical.values()]
        speeds = [
            i
            for i in others
            if WATER_SPEEDS[0] < np.nanmin(values := table.numbers(i))
            and np.nanmax(values) < WATER_SPEEDS[1]
        ]
        rest = [i for i in others if i not in speeds]
        if speeds and len(rest) == (0 if vertical else 1):
            return [(vertical or {"depth": rest[0]}) | {"speed": i} for i in speeds]
    raise InputError(
        f"{table.file} needs a column of depth or pressure, and one of sound speed in m/s or two "
        f"of temperature and salinity. {table.describe()}; to choose, give `names`"
    )


def _which_cast(table: Table, vertical: Floats) -> Floats:
    """A number for each row's cast: by its labels, or else by each return to the surface."""
    keys = [i for usual in (_LABELS, RANGE_NAMES) if (i := table.find(usual)) is not None]
    for dated in [
        i for usual in ("date", r"(date_?)?time(stamp)?") if (i := table.find(usual)) is not None
    ]:
        if not keys and table.frame[dated].nunique() <= len(vertical) / 2:  # not a time per sample
            keys = [dated]
    if keys:
        return (
            table.frame[keys]
            .ffill()
            .groupby(keys, sort=False, dropna=False)
            .ngroup()
            .to_numpy(float)
        )
    steps = np.nan_to_num(np.diff(np.abs(vertical), prepend=np.nan))
    returns = steps < -np.nanmax(np.abs(vertical)) / 3
    return np.cumsum(returns & ((steps < 0).sum() == returns.sum())).astype(float)


def read_cast_table(path: Path, names: dict[str, str], lat: float, lon: float) -> list[Cast]:
    table, casts = read_table(path), []
    along = table.find(RANGE_NAMES)
    ranges = None if along is None else table.numbers(along) * metres_per(table.units[along])
    for found in _sets_of_columns(table, names):
        columns = {
            name: _in_our_units(name, table.numbers(i), table.units[i]) for name, i in found.items()
        }
        label = table.names[found["temperature"]] if "temperature" in found else ""
        which = _which_cast(table, columns["depth" if "depth" in columns else "pressure"])
        order = np.argsort(which, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(which[order])) + 1):
            at = None if ranges is None else float(np.nan_to_num(ranges[rows[0]]))
            own = {name: values[rows] for name, values in columns.items()}
            casts.append(
                Cast.measured(path.name, own, lat, lon, teos.temperature_kind(label), range_=at)
            )
    return usable(casts, path.name)
