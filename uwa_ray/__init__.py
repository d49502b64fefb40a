"""The distribution of underwater transmission loss in an uncertain ocean."""

import importlib
from typing import TYPE_CHECKING, Any

from uwa_ray.errors import InputError, RunError
from uwa_ray.version import VERSION

if TYPE_CHECKING:
    from uwa_ray.cluster import connect
    from uwa_ray.montecarlo.driver import simulate
    from uwa_ray.montecarlo.field import transmission_loss
    from uwa_ray.montecarlo.reading import open_store
    from uwa_ray.pictures.stores import plot
    from uwa_ray.scenario.loading import load_scenario
    from uwa_ray.scenario.model import Scenario

__version__ = VERSION
__all__ = [
    "InputError",
    "RunError",
    "Scenario",
    "connect",
    "load_scenario",
    "open_store",
    "plot",
    "simulate",
    "transmission_loss",
]

# Imported on first use, so that `import uwa_ray` and `uwa-ray --help` are instant.
_HOMES = {
    "Scenario": "scenario.model",
    "connect": "cluster",
    "load_scenario": "scenario.loading",
    "open_store": "montecarlo.reading",
    "plot": "pictures.stores",
    "simulate": "montecarlo.driver",
    "transmission_loss": "montecarlo.field",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'uwa_ray' has no attribute {name!r}")
    return getattr(importlib.import_module(f"uwa_ray.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
