"""Reports as a table, with a row for each stretch."""

from pathlib import Path
from typing import Any

import numpy as np

from uwa_ray.table_output import write_table

_NUMBERS = (
    "start_s",
    "end_s",
    "probability",
    "bearing_deg",
    "mirror_bearing_deg",
    "snr_db",
    "range_m",
)
_RATES, _LINES = ("fundamental_hz", "shaft_rate_hz", "blade_rate_hz"), 3


def write_detections(reports: list[dict[str, Any]], path: Path) -> None:
    owners, rows = zip(
        *((report, each) for report in reports for each in report["timeline"]), strict=True
    )
    columns: dict[str, Any] = {"recording": [each["files"][0] for each in owners]}
    columns |= {
        "recording_present": [each["present"] for each in owners],
        "present": [each["present"] for each in rows],
    }
    columns |= {name: np.array([each[name] for each in rows], float) for name in _NUMBERS}
    for i in range(_LINES):
        hertz = [each["lines"][i]["frequency_hz"] if each["lines"][i:] else None for each in rows]
        columns[f"line_{i + 1}_hz"] = np.array(hertz, float)
    for name in _RATES:
        columns[name] = np.array([(each["families"] or [{}])[0].get(name) for each in rows], float)
    write_table(columns | {"notes": [" ".join(each["notes"]) for each in owners]}, path)
