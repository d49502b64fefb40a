"""The distribution of underwater transmission loss in an uncertain ocean."""

from typing import TYPE_CHECKING

from uwa_ray.errors import InputError, RunError
from uwa_ray.lazy import lazily
from uwa_ray.version import VERSION

if TYPE_CHECKING:
    from uwa_ray import nrnf as nrnf
    from uwa_ray import source_strength as source_strength
    from uwa_ray.answers.exceedance import exceedance as exceedance
    from uwa_ray.answers.exports import write_csv as write_csv
    from uwa_ray.answers.exports import write_geojson as write_geojson
    from uwa_ray.answers.sensitivity import sensitivity as sensitivity
    from uwa_ray.answers.sonar import detection_probability as detection_probability
    from uwa_ray.campaigns import dataset as dataset
    from uwa_ray.cluster import connect as connect
    from uwa_ray.detecting import detect as detect
    from uwa_ray.learning import evaluate as evaluate
    from uwa_ray.learning import load_model as load_model
    from uwa_ray.learning import train as train
    from uwa_ray.learning import tune as tune
    from uwa_ray.montecarlo.driver import simulate as simulate
    from uwa_ray.montecarlo.field import transmission_loss as transmission_loss
    from uwa_ray.montecarlo.reading import open_store as open_store
    from uwa_ray.pictures.answers import plot_probability as plot_probability
    from uwa_ray.pictures.answers import plot_sensitivity as plot_sensitivity
    from uwa_ray.pictures.check import check as check
    from uwa_ray.pictures.stores import plot as plot
    from uwa_ray.scenario.loading import load_scenario as load_scenario
    from uwa_ray.scenario.model import Scenario as Scenario
    from uwa_ray.sicnet.prediction import tl_pdf as tl_pdf

_HOMES = {
    "Scenario": "scenario.model",
    "check": "pictures.check",
    "connect": "cluster",
    "dataset": "campaigns",
    "detect": "detecting",
    "detection_probability": "answers.sonar",
    "evaluate": "learning",
    "exceedance": "answers.exceedance",
    "load_model": "learning",
    "load_scenario": "scenario.loading",
    "nrnf": "nrnf",
    "open_store": "montecarlo.reading",
    "plot": "pictures.stores",
    "plot_probability": "pictures.answers",
    "plot_sensitivity": "pictures.answers",
    "sensitivity": "answers.sensitivity",
    "simulate": "montecarlo.driver",
    "source_strength": "source_strength",
    "tl_pdf": "sicnet.prediction",
    "train": "learning",
    "transmission_loss": "montecarlo.field",
    "tune": "learning",
    "write_csv": "answers.exports",
    "write_geojson": "answers.exports",
}

__version__ = VERSION
__all__ = ["InputError", "RunError"]
__all__ += _HOMES
__getattr__ = lazily(_HOMES)


def __dir__() -> list[str]:
    return __all__
