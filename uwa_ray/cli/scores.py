"""What `evaluate` prints, for each kind of model."""

from collections.abc import Iterator
from typing import Any


def _sicnet(found: dict[str, Any]) -> Iterator[str]:
    yield f"{found['receivers']:,} receivers in {found['environments']} environments"
    yield f"{'':20}Mean TV  TV < 0.25  KS, 2 x 100  KS, 1000  In the 90% interval"
    for name, scores in ({"model": found} | found["baselines"]).items():
        mean, *rates = [each for key, each in scores.items() if key != "kind"][:5]
        yield " ".join([f"{name:20}{mean:7.4f}", *map("{:{}.1%}".format, rates, (10, 12, 9, 20))])
    yield f"{'noise floor':20}{found['noise_floor']:7.4f}"


def _nrnf(found: dict[str, Any]) -> Iterator[str]:
    part = f"held out by {found['split']}" if found["split"] else "of a store that it never saw"
    yield f"{found['samples']:,} {'simulated ' * found['simulated']}spectra, {part}"
    yield f"{'':12}RMSE (dB)  MAE (dB)"
    for name, scores in ({"model": found} | found["baselines"] | {"floor": found["floor"]}).items():
        if scores:
            yield f"{name:12}{scores['rmse_db']:9.2f}{scores['mae_db']:10.2f}"
    yield f"{found['coverage_90']:.1%} lie in the model's 90% interval"


_COLUMNS = {
    "detected": ("Detected", ".1%"),
    "bearing_mae_deg": ("Bearing (°)", ".2f"),
    "bearing_bound_deg": ("Bound (°)", ".2f"),
    "line_f1": ("Line F1", ".1f"),
    "snr_mae_db": ("SNR (dB)", ".2f"),
    "range_mae_m": ("Range (m)", ".0f"),
    "range_coverage": ("In interval", ".1%"),
}


def _detector(found: dict[str, Any]) -> Iterator[str]:
    yield "Simulated test scenes. Errors are mean absolute ones, of the vessels that were detected"
    for background, entrants in found["backgrounds"].items():
        for name, scores in entrants.items():
            low, high = scores["false_alarm_interval"]
            yield (
                f"\n{background}, {name}: {scores['false_alarm']:.2%} false alarms ({low:.2%} to "
                f"{high:.2%}) in {scores['noise_cases']:,} cases"
            )
            keys = [key for key in _COLUMNS if key in scores["overall"]]
            yield "SNR (dB)" + "".join(f"{_COLUMNS[key][0]:>13}" for key in keys)
            for snr, row in (scores["by_snr"] | {"overall": scores["overall"]}).items():
                cells = (
                    "-" if row[key] is None else format(row[key], _COLUMNS[key][1]) for key in keys
                )
                yield f"{snr:>8}" + "".join(f"{cell:>13}" for cell in cells)
    for verdict, (kept, count) in found.get("explanations_kept", {}).items():
        yield f"{kept} of {count} explanations with a vessel {verdict} agree with the evidence"


TABLES = {"sicnet": _sicnet, "nrnf": _nrnf, "detector": _detector, "language": _detector}
