"""`uwa-ray serve` as a child process, and one such server for every test that needs it.

PYTEST_DONT_REWRITE, since tests import it before they name it as a plugin.
"""

import io
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest
import soundfile

import uwa_ray
from tests.loopback.faults import SCENARIO
from tests.loopback.processes import end_tree, family, free_port, wait_for

TOKEN = "a-token-for-the-tests"
LIMITS = {"upload_mb": 6, "json_mb": 1, "audio_seconds": 100, "solve_seconds": 30, "queue": 4}
POSE = {"source_x": 12, "source_y": 1, "source_z": 5, "yaw": 90}
POSE |= {"receiver_x": 0, "receiver_y": 10, "receiver_z": 3}
DEEP = {
    "frequency": 100,
    "source_depth": 200,
    "bathymetry": 3000,
    "sound_speed": {"munk": {}},
    "seabed": "sand",
    "receivers": {"max_range": 20_000, "range_step": 2000, "depth_step": 300},
    "uncertainty": {"sound_speed": {"sd": 1, "correlation_length": 300}},
}
ARRAY = np.array([[np.sin(a), np.cos(a), 0] for a in np.radians(np.arange(0, 360, 45))])
GEOMETRY = "x,y,z\n" + "".join(",".join(f"{v:.4f}" for v in row) + "\n" for row in ARRAY)


def passing_tones(seconds=20, bearing=60, channels=8, rate=4000, form="WAV"):
    """The bytes of a file: a plane wave of three harmonics at ARRAY, in white noise."""
    towards = np.array([np.sin(np.radians(bearing)), np.cos(np.radians(bearing)), 0])
    time = np.arange(int(seconds * rate))[:, None] / rate + ARRAY[:channels] @ towards / 1500
    samples = sum(np.sin(2 * np.pi * hertz * time) for hertz in (120, 240, 360)) * 0.02
    samples += np.random.default_rng(0).normal(0, 0.05, samples.shape)
    soundfile.write(file := io.BytesIO(), samples, rate, format=form)
    return file.getvalue()


class Server:
    def __init__(self, folder, *options, token=None):
        self.folder, self.options, self.port = Path(folder), options, free_port()
        self.url, self.log = f"http://127.0.0.1:{self.port}", self.folder / f"{self.port}.log"
        self.env = os.environ | {"UWA_RAY_TOKEN": token or "", "RAY_ADDRESS": ""}
        self.client = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=300,
            trust_env=False,
        )
        self.get, self.post = self.client.get, self.client.post
        self.start()

    def start(self):
        words = [sys.executable, "-m", "uwa_ray", "serve", "--port", self.port, *self.options]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*map(str, words)], cwd=self.folder, env=self.env, stdout=log, stderr=log
            )

    def ready(self):
        if self.process.poll() == 0:
            self.start()
        wait_for(lambda: "Serving at" in self.log.read_text() or self.process.poll(), 400)
        assert self.process.poll() is None, self.log.read_text()
        return self

    def replicas(self, deployment=""):
        found = []
        for each in family(self.process):
            with suppress(psutil.NoSuchProcess):
                title = "".join(each.cmdline())
                found += [each] * ("ServeReplica" in title and f":{deployment}" in title)
        return found

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
        end_tree(self.process)


def _write_stores(folder):
    receivers = {"max_range": 4000, "range_step": 20, "max_depth": 100, "depth_step": 1}
    fan = {"start": {"lat": 0, "lon": 0}, "bearings": [0, 90]}
    varied = SCENARIO | {"source_depth": {"uniform": [10, 90]}}
    with uwa_ray.connect():
        for name, changes in {
            "run.zarr": {"receivers": receivers},
            "sub/<b>fan.zarr": {"transect": fan, "frequency": [100, 200]},
        }.items():
            uwa_ray.simulate(SCENARIO | changes, folder / name, realizations=20, progress=False)
        campaign = {"scenario": varied, "environments": 2, "realizations": 20}
        uwa_ray.dataset(campaign, folder / "sub/campaign.zarr", progress=False)


@pytest.fixture(scope="session")
def _shared_server():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        options = [f"--limit={name}={value}" for name, value in LIMITS.items()] + ["--replicas=1"]
        for role in ("data", "stores", "models"):
            (folder / role).mkdir()
            options += [f"--{role}", role]
        (folder / "stores/sub").mkdir()
        with Server(folder, *options, token=TOKEN) as server:
            _write_stores(folder / "stores")
            yield server


@pytest.fixture
def server(_shared_server):
    """The last of its tests stops it."""
    return _shared_server.ready()


def answer(response, status=200):
    """A reply's JSON, or a refusal's words."""
    assert response.status_code == status, response.text[:1000]
    found = response.json(parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))
    return found if status == 200 else found["detail"]
