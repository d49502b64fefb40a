"""The quantities that a scenario is made of, each with its unit and believable bounds."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    PlainSerializer,
    SerializationInfo,
    ValidationInfo,
)
from pydantic_core import core_schema

from uwa_ray.errors import require_file
from uwa_ray.ocean.profiles import WATER_SPEEDS

Item = TypeVar("Item")
_TINY = 1e-9  # a smaller length would overflow the count of steps in it


class Part(BaseModel):
    """A mapping in a scenario."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True
    )

    def given(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]


def _within(low: float, high: float, unit: str, *, open_low: bool = False) -> GetPydanticSchema:
    """A number within bounds. It is checked without calling Python, since tables hold many."""
    least: dict[str, Any] = {"gt": low + _TINY} if open_low else {"ge": low}
    number = core_schema.float_schema(le=high, allow_inf_nan=False, strict=True, **least)
    bounds = f"over {low:g} and at most {high:g}" if open_low else f"from {low:g} to {high:g}"
    message = f"The unit is {unit}, {bounds}"
    schema = core_schema.custom_error_schema(number, "quantity", custom_error_message=message)
    return GetPydanticSchema(lambda *_: schema)


def or_written_as(*forms: dict[str, Any]) -> GetPydanticSchema:
    """Adds short forms to a JSON schema. With none given, a list's short form is its one item."""

    def widened(schema: Any, handler: Any) -> dict[str, Any]:
        whole = handler(schema)
        return {"anyOf": [whole, *(forms or [whole["items"]])]}

    return GetPydanticSchema(get_pydantic_json_schema=widened)


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"expected a whole number, not {str(value).lower()}")
    return value


Count = Annotated[int, BeforeValidator(_not_a_flag)]
_DOWN = "metres (m), positive down"
Frequency = Annotated[float, _within(1, 2e5, "hertz (Hz)")]
Depth = Annotated[float, _within(0, 12_000, _DOWN)]
Thickness = Annotated[float, _within(0, 12_000, _DOWN, open_low=True)]
SeabedDepth = Annotated[float, _within(-9000, 11_500, _DOWN)]
Range = Annotated[float, _within(0, 2e7, "metres (m)")]
Length = Annotated[float, _within(0, 2e7, "metres (m)", open_low=True)]
WaterSpeed = Annotated[float, _within(*WATER_SPEEDS, "m/s")]
SedimentSpeed = Annotated[float, _within(200, 8000, "m/s")]
Density = Annotated[float, _within(0.9, 10, "g/cm³ (g/cm3), where water is 1")]
Attenuation = Annotated[float, _within(0, 30, "dB per wavelength")]
Latitude = Annotated[float, _within(-90, 90, "degrees north")]
Longitude = Annotated[float, _within(-360, 360, "degrees east")]
Bearing = Annotated[float, _within(-360, 360, "degrees clockwise from north")]
Temperature = Annotated[float, _within(-3, 42, "°C")]
Salinity = Annotated[float, _within(0, 45, "practical salinity")]
Acidity = Annotated[float, _within(6, 9.5, "pH")]
SpeedSpread = Annotated[float, _within(0, 50, "m/s")]
SedimentSpeedSpread = Annotated[float, _within(0, 1000, "m/s")]
DepthSpread = Annotated[float, _within(0, 1000, "metres (m)")]
DensitySpread = Annotated[float, _within(0, 2, "g/cm³ (g/cm3)")]
Share = Annotated[float, _within(0, 1, "a fraction", open_low=True)]
Tolerance = Annotated[float, _within(0.001, 10, "dB")]
Octaves = Annotated[float, _within(0, 1, "octaves", open_low=True)]


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value  # numpy's arrays and scalars


def _listed(value: Any) -> Any:
    return value if isinstance(value := _plain(value), list | tuple | range) else [value]


Several = Annotated[
    list[Item], BeforeValidator(_listed), Field(min_length=1, max_length=1_000_000), or_written_as()
]
"""A list, or one item for a list of one."""


def _distinct(values: list[float]) -> list[float]:
    if len(set(values)) < len(values):
        raise ValueError("a value is listed twice")
    return values


DISTINCT = AfterValidator(_distinct)


def shorthand(expand: Callable[[Any], Any]) -> BeforeValidator:
    """Lets something other than a mapping stand for the mapping that `expand` makes of it."""
    return BeforeValidator(
        lambda value: value if isinstance(value, dict | Part) else expand(_plain(value))
    )


_admit: ContextVar[Callable[[Path], Path] | None] = ContextVar("admit", default=None)
_MOST_CONFINED_NAMES = 100


@contextmanager
def confined(admit: Callable[[Path], Path]) -> Iterator[None]:
    """For a stranger's scenario: within the block, `admit` locates or refuses each file's name."""
    token = _admit.set(admit)
    try:
        yield
    finally:
        _admit.reset(token)


def _located(path: Path, info: ValidationInfo) -> Path:
    if admit := _admit.get():
        return admit(path)
    return Path((info.context or {}).get("folder", ""), path.expanduser()).absolute()


def _matching(paths: list[Path], info: ValidationInfo) -> list[Path]:
    if _admit.get() and len(paths) > _MOST_CONFINED_NAMES:
        raise ValueError(f"the limit is {_MOST_CONFINED_NAMES} names. Use * to name more files")
    files = []
    for name in paths:
        path = _located(name, info)
        matches = [] if path.exists() else sorted(path.parent.glob(path.name))
        files += [_located(name.with_name(each.name), info) for each in matches] or [path]
    return [require_file(file) for file in files]


def _written(path: Path, info: SerializationInfo) -> str:
    """A dump's context may be a function that says how to write paths."""
    return (info.context or str)(path)


_Path = Annotated[Path, PlainSerializer(_written)]
File = Annotated[_Path, AfterValidator(lambda path, info: require_file(_located(path, info)))]
Files = Annotated[Several[_Path], AfterValidator(_matching)]
"""One path or several, whose file names may hold * and ?."""


def _harmless(crs: str) -> str:
    """PROJ's longer forms can name files and URLs."""
    if _admit.get() and not re.fullmatch(r"(?i)(EPSG|ESRI):[0-9]{1,7}", crs):
        raise ValueError("expected a code such as EPSG:32611")
    return crs


Projection = Annotated[str, AfterValidator(_harmless)]


def is_path(value: Any) -> bool:
    """Whether a shorthand names a file, and is not a number with its unit."""
    return isinstance(value, Path) or (isinstance(value, str) and Path(value).suffix[1:2].isalpha())
