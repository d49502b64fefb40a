"""A store's place on disk: what is there already, and putting a new one there whole."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from uwa_ray.errors import InputError
from uwa_ray.montecarlo.layout import FORMAT_VERSION


def local_path(location: str | os.PathLike[str]) -> Path:
    if "://" in str(location):
        raise InputError(f"{location}: a store is a folder on a local or shared disk")
    return Path(location).expanduser().absolute()


def read_attributes(path: Path) -> dict[str, Any]:
    """Those of one of our stores; nothing for anything else."""
    try:
        attributes = json.loads((path / ".zattrs").read_bytes())
    except (OSError, ValueError):
        return {}
    if not {"format_version", "scenario_id"} <= set(attributes):
        return {}
    if attributes["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {attributes['format_version']}, and this uwa-ray reads up "
            f"to {FORMAT_VERSION}. Upgrade it"
        )
    return dict(attributes)


def is_free(path: Path) -> bool:
    return not path.exists() or (path.is_dir() and not any(path.iterdir()))


def refuse_existing(paths: list[Path | None], overwrite: bool) -> None:
    """Raise unless each file that is named can be written."""
    for path in filter(None, paths):
        if path.exists() and not overwrite:
            raise InputError(f"{path} already exists. Choose another name, or give --overwrite")
        if not path.parent.is_dir():
            raise InputError(f"the folder {path.parent} does not exist")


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
