"""The default grid on 100 environments: `python -m benchmarks.random_environments [SEED]`."""

import sys

import numpy as np

import uwa_ray
from benchmarks.cases import converged


def environment(random):
    def log_uniform(low, high):
        return float(np.exp(random.uniform(np.log(low), np.log(high))))

    frequency, start = log_uniform(30, 2000), log_uniform(20, 5000)
    last = min(2000 * 1500 / frequency, 50_000)
    ranges = np.linspace(0, last, random.integers(2, 10))
    steepest, depths = np.tan(np.radians(random.choice([0, 0.5, 2, 5, 10]))), [start]
    for _ in ranges[1:]:
        depths.append(
            float(np.clip(depths[-1] + random.uniform(-1, 1) * steepest * ranges[1], 20, 5000))
        )
    surface = random.uniform(1490, 1540)
    soft = random.uniform([1460, 1.2, 0.1], [1560, 1.6, 1.0])
    hard = random.uniform([1650, 1.7, 0.1], [2400, 2.3, 0.8])
    lossless = random.uniform([1550, 1.3, 0], [2000, 2.2, 0])
    return {
        "frequency": frequency,
        "source_depth": random.uniform(0.02, 0.95) * min(start, 1000),
        "bathymetry": {"range": ranges, "depth": depths},
        "sound_speed": {
            "depth": [0, random.uniform(5, 60), random.uniform(70, 300), 1000, 5000],
            "speed": [surface, surface + random.uniform(-3, 1), (surface + 1480) / 2, 1482, 1547],
        },
        "seabed": dict(
            zip(
                ("speed", "density", "attenuation"),
                random.choice([soft, hard, lossless]),
                strict=True,
            )
        ),
        "receivers": {"max_range": last, "range_step": last / 250, "depth_step": max(depths) / 60},
    }


def main(seed):
    rows = []
    for index in range(100):
        scenario = environment(np.random.default_rng([seed, index]))
        field = uwa_ray.transmission_loss(scenario)
        exact = converged(scenario, field)["tl"]
        cells = field["valid"] & (field["depth"] < field["water_depth"]) & (exact < 110)
        if cells.any():  # in the deepest water at the highest frequencies, every path may be steep
            error = float(np.abs(field["tl"] - exact).where(cells).median())
            rows.append((error, field["grid_error_db"].item(), "not met" in field.attrs["notes"]))
    true, reported, unmet = np.transpose(rows)
    ratios = (reported / true)[true > 0.1]
    print(
        f"{np.sum(true <= 0.3)} of {len(true)} within 0.3 dB; median {np.median(true):.2f} dB, "
        f"worst {true.max():.2f} dB"
    )
    print(
        f"reported / true error, for the {len(ratios)} over 0.1 dB: {ratios.min():.2f} to "
        f"{ratios.max():.2f}"
    )
    print(f"{unmet.sum():.0f} said that the tolerance was not met")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
