"""The quantities that a scenario is made of, each with its unit and believable bounds."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from uwa_ray.errors import require_file
from uwa_ray.ocean.profiles import WATER_SPEEDS

Item = TypeVar("Item")


class Part(BaseModel):
    """A mapping in a scenario."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True
    )

    def given(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, not {str(value).lower()}")
    return value


def _within(low: float, high: float, unit: str, *, open_low: bool = False) -> AfterValidator:
    def check(value: float) -> float:
        if not math.isfinite(value):
            raise ValueError(f"{'NaN' if math.isnan(value) else 'infinity'} is not a finite number")
        if not low <= value <= high or (open_low and value == low):
            bounds = (
                f"over {low:g} and at most {high:g}" if open_low else f"from {low:g} to {high:g}"
            )
            raise ValueError(f"{value:g} is not believable. The unit is {unit}, {bounds}")
        return value

    return AfterValidator(check)


Number = Annotated[float, BeforeValidator(_not_a_flag)]
Count = Annotated[int, BeforeValidator(_not_a_flag)]
_DOWN = "metres (m), positive down"
Frequency = Annotated[Number, _within(1, 2e5, "hertz (Hz)")]
Depth = Annotated[Number, _within(0, 12_000, _DOWN)]
Thickness = Annotated[Number, _within(0, 12_000, _DOWN, open_low=True)]
SeabedDepth = Annotated[Number, _within(-9000, 11_500, _DOWN)]
Range = Annotated[Number, _within(0, 2e7, "metres (m)")]
Length = Annotated[Number, _within(0, 2e7, "metres (m)", open_low=True)]
WaterSpeed = Annotated[Number, _within(*WATER_SPEEDS, "m/s")]
SedimentSpeed = Annotated[Number, _within(200, 8000, "m/s")]
Density = Annotated[Number, _within(0.9, 10, "g/cm³ (g/cm3), where water is 1")]
Attenuation = Annotated[Number, _within(0, 30, "dB per wavelength")]
Latitude = Annotated[Number, _within(-90, 90, "degrees north")]
Longitude = Annotated[Number, _within(-360, 360, "degrees east")]
Bearing = Annotated[Number, _within(-360, 360, "degrees clockwise from north")]
Temperature = Annotated[Number, _within(-3, 42, "°C")]
Salinity = Annotated[Number, _within(0, 45, "practical salinity")]
Acidity = Annotated[Number, _within(6, 9.5, "pH")]
SpeedSpread = Annotated[Number, _within(0, 50, "m/s")]
SedimentSpeedSpread = Annotated[Number, _within(0, 1000, "m/s")]
DepthSpread = Annotated[Number, _within(0, 1000, "metres (m)")]
DensitySpread = Annotated[Number, _within(0, 2, "g/cm³ (g/cm3)")]
Share = Annotated[Number, _within(0, 1, "a fraction", open_low=True)]
Tolerance = Annotated[Number, _within(0.001, 10, "dB")]
Octaves = Annotated[Number, _within(0, 1, "octaves", open_low=True)]


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value  # numpy's arrays and scalars


def _listed(value: Any) -> Any:
    return value if isinstance(value := _plain(value), list | tuple | range) else [value]


Several = Annotated[list[Item], BeforeValidator(_listed), Field(min_length=1, max_length=1_000_000)]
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


def _located(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", ""), path.expanduser()).absolute()


def _matching(paths: list[Path], info: ValidationInfo) -> list[Path]:
    files = []
    for path in (_located(each, info) for each in paths):
        files += [path] if path.exists() else sorted(path.parent.glob(path.name)) or [path]
    return [require_file(file) for file in files]


File = Annotated[Path, AfterValidator(lambda path, info: require_file(_located(path, info)))]
Files = Annotated[Several[Path], AfterValidator(_matching)]
"""One path or several, whose file names may hold * and ?."""


def is_path(value: Any) -> bool:
    """Whether a shorthand names a file. YAML hands over numbers such as 4e3 as text."""
    return isinstance(value, Path) or (
        isinstance(value, str)
        and Path(value).suffix[1:2].isalpha()
        and not value.lower().endswith(".nan")
    )
