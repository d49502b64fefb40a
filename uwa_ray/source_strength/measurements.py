"""A tank's recordings, from a table of their intensities or of their waveform files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from uwa_ray.errors import InputError, blaming
from uwa_ray.ocean.environment import Floats
from uwa_ray.source_strength.columns import ANY_QUANTITY, NAMES, place_in, quantity
from uwa_ray.source_strength.gating import gate
from uwa_ray.source_strength.readings import require_believable
from uwa_ray.source_strength.waveforms import is_sound, read_waveform, seconds_per
from uwa_ray.table import Table, read_table

MOST_ROWS = 50_000
_FILE = r"(wave(form)?_|wav_)?(file(_?name)?|path)|waveform|wav|recording"
_CONDITIONS = r"(\w+_)?cycles?|series|drive(_\w+)?|transducer|repeat"
_FASTEST_SOUND = 1600.0  # m/s


@dataclass(frozen=True)
class Measurements:
    frequency: Floats
    distance: Floats
    intensity: Floats
    conditions: dict[str, np.ndarray] = field(default_factory=dict)
    """Whatever else two recordings must share to be a pair, such as the pulse's cycles."""
    notes: list[str] = field(default_factory=list)


def _optional(table: Table, name: str) -> Floats:
    """NaN where the cell, or the whole column, is missing."""
    if (column := table.find(name)) is None:
        return np.full(len(table.frame), np.nan)
    return table.numbers(column) * (seconds_per(table, column) if name.startswith("gate") else 1)


def _integrate(
    table: Table, folder: Path, frequency: Floats, distance: Floats, channel: int | None
) -> tuple[Floats, list[str]]:
    names = table.frame[table.require(_FILE, "file")].str.strip().tolist()
    paths = [folder / name.replace("\\", "/") for name in names]
    starts, ends, channels = (_optional(table, n) for n in ("gate_start", "gate_end", "channel"))
    if len({is_sound(path) for path, name in zip(paths, names, strict=True) if name}) > 1:
        raise InputError(f"{table.file} lists both WAV and CSV files, whose units differ")
    energies, early, seen = [], [], dict[tuple[object, ...], int]()
    for row, path in enumerate(paths):
        own = channel if np.isnan(channels[row]) else int(channels[row])
        with blaming(f"{table.file}, line {table.line(row)}"):
            if not names[row]:
                raise InputError("`file` is empty")
            if (first := seen.setdefault((path, own, str(starts[row])), row)) != row:
                raise InputError(f"{path.name} is also on line {table.line(first)}")
            wave = read_waveform(path, own)
            with blaming(path.name):
                window = wave.between(starts[row], ends[row])
                pulse = gate(wave.samples, wave.rate, frequency[row], window)
                sizes = np.abs(wave.samples[pulse.samples])
                if ((sizes >= wave.rail) & (sizes <= 1)).sum() > 2:
                    raise InputError("the pulse is clipped at full scale")
        energies.append(pulse.energy)
        arrival = wave.start + pulse.samples.start / wave.rate
        if (
            pulse.followed
            and np.isnan(starts[row])
            and arrival < distance[row] / _FASTEST_SOUND / 2
        ):
            early.append(path.name)
    notes = [
        f"In {len(early)} files, such as {name}, the gated pulse comes before sound sent at time "
        "zero could. If it is electrical pickup, add a column `gate_start`."
        for name in early[:1]
    ]
    return np.array(energies), notes


def _conditions(table: Table, match: Sequence[str]) -> dict[str, np.ndarray]:
    usual = [i for i, name in enumerate(table.names) if re.fullmatch(_CONDITIONS, name)]
    chosen = [column for name in match if (column := table.find("", name)) is not None]
    conditions = {}
    for column in usual + chosen:
        text = table.frame[column].astype(str).str.strip().str.lower()
        numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
        conditions[table.names[column]] = (text if numbers.isna().any() else numbers).to_numpy()
    return conditions


def read_measurements(
    path: Path, match: Sequence[str] = (), channel: int | None = None
) -> Measurements:
    """`match` names more columns that the two recordings of a pair share."""
    table = read_table(path, ANY_QUANTITY)
    if len(table.frame) > MOST_ROWS:
        raise InputError(f"{path.name} has {len(table.frame):,} rows. The limit is {MOST_ROWS:,}")
    frequency, distance = quantity(table, "frequency"), quantity(table, "distance")
    if table.find(NAMES["intensity"]) is None and table.find(_FILE) is not None:
        intensity, notes = _integrate(table, path.parent, frequency, distance, channel)
        require_believable({"intensity": intensity}, place_in(table))
    else:
        intensity, notes = quantity(table, "intensity"), []
    notes += [
        f"The column `{name}` is not used: a fit is for one water, which --{name} gives."
        for name in ("temperature", "salinity")
        if table.find(NAMES[name]) is not None
    ]
    doubtful = {
        "frequency": (frequency.max() < 1000, "Hz or kHz"),
        "distance": (distance.min() >= 5 and frequency.min() >= 50e3, "m or cm"),
    }
    for name, (doubt, units) in doubtful.items():
        if doubt and not table.units[table.require(NAMES[name], name)]:
            raise InputError(f"{path.name}: `{name}` could be in {units}. Give its header a (unit)")
    return Measurements(frequency, distance, intensity, _conditions(table, match), notes)
