"""Kills at seeded random moments: `python -m benchmarks.faults [COUNT]`."""

import itertools
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.loopback.cluster import ended, local_cluster
from tests.loopback.faults import files, kill, under_way, write_jobs


def undisturbed(cluster, job, store):
    """Its files, and the seconds for which it was being written."""
    driver, start = under_way(cluster, job, store), time.monotonic()
    ended(driver)
    return files(store), time.monotonic() - start


def main(count, folder):
    jobs, chance, kills, different = write_jobs(folder), random.Random(0), Counter(), 0
    with local_cluster(nodes=2) as cluster:
        wanted = {name: undisturbed(cluster, job, folder / name) for name, job in jobs.items()}
        for name, what in itertools.cycle(itertools.product(jobs, ("worker", "node", "driver"))):
            store, (contents, seconds) = folder / "run.zarr", wanted[name]
            kills[what] += kill(what, cluster, jobs[name], store, chance, seconds)
            different += files(store) != contents
            shutil.rmtree(store)
            if kills.total() == count:
                break
    print(f"{count} kills of unfinished jobs, {dict(kills)}: {different} stores differ in any byte")
    return different


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        sys.exit(bool(main(int(sys.argv[1]) if sys.argv[1:] else 50, Path(name))))
