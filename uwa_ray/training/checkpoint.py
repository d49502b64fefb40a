"""Where training stands, as the bytes of one safetensors file."""

import json
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import safetensors.torch
import torch
from torch import Tensor

Tensors: TypeAlias = dict[str, Tensor]
_PARTS = ("weights", "best", "moments")


@dataclass
class Checkpoint:
    weights: Tensors = field(default_factory=dict)
    best: Tensors = field(default_factory=dict)
    """The weights at the best validation."""
    moments: Tensors = field(default_factory=dict)
    """The optimizer's, named `parameter number.moment`."""
    curve: list[dict[str, Any]] = field(default_factory=list)
    """At each validation: `step`, `seconds`, `loss`, `validation`, `workers` and `device`."""

    @property
    def step(self) -> int:
        return self.curve[-1]["step"] if self.curve else 0

    @property
    def seconds(self) -> float:
        return self.curve[-1]["seconds"] if self.curve else 0.0

    @property
    def best_validation(self) -> float:
        return min((row["validation"] for row in self.curve), default=float("inf"))

    def to_bytes(self) -> bytes:
        named = {f"{part}/{k}": v for part in _PARTS for k, v in getattr(self, part).items()}
        curve = torch.frombuffer(bytearray(json.dumps(self.curve).encode()), dtype=torch.uint8)
        return safetensors.torch.save(named | {"curve": curve})

    @classmethod
    def from_bytes(cls, content: bytes) -> "Checkpoint":
        named = safetensors.torch.load(content)
        found = cls(curve=json.loads(named.pop("curve").numpy().tobytes()))
        for name, tensor in named.items():
            part, _, key = name.partition("/")
            getattr(found, part)[key] = tensor
        return found


def copied(tensors: Tensors) -> Tensors:
    """On the CPU, and laid out as safetensors wants."""
    return {name: each.detach().cpu().contiguous().clone() for name, each in tensors.items()}


def moments_of(optimizer: torch.optim.Optimizer) -> Tensors:
    state = optimizer.state_dict()["state"]
    return copied({f"{i}.{name}": each for i in state for name, each in state[i].items()})


def restore_moments(optimizer: torch.optim.Optimizer, moments: Tensors) -> None:
    state: dict[int, Tensors] = {}
    for key, tensor in moments.items():
        number, name = key.split(".")
        state.setdefault(int(number), {})[name] = tensor.clone()
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
