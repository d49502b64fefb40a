"""Source strength on simulated tanks, and a million predictions beside pandas.

python -m benchmarks.source_strength {errors,sparse,coverage,speed}
"""

import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from uwa_ray.source_strength import predict_table, simulate_tank
from uwa_ray.source_strength.fitting import assess
from uwa_ray.source_strength.forms import FORMS
from uwa_ray.source_strength.intervals import coefficients, student_quantile
from uwa_ray.source_strength.measurements import Measurements
from uwa_ray.source_strength.model import PUBLISHED
from uwa_ray.source_strength.pairs import form_pairs
from uwa_ray.source_strength.regression import solve
from uwa_ray.source_strength.tank import RADIUS


def _pairs(seed, step=5e3):
    """Of a tank whose frequencies are `step` apart."""
    tank = simulate_tank(seed=seed)
    kept = tank.frequency % step == 0
    arrays = (each[kept] for each in (tank.frequency, tank.distance, tank.intensity))
    return form_pairs(Measurements(*arrays, {"cycles": tank.conditions["cycles"][kept]}))


def errors(tanks=40, step=5e3):
    """Each form's error in both splits, and on a new tank with the share in its interval."""
    rows = []
    for seed in range(tanks):
        pairs, new = _pairs(seed, step), _pairs(seed + tanks)
        for name in FORMS:
            found = assess(name, pairs, seed)
            missed = 10 * (found.law.log_source(new.readings) - new.log_source)
            rows.append(
                {
                    "model": name,
                    "held_out": found.rmse_db,
                    "random_split": found.random_split_rmse_db,
                    "flattery": found.rmse_db - found.random_split_rmse_db,
                    "new_tank": np.sqrt(np.mean(missed**2)),
                    "in_interval": np.mean(abs(missed) < student_quantile(pairs) * found.rmse_db),
                }
            )
    by_model = pd.DataFrame(rows).groupby("model", sort=False)
    table = by_model.mean().assign(flattery_se=by_model["flattery"].sem())
    print(f"Means of {tanks} simulated tanks, in dB\n{table.round(4).to_string()}")


def _inside(truth, found):
    return {
        name: bool((span := found[name].interval) and span[0] <= value <= span[1])
        for name, value in truth.items()
    }


def recovered(seed):
    """Whether each known coefficient is within its interval, on one simulated tank.

    No tank obeys equation 14, so for it the nearer recordings are made by the published law, each
    with an error of 0.5 dB that its pairs share.
    """
    pairs = _pairs(seed)
    piston = solve("piston", pairs.readings, pairs.log_source)
    inside = _inside({"spreading": 2, "radius": RADIUS}, coefficients(piston, pairs))
    exact = PUBLISHED.law.log_source(pairs.readings)
    noise = np.random.default_rng([seed, 1]).normal(0, 0.05, pairs.recordings.max() + 1)
    planted = replace(pairs, log_source=exact + noise[pairs.recordings[:, 0]])
    law = solve("equation_14", planted.readings, planted.log_source)
    truth = {
        term: PUBLISHED.law.coefficients[term] * deviation / PUBLISHED.law.scales[term][1]
        for term, (_, deviation) in law.scales.items()
    }
    return inside | _inside(truth | {"C7": exact.mean()}, coefficients(law, planted))


def coverage(tanks=500):
    shares = pd.DataFrame(map(recovered, range(tanks))).mean()
    print(f"Share of {tanks} simulated tanks whose 95% interval holds the truth\n{shares}")


def _seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def speed(rows=1_000_000):
    """CPU time, the least of three turns each."""
    random = np.random.default_rng(0)
    full = pd.DataFrame(
        {
            "intensity": 10 ** random.uniform(-7, -4, rows),
            "distance": random.uniform(0.2, 0.3, rows),
            "reference_distance": 0.1,
            "frequency": random.uniform(100e3, 400e3, rows),
        }
    )
    labelled = full.assign(label=[f"shot {i}" for i in range(rows)])
    cases = {
        "17 digits": (full, {}, None),
        "4 digits": (full, {}, "%.4g"),
        "4 digits and a text column": (labelled, {}, "%.4g"),
        "4 digits and decimal commas": (full, {"sep": ";", "decimal": ","}, "%.4g"),
    }
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.csv"), Path(folder, "out.csv")
        for name, (frame, dialect, digits) in cases.items():
            frame.to_csv(source, index=False, float_format=digits, **dialect)
            turns = [
                (
                    _seconds(lambda: predict_table(source, output, overwrite=True)),
                    _seconds(
                        lambda d=dialect: pd.read_csv(source, **d).to_csv(output, index=False)
                    ),
                )
                for _ in range(3)
            ]
            ours, peer = np.min(turns, axis=0)
            print(f"{name}: {ours:.2f} s, pandas {peer:.2f} s, ratio {ours / peer:.2f}")


if __name__ == "__main__":
    sparse = partial(errors, step=50e3)
    {"errors": errors, "sparse": sparse, "coverage": coverage, "speed": speed}[sys.argv[1]]()
