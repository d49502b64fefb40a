"""The detector: `python -m benchmarks.detection PART`.

`speed` times `detect` on one core, beside the same classical detector written with scipy and numpy.
`families STORE` counts the shaft rates that are reported on the test scenes, and the right ones.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy.signal
import soundfile
import torch
from scipy.ndimage import median_filter

import uwa_ray
from benchmarks.cases import processor
from uwa_ray.detection.calibration import FALSE_ALARM
from uwa_ray.detection.finding import Weighed
from uwa_ray.detection.store import SceneStore
from uwa_ray.signals.geometry import Geometry

ARRAY, SECONDS = Geometry.circle(16, 4.0), 120


def peer(path):
    """MVDR beams in 72 bearings, and a CFAR on their spectra in half hertz."""
    sound, rate = soundfile.read(path, dtype="float32")
    sound = scipy.signal.resample_poly(sound, 2000, rate).T
    for stretch in np.split(sound, SECONDS // 30, axis=1):
        hertz, _, frames = scipy.signal.stft(stretch, 2000, nperseg=4000)
        frames = frames.transpose(1, 0, 2)
        matrices = scipy.ndimage.uniform_filter1d(frames @ frames.conj().mT, 41, axis=0)
        vectors = np.exp(
            2j * np.pi * hertz[:, None, None] * ARRAY.ahead(np.arange(0, 360, 5)).T / 1500
        )
        weights = np.linalg.solve(matrices, vectors)
        beams = np.mean(np.abs(weights.conj().mT @ frames) ** 2, axis=2)
        (beams / median_filter(beams, (35, 1))).argmax()


def _seconds(work):
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def speed():
    with tempfile.TemporaryDirectory() as folder:
        for rate in (2000, 48_000):
            path, times = Path(folder, "sound.wav"), np.arange(SECONDS * rate)[:, None] / rate
            noise = np.random.default_rng(0).standard_normal((len(times), 16), np.float32)
            soundfile.write(
                path, noise / 20 + (np.sin(1000 * times) / 200).astype(np.float32), rate
            )
            ours = _seconds(lambda path=path: uwa_ray.detect(path, array=ARRAY.positions))
            theirs = _seconds(lambda path=path: peer(path))
            print(
                f"16 channels at {rate} Hz: {SECONDS / ours:.0f}x real time, "
                f"{theirs / ours:.1f}x the peer"
            )


def families(data):
    store, model = SceneStore(data), uwa_ray.load_model("detector")
    rows = store.rows("test")
    rows = rows[(store.read("snr_db", rows) >= -20) & (store.read("background", rows) != "varied")]
    weighed, sources = Weighed.by(model, store.evidence(rows)), store.read("source", rows)
    shafts, blades = (
        store.arrays[f"vessel_{name}"].values[sources] for name in ("shaft_rate", "blades")
    )
    present = weighed.judged.presence > model.threshold(FALSE_ALARM)
    first = [(weighed.finding(i, present[i]).families or [None])[0] for i in range(len(rows))]
    named = [(i, each) for i, each in enumerate(first) if each and each.blades]
    right = sum(
        abs(each.shaft_rate_hz - shafts[i]) < 0.05 and each.blades == blades[i] for i, each in named
    )
    print(
        f"{len(rows)} vessels: {sum(map(bool, first))} with a family, "
        f"{len(named)} with rates, {right} right"
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(processor())
    {"speed": speed, "families": families}[sys.argv[1]](*sys.argv[2:])
