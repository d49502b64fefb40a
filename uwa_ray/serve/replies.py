"""Answers and refusals, encoded by the replica that made them."""

from typing import Any, NamedTuple

import numpy as np
import orjson

from uwa_ray.errors import InputError

JSON, NETCDF = "application/json", "application/x-netcdf"


class Reply(NamedTuple):
    body: bytes
    status: int = 200
    media_type: str = JSON


class NotFound(InputError):
    """A store or a model."""


class TooLarge(InputError):
    """An upload, as it came or decoded."""


def _plain(value: Any) -> Any:
    """orjson takes only arrays that are contiguous and have a dimension."""
    if isinstance(value, np.ndarray):
        return value.tolist() if value.flags.c_contiguous else np.ascontiguousarray(value)
    raise TypeError(f"JSON has no {type(value).__name__}")


def as_json(content: Any, status: int = 200) -> Reply:
    """NaN becomes null."""
    return Reply(orjson.dumps(content, _plain, orjson.OPT_SERIALIZE_NUMPY), status)


def refusal(words: str, status: int) -> Reply:
    return as_json({"detail": words.encode(errors="replace").decode()[:2000]}, status)


def refusal_of(error: Exception, words: str | None = None) -> Reply:
    status = 404 if isinstance(error, NotFound) else 413 if isinstance(error, TooLarge) else 422
    return refusal(words or str(error), status)
