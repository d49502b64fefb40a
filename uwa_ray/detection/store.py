"""A detection store: each scene's parameters, channel, labels and evidence, and no waveform."""

import json
import os
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from uwa_ray.detection.engine.campaign import PARTITIONS
from uwa_ray.detection.engine.scenes import Scene, Stage
from uwa_ray.detection.front import evidence
from uwa_ray.detection.front.evidence import Evidence
from uwa_ray.errors import InputError
from uwa_ray.montecarlo.reading import open_store
from uwa_ray.signals.geometry import Geometry
from uwa_ray.signals.recording import Samples
from uwa_ray.storage.place import locate

KIND = "detection"
AXES = {
    "channel": ("scene", "node", "offset"),
    "heard_directions": ("scene", "direction_row", "direction"),
    "heard_frames": ("scene", "frame_row", "bin"),
    "heard_peaks": ("scene", "peak", "peak_row", "around"),
    "node": ("node",),
    "noise": ("quarter", "time"),
    "offset": ("offset",),
    "position": ("hydrophone", "axis"),
    "relief": ("y", "x"),
}
AXES |= {
    f"heard_{name}": ("scene", "peak")
    for name in ("frequency", "energy", "share", "cfar_frequency", "cfar_surprise")
}
_NAMES = {
    "m": "range depth position relief offset",
    "Hz": "node line_frequency heard_frequency heard_cfar_frequency vessel_shaft_rate vessel_frequencies vessel_wander vessel_corner",
    "dB": "snr_db line_energy_db",
    "degrees": "bearing bearing_bound heard_bearing heard_bearing_sd heard_cfar_bearing",
    "s": "seconds heard_seconds",
}
UNITS = {name: unit for unit, names in _NAMES.items() for name in names.split()}
Rows = NDArray[np.intp]


class SceneStore:
    def __init__(self, location: str | os.PathLike[str]) -> None:
        self.url = locate(location).url
        if (attributes := self.arrays.attrs)["kind"] != KIND:
            raise InputError(
                f"--data: {location} is not the store of a campaign of `kind: detection`"
            )
        if attributes["evidence_version"] != evidence.VERSION:
            raise InputError(f"--data: {location} was measured by another version. Make it again")
        self.mark = attributes["campaign_id"][:16]

    def __getstate__(self) -> dict[str, Any]:
        return {"url": self.url, "mark": self.mark}

    @cached_property
    def arrays(self) -> xr.Dataset:
        return open_store(self.url, decoded=False)

    @property
    def campaign(self) -> dict[str, Any]:
        return json.loads(self.arrays.attrs["campaign"])

    def read(self, name: str, rows: Rows) -> NDArray[Any]:
        """Of rising `rows`, which lie near one another."""
        return self.arrays[name].variable[rows[0] : rows[-1] + 1].values[rows - rows[0]]

    def rows(self, partition: str) -> Rows:
        return np.flatnonzero(self.arrays["partition"].values == partition)

    def evidence(self, rows: Rows) -> Evidence:
        return Evidence(*(self.read(f"heard_{name}", rows) for name in Evidence._fields))

    def waveform(self, row: int) -> tuple[Samples, Geometry]:
        """A scene's sound at 2,000 Hz, made again from its parameters, and the hydrophones' places."""
        arrays = self.arrays
        noise = (
            dict(zip(PARTITIONS, arrays["noise"].values, strict=True)) if "noise" in arrays else {}
        )
        stage = Stage(Geometry(arrays["position"].values), arrays.attrs["seed"], noise)
        scene = Scene(*(arrays[name][row].item() for name in Scene._fields))
        return stage.hear(scene, arrays["channel"][row].values)[:2]
