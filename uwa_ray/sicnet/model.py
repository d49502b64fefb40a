"""A trained model, read from its folder."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from uwa_ray.errors import InputError
from uwa_ray.sicnet.config import Design
from uwa_ray.sicnet.domain import Domain
from uwa_ray.sicnet.field_network import FieldNetwork
from uwa_ray.sicnet.inputs import Predictor
from uwa_ray.sicnet.patch_networks import PatchNetwork
from uwa_ray.storage.place import locate
from uwa_ray.training import folder

KIND, SHIPPED = "sicnet", Path(__file__).with_name("shipped")


def build_network(design: Design, bins: tuple[float, float, int]) -> Predictor:
    """`bins` are the lowest edge, the highest, and their count."""
    if design.preset == "field":
        return FieldNetwork(design.samples, design.width, design.components)
    return PatchNetwork(design.preset, *bins)


@dataclass(frozen=True)
class Model:
    network: Predictor
    resolution: list[float]
    domain: Domain
    card: dict[str, Any]


def _read(location: str | os.PathLike[str]) -> Model:
    card, weights = folder.read_model(place := locate(location))
    with folder.parsing(place, folder.CARD):
        if card["kind"] != KIND:
            raise InputError(f"{location} is a model for `{card['kind']}`, not for `{KIND}`")
        design = Design(**card["config"]["model"])
        network = build_network(design, card["bins"])
        network.load_state_dict(weights)
        return Model(network.eval(), card["resolution"], card["domain"], card)


@cache
def _shipped() -> Model:
    return _read(SHIPPED)


def load_model(model: Model | str | os.PathLike[str] | None = None) -> Model:
    """By default, or for the name `sicnet`, the one that is shipped."""
    if isinstance(model, Model):
        return model
    return (
        _shipped() if model is None or (model == KIND and not Path(KIND).exists()) else _read(model)
    )
