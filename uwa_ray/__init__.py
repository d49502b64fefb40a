"""The distribution of underwater transmission loss in an uncertain ocean."""

from typing import TYPE_CHECKING, Any

from uwa_ray.errors import InputError, RunError, imported
from uwa_ray.version import VERSION

if TYPE_CHECKING:
    from uwa_ray.answers.exceedance import exceedance
    from uwa_ray.answers.exports import write_csv, write_geojson
    from uwa_ray.answers.sensitivity import sensitivity
    from uwa_ray.answers.sonar import detection_probability
    from uwa_ray.cluster import connect
    from uwa_ray.learning import evaluate, train, tune
    from uwa_ray.montecarlo.campaign.driver import dataset
    from uwa_ray.montecarlo.driver import simulate
    from uwa_ray.montecarlo.field import transmission_loss
    from uwa_ray.montecarlo.reading import open_store
    from uwa_ray.pictures.answers import plot_probability, plot_sensitivity
    from uwa_ray.pictures.check import check
    from uwa_ray.pictures.stores import plot
    from uwa_ray.scenario.loading import load_scenario
    from uwa_ray.scenario.model import Scenario
    from uwa_ray.sicnet.model import load_model
    from uwa_ray.sicnet.prediction import tl_pdf

__version__ = VERSION
__all__ = [
    "InputError",
    "RunError",
    "Scenario",
    "check",
    "connect",
    "dataset",
    "detection_probability",
    "evaluate",
    "exceedance",
    "load_model",
    "load_scenario",
    "open_store",
    "plot",
    "plot_probability",
    "plot_sensitivity",
    "sensitivity",
    "simulate",
    "tl_pdf",
    "train",
    "transmission_loss",
    "tune",
    "write_csv",
    "write_geojson",
]

# Imported on first use, so that `import uwa_ray` and `uwa-ray --help` are instant.
_HOMES = {
    "Scenario": "scenario.model",
    "check": "pictures.check",
    "connect": "cluster",
    "dataset": "montecarlo.campaign.driver",
    "detection_probability": "answers.sonar",
    "evaluate": "learning",
    "exceedance": "answers.exceedance",
    "load_model": "sicnet.model",
    "load_scenario": "scenario.loading",
    "open_store": "montecarlo.reading",
    "plot": "pictures.stores",
    "plot_probability": "pictures.answers",
    "plot_sensitivity": "pictures.answers",
    "sensitivity": "answers.sensitivity",
    "simulate": "montecarlo.driver",
    "tl_pdf": "sicnet.prediction",
    "train": "learning",
    "transmission_loss": "montecarlo.field",
    "tune": "learning",
    "write_csv": "answers.exports",
    "write_geojson": "answers.exports",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'uwa_ray' has no attribute {name!r}")
    return getattr(imported(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
