"""A model is a folder: its card, its weights, its learning curve, and a checkpoint."""

import csv
import io
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import safetensors.torch
from torch import nn

from uwa_ray.errors import InputError
from uwa_ray.storage.place import Place, locate
from uwa_ray.training.checkpoint import Checkpoint, Tensors
from uwa_ray.training.settings import BUDGET
from uwa_ray.version import VERSION

Network = TypeVar("Network", bound=nn.Module)
Loaded = TypeVar("Loaded")

FORMAT_VERSION = 1
CARD, WEIGHTS, CURVE = "model.json", "weights.safetensors", "curve.csv"
CHECKPOINT = "checkpoint.safetensors"


@contextmanager
def parsing(place: Place, name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{place}/{name} is damaged: {str(error)[:200]}") from None


def read_card(place: Place, name: str = CARD) -> dict[str, Any]:
    """Nothing, if it is not there."""
    if (content := place.read(name)) is None:
        return {}
    with parsing(place, name):
        if (version := (card := json.loads(content))["format_version"]) > FORMAT_VERSION:
            raise InputError(
                f"{place} has format version {version}, and this uwa-ray reads up to "
                f"{FORMAT_VERSION}. Upgrade it"
            )
    return dict(card)


def write_card(place: Place, card: dict[str, Any], name: str = CARD) -> None:
    stamp = {"format_version": FORMAT_VERSION, "package_version": VERSION}
    place.write({name: json.dumps(stamp | card, indent=1).encode() + b"\n"})


def _fixed(config: dict[str, Any]) -> dict[str, Any]:
    parts = (config.get(name, {}).items() for name in ("model", "training"))
    return {key: value for part in parts for key, value in part if key not in BUDGET}


def refuse_another(place: Place, ours: dict[str, Any], name: str = CARD) -> None:
    """Raise unless the place is free, or holds the same work with another budget."""
    if place.is_free():
        return
    if not (theirs := read_card(place, name)):
        raise InputError(f"{place} already exists. Choose another output")
    old, new = (_fixed(each["config"]) | {"data": each["data"]} for each in (theirs, ours))
    if changed := sorted(key for key in old | new if old.get(key) != new.get(key)):
        raise InputError(
            f"{place} was made with a different {', '.join(changed)}. It was left as it is: choose "
            "another output"
        )


def read_checkpoint(place: Place) -> Checkpoint:
    with parsing(place, CHECKPOINT):
        content = place.read(CHECKPOINT)
        return Checkpoint() if content is None else Checkpoint.from_bytes(content)


def write_checkpoint(place: Place, state: Checkpoint) -> None:
    writer = csv.DictWriter(table := io.StringIO(), list(state.curve[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(state.curve)
    place.write({CHECKPOINT: state.to_bytes(), CURVE: table.getvalue().encode()})


def write_model(place: Place, card: dict[str, Any], weights: Tensors) -> None:
    place.write({WEIGHTS: safetensors.torch.save(weights)})
    write_card(place, card | {"complete": True})


def finished_card(place: Place) -> dict[str, Any]:
    if not (card := read_card(place)):
        cause = "does not exist" if place.is_free() else f"is not a model: it has no {CARD}"
        raise InputError(f"{place} {cause}")
    if not card.get("complete"):
        raise InputError(f"{place} is unfinished. Run the same `uwa-ray train` again to finish it")
    return card


def read_model(place: Place) -> tuple[dict[str, Any], Tensors]:
    """A finished model's card and weights."""
    card = finished_card(place)
    with parsing(place, WEIGHTS):
        return card, safetensors.torch.load(place.read(WEIGHTS) or b"")


def model_place(model: str | os.PathLike[str] | None, kind: str, shipped: Path) -> Place:
    """By default, or for the name of its `kind`, the shipped model's."""
    named = model is None or (model == kind and not Path(kind, CARD).exists())
    return locate(shipped if named or model is None else model)


_read_once = cache(lambda read, place: read(place))


def load(
    model: str | os.PathLike[str] | None, kind: str, shipped: Path, read: Callable[[Place], Loaded]
) -> Loaded:
    """What `read` makes of a model's place. The shipped one is read only once."""
    place = model_place(model, kind, shipped)
    return _read_once(read, place) if place.folder == shipped else read(place)


def read_network(
    place: Place, kind: str, build: Callable[[dict[str, Any]], Network]
) -> tuple[Network, dict[str, Any]]:
    """A finished model's network, which `build` makes from its card, and that card."""
    card, weights = read_model(place)
    with parsing(place, CARD):
        if card["kind"] != kind:
            raise InputError(f"{place} is a model for `{card['kind']}`, not for `{kind}`")
        (network := build(card)).load_state_dict(weights)
    return network.eval().requires_grad_(False), card
