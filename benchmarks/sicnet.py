"""Models and baselines on the SICNet benchmark's store: `python -m benchmarks.sicnet PART STORE`.

`windows` chooses the baselines' windows on validation data. `table FOLDER` trains there whatever
model is missing, which takes about twenty minutes, and scores all of them on the test data.
"""

import itertools
import sys
from pathlib import Path

import uwa_ray
from benchmarks.cases import processor
from uwa_ray.montecarlo.campaign.tasks import SAMPLES
from uwa_ray.sicnet.baselines import Pooled, Rayleigh, baselines
from uwa_ray.sicnet.campaign_store import CampaignStore
from uwa_ray.sicnet.evaluation import compare

_SHORT = {"steps": 500, "validations": 1}
_PATCHES = {"minutes": 1.5, "anneal": True, "validations": 1}
MODELS = {
    "field": {},
    **{
        f"field_{dr}x{dz}": {"model": {"resolution": [dr, dz]}, "training": _SHORT}
        for dr, dz in ((200, 20), (400, 20), (400, 40), (800, 80))
    },
    "field_no_samples": {"model": {"samples": 0}, "training": _SHORT},
    **{
        name: {"model": name, "training": _PATCHES | {"learning_rate": rate}}
        for name, rate in (("paper", 2e-3), ("mlp", 1e-3), ("resnet18", 2e-4))
    },
}
RANGES = 20


def windows(data):
    store, sizes = CampaignStore(data), (3, 5, 7, 11, 15, 21, 31, 41)
    kinds = {
        "local_area": Pooled,
        "rayleigh": Rayleigh,
        "pooled_monte_carlo": lambda size: Pooled(size, SAMPLES),
    }
    for name, kind in kinds.items():
        tried = sizes[:6] if name == "pooled_monte_carlo" else sizes
        entrants = {size: (kind(size), store.steps) for size in itertools.product(tried, tried)}
        found, _ = compare(store, store.of_split("validation"), entrants, 5, False)
        best = min(found, key=lambda size: found[size]["tv_mean"])
        print(f"{name}: {best} has a TV of {found[best]['tv_mean']:.4f}", flush=True)


def table(data, folder):
    for name, config in MODELS.items():
        if not Path(folder, name, "weights.safetensors").exists():
            uwa_ray.train("sicnet", data, Path(folder, name), config=config)
    models = {name: uwa_ray.load_model(Path(folder, name)) for name in MODELS}
    models["shipped"], store = uwa_ray.load_model(), CampaignStore(data)
    entrants = {name: (each.network, each.resolution) for name, each in models.items()}
    entrants |= {name: (each, store.steps) for name, each in baselines().items()}
    found, shared = compare(store, store.of_split("test"), entrants, RANGES, True)
    print(processor(), f"{shared['receivers']} receivers, noise floor {shared['noise_floor']:.4f}")
    for name, scores in found.items():
        (mean, *rates), cost = scores.values(), "|"
        if name in models:
            budget, size = models[name].card["budget"], models[name].card["parameters"]
            minutes = budget["seconds"] * budget["workers"] / 60
            cost = f"{size:,} | {budget['steps']:,} steps, {minutes:.1f} min"
        print(f"| {name} | {cost} | {mean:.4f} |", *(f"{rate:.1%} |" for rate in rates))


if __name__ == "__main__":
    {"windows": windows, "table": table}[sys.argv[1]](*sys.argv[2:])
