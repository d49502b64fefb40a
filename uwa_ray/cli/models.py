"""Commands that train, tune, score and use models."""

import json
import logging
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import uwa_ray
from uwa_ray.cli.answers import Json
from uwa_ray.cli.fields import Address, Input, resumable

log = logging.getLogger(__name__)

Paper = Annotated[Literal["sicnet"], Argument(help="Which network.", show_default=False)]
Data = Annotated[str, Option(help="The store of `uwa-ray dataset`.", show_default=False)]
Folder = Annotated[str, Option("--output", "-o", help="The folder to write or resume; or s3://...")]
Config = Annotated[Path | None, Option(help="Settings (YAML).")]


def train(
    paper: Paper,
    data: Data,
    output: Folder,
    config: Config = None,
    workers: Annotated[int | None, Option(help="By default one per GPU, or else per core.")] = None,
    minutes: Annotated[float | None, Option(help="Finish after so much training.")] = None,
    address: Address = None,
) -> None:
    """Train a model with Ray Train. Run it again to resume."""
    with resumable():
        card = uwa_ray.train(
            paper, data, output, config=config, workers=workers, minutes=minutes, address=address
        )
    for measure, scores in card["scores"].items():
        listed = ", ".join(f"{name} {score:.4f}" for name, score in scores.items())
        log.info("%s: %s", measure, listed)
    log.info("Wrote %s, after %d steps", output, card["budget"]["steps"])


def tune(
    paper: Paper, data: Data, output: Folder, config: Config = None, address: Address = None
) -> None:
    """Search for settings with Ray Tune, on validation data. Run it again to resume."""
    with resumable():
        uwa_ray.tune(paper, data, output, config=config, address=address)
    log.info("Wrote %s/best.yaml, for `uwa-ray train --config`", output.rstrip("/"))


def evaluate(
    model: Annotated[str, Argument(help="A model's folder, or `sicnet` for the shipped one.")],
    data: Data,
    split: Annotated[
        Literal["train", "validation", "test"] | None,
        Option(help="By default the held-out part, or all of a store that the model never saw."),
    ] = None,
    ranges: Annotated[int, Option(help="Random ones in each environment, at every depth.")] = 50,
    output: Annotated[Path | None, Option("--output", "-o", help="Draw a map of TV.")] = None,
    as_json: Json = False,
) -> None:
    """Score a model, beside baselines that learn nothing."""
    found = uwa_ray.evaluate(model, data, split=split, ranges=ranges, picture=output)
    if strangers := len(found["outside_domain"]):
        log.warning("%d of the environments are outside the model's domain", strangers)
    if as_json:
        print(json.dumps(found))
        return
    print(f"{found['receivers']:,} receivers in {found['environments']} environments")
    print(f"{'':20}Mean TV  TV < 0.25  KS, 2 x 100  KS, 1000  In the 90% interval")
    for name, scores in ({"model": found} | found["baselines"]).items():
        mean, *rates = list(scores.values())[:5]
        print(f"{name:20}{mean:7.4f}", *map("{:{}.1%}".format, rates, (10, 12, 9, 20)))
    print(f"{'noise floor':20}{found['noise_floor']:7.4f}")


def tl_pdf(
    source: Input,
    output: Annotated[str, Option("--output", "-o", help="The Zarr store to write; or s3://...")],
    model: Annotated[
        str | None, Option(help="A model's folder. By default the shipped one.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace another scenario's.")] = False,
    address: Address = None,
) -> None:
    """The distribution of TL from a model, or by Monte Carlo outside the model's domain."""
    with resumable():
        found = uwa_ray.tl_pdf(source, output, model=model, overwrite=overwrite, address=address)
    log.info("Wrote %s, by the method `%s`", output, found.attrs["method"])
