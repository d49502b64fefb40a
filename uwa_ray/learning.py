"""Training, tuning and scoring a paper's network, by its name."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from uwa_ray.errors import InputError, blaming, require_extra
from uwa_ray.scenario.loading import read_yaml, validate
from uwa_ray.storage.place import locate_output

if TYPE_CHECKING:
    from uwa_ray.training.search import Teach

Paper: TypeAlias = Literal["sicnet"]
Location: TypeAlias = str | os.PathLike[str]
ConfigLike: TypeAlias = Mapping[str, Any] | Location | None


def _sicnet(store: Any, config: dict[str, Any]) -> Any:
    from uwa_ray.sicnet.config import Config
    from uwa_ray.sicnet.lesson import SicnetLesson

    return SicnetLesson(store, validate(Config, config, Path()))


def _teacher(paper: Paper, data: Location) -> "Teach":
    if paper != "sicnet":
        raise InputError(f"expected `sicnet`, not {paper!r}")
    from uwa_ray.sicnet.campaign_store import CampaignStore

    return partial(_sicnet, CampaignStore(data))


def _read(config: ConfigLike, **training: Any) -> tuple[dict[str, Any], str]:
    """Its keys, with those of `training` that are given, and the name of its file."""
    if config is None or isinstance(config, Mapping):
        keys, name = dict(config or {}), ""
    else:
        with blaming(name := Path(config).name):
            keys = read_yaml(Path(config))
    given = {key: value for key, value in training.items() if value is not None}
    if given and isinstance(held := keys.get("training") or {}, dict):
        keys["training"] = held | given
    return keys, name


def train(
    paper: Paper,
    data: Location,
    output: Location,
    *,
    config: ConfigLike = None,
    workers: int | None = None,
    minutes: float | None = None,
    address: str | None = None,
    progress: bool = True,
) -> dict[str, Any]:
    """Train a model into the folder `output` with Ray Train, and return its card.

    The same call resumes it. `workers` and `minutes` replace those of `config`.
    """
    teach, (keys, name) = _teacher(paper, data), _read(config, workers=workers, minutes=minutes)
    from uwa_ray.pictures.learning import curve_picture
    from uwa_ray.training import folder, trainer

    with blaming(name):
        lesson = teach(keys)
    state = trainer.train(lesson, place := locate_output(output), address, progress)
    card = folder.read_card(place)
    place.write({"curve.png": curve_picture(state.curve, card)})
    return card


def tune(
    paper: Paper,
    data: Location,
    output: Location,
    *,
    config: ConfigLike = None,
    address: str | None = None,
) -> dict[str, Any]:
    """Search `config`'s open values with Ray Tune, and return the best configuration.

    It is also `best.yaml` in the folder `output`. The same call resumes, or adds trials.
    """
    teach = _teacher(paper, data)
    require_extra("optuna")
    from uwa_ray.sicnet.config import SEARCH
    from uwa_ray.training.search import plan_search, search
    from uwa_ray.training.settings import Search

    space, name = _read(SEARCH if config is None else config)
    with blaming(name):
        with blaming("search"):
            if not isinstance(keys := space.pop("search", None) or {}, dict):
                raise InputError("expected a mapping, such as {trials: 16}")
            settings = validate(Search, keys, Path())
        plan = plan_search(space, settings, teach)
    return search(plan, locate_output(output), address)


def evaluate(
    model: Location,
    data: Location,
    *,
    split: Literal["train", "validation", "test"] | None = None,
    ranges: int = 50,
    picture: Location | None = None,
    progress: bool = True,
) -> dict[str, Any]:
    """A model's scores and the baselines', at so many random `ranges` of each environment.

    Those are the store's held-out ones, or all if the model never saw it. The `picture` is a map of
    TV in the median environment.
    """
    from uwa_ray.pictures.learning import plot_tv_map
    from uwa_ray.pictures.sections import picture_path
    from uwa_ray.sicnet import evaluation
    from uwa_ray.sicnet.campaign_store import CampaignStore
    from uwa_ray.sicnet.model import load_model

    if ranges < 1:
        raise InputError(f"--ranges: expected 1 or more, not {ranges}")
    loaded, store, path = load_model(model), CampaignStore(data), picture and picture_path(picture)
    found = evaluation.evaluate(loaded, store, split, ranges, progress)
    if path:
        ranked = sorted(found["tv_by_environment"], key=found["tv_by_environment"].get)
        plot_tv_map(evaluation.tv_map(loaded, store, int(ranked[len(ranked) // 2])), path)
    return found
