"""The columns of a user's table: the quantities that we know, and the rest, to be handed back."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uwa_ray.errors import InputError
from uwa_ray.ocean.environment import Floats
from uwa_ray.source_strength.readings import Place, require_believable
from uwa_ray.table import Table

NAMES = {
    "intensity": r"(received_|measured_|pulse_)?(intensity|energy)(_[avwj]\w{0,4})?|i",
    "distance": r"dist(ance)?|range|r|spacing|separation",
    "reference_distance": r"ref(erence)?_?(dist(ance)?|range)|r_?0",
    "frequency": r"f|freq(uency)?",
    "temperature": r"(water_)?temp(erature)?",
    "salinity": r"sal(inity)?",
}
ANY_QUANTITY = "|".join(NAMES.values())


def place_in(table: Table) -> Place:
    return lambda row: f"{table.file}, line {table.line(row)}: "


def only_column(table: Table, pattern: str, name: str) -> int:
    column = table.require(pattern, name)
    if others := [
        i for i, each in enumerate(table.names) if i > column and re.fullmatch(pattern, each)
    ]:
        raise InputError(
            f"{table.file}: both `{table.labels[column]}` and `{table.labels[others[0]]}` could be "
            f"the {name}. Rename or remove one"
        )
    return column


def in_our_units(table: Table, name: str) -> Floats:
    """The column of one of `NAMES`, by the unit in its header."""
    column = only_column(table, NAMES[name], name)
    values, unit = table.filled(column), table.units[column]
    if name == "frequency":
        return values * table.hertz_per(column)
    if name.endswith("distance"):
        return values * table.metres_per(column)
    if name == "intensity" and unit.startswith("db"):
        raise InputError(f"{table.file}: the intensity is in dB. Give it as 10^(dB / 10)")
    if name == "temperature" and unit.endswith(("f", "k")):
        return (values - 32) / 1.8 if unit.endswith("f") else values - 273.15
    return values


def quantity(table: Table, name: str) -> Floats:
    require_believable({name: (values := in_our_units(table, name))}, place_in(table))
    return values


def _as_saved(table: Table, column: int) -> NDArray[Any]:
    """Text stays text, unless it is numbers that a minus or a decimal comma would make text of."""
    cells = table.frame[column]
    if cells.dtype.kind in "fiu":
        return cells.to_numpy()
    known = re.fullmatch(ANY_QUANTITY, table.names[column])
    if known or cells.str.match(r"[-+−]\d|[\d.]*,\d").any():
        with suppress(InputError):
            return table.numbers(column)
    return cells.to_numpy(object)


def extended(table: Table, answers: dict[str, Floats]) -> dict[str, NDArray[Any]]:
    """The table's own columns, and then `answers`."""
    columns: dict[str, NDArray[Any]] = {}
    for i, label in enumerate(table.labels):
        label = label or f"column {i + 1}"
        while label in columns or label in answers:
            label += "_given"
        columns[label] = _as_saved(table, i)
    rows = len(table.frame)
    return columns | {name: np.broadcast_to(values, rows) for name, values in answers.items()}
