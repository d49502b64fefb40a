"""The main job beside a pool of pyram: `python -m benchmarks.monte_carlo` (4 GB of disk)."""

import multiprocessing
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import yaml

from benchmarks.cases import DEEP, UNCERTAINTY, processor
from benchmarks.peers import DEFAULT_PYRAM, pyram


def watch(*arguments):
    """Run `uwa-ray`. Returns its seconds, the most bytes of any of its processes, and its log."""
    with tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [sys.executable, "-m", "uwa_ray", *map(str, arguments)], stdout=log, stderr=log
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak,
                    *(
                        each.memory_info().rss
                        for each in [process, *process.children(recursive=True)]
                    ),
                )
            with suppress(psutil.TimeoutExpired):
                process.wait(0.25)
        elapsed = time.perf_counter() - start
        log.seek(0)
        messages = log.read()
    if "Error" in messages:
        raise subprocess.SubprocessError(messages)
    return elapsed, peak, messages


def _one_pyram(_):
    pyram(DEEP, **DEFAULT_PYRAM)


def pool_seconds_per_solve(cores):
    """Once its workers are warm, and with nothing drawn, stored or counted."""
    with multiprocessing.Pool(cores) as pool:
        pool.map(_one_pyram, range(cores), chunksize=1)
        start = time.perf_counter()
        pool.map(_one_pyram, range(10 * cores), chunksize=1)
        return (time.perf_counter() - start) / (10 * cores)


if __name__ == "__main__":
    print(f"{processor()}, {psutil.cpu_count()} cores")
    peer = pool_seconds_per_solve(psutil.cpu_count())
    for count, options in ((10, []), (1000, []), (10_000, []), (1000, ["--statistics-only"])):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "s.yaml").write_text(yaml.safe_dump(DEEP | {"uncertainty": UNCERTAINTY}))
            elapsed, peak, _ = watch(
                "simulate", f"{folder}/s.yaml", "-o", f"{folder}/run.zarr", "-n", count, *options
            )
        print(
            f"{count} realizations {' '.join(options)}: {elapsed:.1f} s, "
            f"{peer * count / elapsed:.1f}x the pool ({peer * count:.0f} s), largest process "
            f"{peak / 1e6:.0f} MB"
        )
