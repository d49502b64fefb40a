"""Source strength from received pulses, and the removal of the water's loss from echoes.

The regressions are those of "Innovative Regression Model for Frequency-Dependent Acoustic Source
Strength in the Aquatic Environment", called "the paper" here.
"""

from typing import TYPE_CHECKING, Any

from uwa_ray.errors import imported

if TYPE_CHECKING:
    from uwa_ray.source_strength.correction import correct
    from uwa_ray.source_strength.fitting import fit
    from uwa_ray.source_strength.model import load_model
    from uwa_ray.source_strength.prediction import predict
    from uwa_ray.source_strength.tables import predict_table
    from uwa_ray.source_strength.tank import simulate_tank

__all__ = ["correct", "fit", "load_model", "predict", "predict_table", "simulate_tank"]

# Imported on first use, so that one prediction waits for neither pandas nor scipy.
_HOMES = {
    "correct": "correction",
    "fit": "fitting",
    "load_model": "model",
    "predict": "prediction",
    "predict_table": "tables",
    "simulate_tank": "tank",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(imported(f"source_strength.{_HOMES[name]}"), name)
