"""Which network, and how it is trained."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from uwa_ray.montecarlo.campaign.tasks import SAMPLES
from uwa_ray.scenario.fields import Count, Length, Part
from uwa_ray.training.settings import Training


class Design(Part):
    preset: Literal["field", "paper", "mlp", "resnet18"] = "field"
    resolution: Annotated[list[Length], Field(min_length=2, max_length=2)] | None = None
    """The range and depth steps (m) at which the network sees the field around a receiver."""
    samples: Annotated[Count, Field(ge=0, le=SAMPLES)] = SAMPLES
    """Realizations that `field` sees beside the nominal field."""
    width: Annotated[Count, Field(ge=4, le=512)] = 32
    """Channels at the finest level of `field`."""
    components: Annotated[Count, Field(ge=1, le=32)] = 5
    """Logistic distributions in the mixture that `field` predicts."""
    loss: Literal["likelihood", "tv"] = "likelihood"
    receivers: Annotated[Count, Field(ge=1, le=8192)] = 1024
    """In one example, which is a stretch of one environment."""


_PUBLISHED: dict[str, dict[str, Any]] = {
    "model": {"samples": 0, "loss": "tv", "receivers": 32},
    "training": {"learning_rate": 1e-4, "anneal": False, "weight_decay": 0.0},
}
_STEPS, _PUBLISHED_STEPS = 6000, 200 * 1_089_000 // 256  # the paper's epochs, examples and batch


class Config(Part):
    model: Design = Design()
    training: Training = Training()

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        model, training = given.get("model", {}), given.get("training", {})
        model = {"preset": model} if isinstance(model, str) else model
        if not (isinstance(model, dict) and isinstance(training, dict)):
            return given
        if published := model.get("preset", "field") != "field":
            if model.get("samples"):
                raise ValueError("model.samples: only the `field` preset sees realizations")
            model, training = _PUBLISHED["model"] | model, _PUBLISHED["training"] | training
        if not (training.get("steps") or training.get("minutes")):
            training = training | {"steps": _PUBLISHED_STEPS if published else _STEPS}
        return given | {"model": model, "training": training}


SEARCH = {
    "model": {"width": {"choice": [16, 24, 32, 48]}, "components": {"choice": [3, 5, 8]}},
    "training": {
        "steps": 1000,
        "learning_rate": {"log_uniform": [5e-4, 5e-3]},
        "weight_decay": {"log_uniform": [0.01, 1]},
    },
}
"""What `tune` searches when it is given no file."""
