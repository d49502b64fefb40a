"""Putting a new store in its place, whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from uwa_ray.errors import InputError


def is_free(path: Path) -> bool:
    return not path.exists() or (path.is_dir() and not any(path.iterdir()))


def free_bytes(path: Path) -> int:
    """On the disk that holds `path`, or would."""
    return shutil.disk_usage(next(each for each in (path, *path.parents) if each.exists())).free


@contextmanager
def staged(path: Path, replace: bool = False) -> Iterator[Path]:
    """A folder to write, which becomes `path` if the block ends well."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        workspace = tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent)
    except OSError as error:
        raise InputError(f"cannot write in {path.parent}: {error.strerror}") from None
    with workspace as folder:
        yield Path(folder, "new")
        if replace and path.exists():
            path.rename(Path(folder, "old"))
        Path(folder, "new").rename(path)
