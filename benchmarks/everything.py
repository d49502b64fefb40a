"""Every feature through Python, the command line and HTTP.

`python -m benchmarks.everything [NAME...]`

Each gets a small input, a tenth of the usual size, and one ten times that size. Python's time is
of a second call, and the command's is from start to exit. Both include the start of Ray, where it
is used. Memory is the peak over the process and all its children, of pages that they do not share.
"""

import contextlib
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil

from benchmarks.cases import processor
from benchmarks.features import FEATURES
from tests.loopback.server import Server

SCALES = (0.1, 10)
TWICE = """
import pathlib, shutil, time, uwa_ray
for _ in range(2):
    shutil.rmtree('out', ignore_errors=True)
    start = time.perf_counter()
    {}
    if (seconds := time.perf_counter() - start) > 5:  # the imports no longer count for much
        break
print(seconds)
"""


def _held(root):
    total = 0
    with contextlib.suppress(psutil.Error):
        for each in (root, *root.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                total += (memory := each.memory_info()).rss - memory.shared
    return total


@contextlib.contextmanager
def _peak(pid):
    root, peaks, ended = psutil.Process(pid), [0], threading.Event()

    def watch():
        while not ended.wait(0.05):
            peaks.append(_held(root))

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield peaks
    finally:
        ended.set()
        watcher.join()


def _child(*words):
    for each in Path().glob("out*"):
        shutil.rmtree(each) if each.is_dir() else each.unlink()
    start = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    with _peak(child.pid) as peaks:
        printed, errors = child.communicate()
        seconds = time.perf_counter() - start
    assert not child.returncode, errors
    return seconds, max(peaks), printed


def _cell(seconds, peak):
    return f"{seconds:.3g} s, {peak / 1e6:,.0f} MB"


def _requested(server, method, path, options):
    """Of a second request, with what the first added to the server's memory."""
    before = _held(psutil.Process(server.process.pid))
    with _peak(server.process.pid) as peaks:
        server.client.request(method, path, **options)
    start = time.perf_counter()
    reply = server.client.request(method, path, **options)
    seconds = time.perf_counter() - start
    return (
        _cell(seconds, max(max(peaks) - before, 0))
        if reply.is_success
        else f"refused: {reply.status_code}"
    )


def main(names):
    print(processor(), "\n| Feature | Input | Python | Command | HTTP |\n|---|---|---|---|---|")
    rows = []
    with tempfile.TemporaryDirectory() as root:
        for feature in (each for each in FEATURES if each.__name__ in (names or [each.__name__])):
            for scale in SCALES:
                (folder := Path(root, f"{feature.__name__}-{scale}")).mkdir()
                with contextlib.chdir(folder):
                    calls = feature(scale)
                    _, peak, printed = _child("-c", TWICE.format(calls.python))
                    command = _child("-m", "uwa_ray", *calls.command.split())
                cells = [
                    f"`{feature.__name__}`",
                    calls.size,
                    _cell(float(printed), peak),
                    _cell(*command[:2]),
                ]
                print(*cells, file=sys.stderr)
                rows.append((cells, calls.http))
        with Server(root).ready() as server:
            for cells, request in rows:
                print(
                    "|", " | ".join([*cells, _requested(server, *request) if request else ""]), "|"
                )


if __name__ == "__main__":
    main(sys.argv[1:])
