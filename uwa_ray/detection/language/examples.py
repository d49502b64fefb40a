"""A store's scenes as the language stage is shown them."""

from typing import Any

import numpy as np
import torch

from uwa_ray.detection.calibration import FALSE_ALARM
from uwa_ray.detection.engine import sea
from uwa_ray.detection.finding import Weighed
from uwa_ray.detection.language.projection import Prompts, facts_of, priors_of
from uwa_ray.detection.model import Model
from uwa_ray.detection.ranging import Range
from uwa_ray.detection.report import Finding
from uwa_ray.detection.store import Rows, SceneStore


class Scenes:
    """Every second one is told its sea, along the bearing that was found."""

    def __init__(self, store: SceneStore, encoder: Model, rows: Rows) -> None:
        self.weighed, self.present = (
            Weighed.by(encoder, store.evidence(rows)),
            store.read("source", rows) >= 0,
        )
        self.told = self.weighed.judged.presence > encoder.threshold(FALSE_ALARM)
        self._relief, self._pairs = (
            store.arrays["relief"].values,
            store.read("hydrophones", rows) == 2,
        )

    def finding(self, row: int) -> Finding:
        """Only which of its fields are known counts here, so a range and an axis are stand-ins."""
        ranged = row % 2 and np.isfinite(self.weighed.evidence.cosine[row])
        return self.weighed.finding(
            row,
            bool(self.told[row]),
            0.0 if self._pairs[row] else None,
            Range(1, 1, 1, 1) if ranged else None,
        )

    def prompts(self, rows: Any, findings: list[Finding]) -> Prompts:
        bearings = np.nan_to_num(self.weighed.evidence.bearing)
        priors = [priors_of(sea.along(self._relief, bearings[i]) if i % 2 else None) for i in rows]
        parts = self.weighed.judged.tokens[rows], priors, list(map(facts_of, findings))
        return Prompts(*(torch.tensor(np.array(each), dtype=torch.float32) for each in parts))
