"""One writer at a time, and proof that a worker sees the same store as its driver."""

import logging
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import filelock

from uwa_ray.errors import InputError, RunError
from uwa_ray.storage.place import LOCK, WRITER, Place, storage_faults
from uwa_ray.version import VERSION

log = logging.getLogger(__name__)

_BEAT, _SILENCE = 2.0, 15.0
"""Seconds between renewals of a claim on S3, and without one before it is taken over."""


@dataclass(frozen=True)
class Claim:
    """The store's `.writer` file starts with `token` for as long as this run holds it."""

    place: Place
    token: bytes
    version: str = VERSION

    def holds(self) -> bool:
        return (self.place.read(WRITER) or b"").startswith(self.token)

    def verify(self, _: object = None) -> None:
        """A worker calls this before each task, since nodes may join at any time."""
        if self.version != VERSION:
            raise InputError(
                f"a worker has uwa-ray {VERSION}, and this is {self.version}. Install the same "
                "version there, or submit the code with the job"
            )
        with storage_faults(f"a worker cannot reach {self.place}"):
            if self.holds():
                return
        if self.place.folder:
            raise InputError(
                f"{self.place} is not shared by all of the cluster's machines: a worker does not "
                "see what was just written there. Write to S3, or to a disk that every node mounts"
            )
        raise RunError(f"another run has taken over {self.place}, or a worker sees another S3")


def _busy(place: Place) -> InputError:
    return InputError(f"another run is writing {place}. Wait for it, or choose another output")


@contextmanager
def _locked(claim: Claim) -> Iterator[None]:
    """On a disk, the system frees a lock as soon as its process ends."""
    place, folder = claim.place, claim.place.folder
    assert folder is not None
    lock, existed = filelock.FileLock(folder / LOCK), folder.exists()
    with storage_faults(f"cannot write {place}", InputError):
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise _busy(place) from None
    try:
        place.write({WRITER: claim.token})
        yield
    finally:
        place.delete([WRITER, LOCK])
        lock.release()
        if not existed and not any(folder.iterdir()):
            folder.rmdir()


def _outwait(place: Place) -> None:
    """Remove a claim that is not being renewed. No two clocks are compared."""
    if (first := place.read(WRITER)) is None:
        return
    log.info("%s is claimed. Watching for up to %.0f s whether its run lives", place, _SILENCE)
    deadline = time.monotonic() + _SILENCE
    while time.monotonic() < deadline:
        time.sleep(_BEAT / 4)
        if (now := place.read(WRITER)) is None:
            return
        if now != first:
            raise _busy(place)
    place.delete([WRITER])


def _renew(claim: Claim, ended: threading.Event) -> None:
    while not ended.wait(_BEAT):
        with suppress(RunError), storage_faults("an outage, which the tasks report"):
            if claim.holds() and not ended.is_set():
                claim.place.write({WRITER: claim.token + b" %d" % time.monotonic_ns()})


@contextmanager
def _leased(claim: Claim) -> Iterator[None]:
    place, ended = claim.place, threading.Event()
    _outwait(place)
    try:
        place.files.pipe_file(f"{place}/{WRITER}", claim.token, mode="create")
    except OSError:
        if not claim.holds():  # a request that was retried may have met itself
            if place.read(WRITER):
                raise _busy(place) from None
            raise
    renewing = threading.Thread(target=_renew, args=(claim, ended), daemon=True)
    renewing.start()
    try:
        yield
    finally:
        ended.set()
        renewing.join(_SILENCE)
        with suppress(RunError), storage_faults("an outage, after which the claim lapses"):
            if not renewing.is_alive() and claim.holds():
                place.delete([WRITER])


@contextmanager
def claimed(place: Place) -> Iterator[Claim]:
    """Be the only writer of `place` within the block."""
    claim = Claim(place, secrets.token_hex(16).encode())
    with storage_faults(f"cannot write {place}"), (_locked if place.folder else _leased)(claim):
        yield claim
