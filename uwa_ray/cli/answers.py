"""Commands that answer questions: about a scenario before it runs, and about a store after."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import uwa_ray
from uwa_ray.cli.fields import Address, Bearing, Frequency, Input, Picture
from uwa_ray.errors import refuse_existing

if TYPE_CHECKING:
    import xarray as xr

log = logging.getLogger(__name__)

Store = Annotated[str, Argument(help="A store.", show_default=False)]
SourceLevel = Annotated[
    str, Option(metavar="DB|FILE", help="In dB re 1 µPa m, or a CSV of frequency and level.")
]
Band = Annotated[
    float | None, Option("--frequency", help="Use this one of the store's frequencies (Hz).")
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
OptionalPicture = Annotated[
    Path | None, Option("--output", "-o", help="A picture: .png, .pdf or .svg.")
]
Csv = Annotated[Path | None, Option(help="Write the probability by bearing and range.")]
SectionCsv = Annotated[Path | None, Option(help="Write the probability in every cell.")]
GeoJson = Annotated[Path | None, Option(help="Write the 5, 50 and 95% contours.")]
Shown = Annotated[
    float | None,
    Option("--bearing", help="Of a fan's section, in degrees. By default the loudest."),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace CSV and GeoJSON files that exist.")]


def _refuse_outputs(picture: Path | None, files: list[Path | None], overwrite: bool) -> None:
    refuse_existing(files, overwrite)
    if picture:
        from uwa_ray.pictures.sections import picture_path

        picture_path(picture)


def _deliver(
    answer: "xr.Dataset",
    picture: Path | None,
    csv: Path | None,
    section_csv: Path | None,
    geojson: Path | None,
    bearing: float | None,
) -> None:
    for note in answer.attrs["notes"].splitlines():
        log.warning(note)
    if geojson:
        uwa_ray.write_geojson(answer, geojson)
    if csv:
        uwa_ray.write_csv(answer, csv)
    if section_csv:
        uwa_ray.write_csv(answer, section_csv, section=True)
    if picture:
        uwa_ray.plot_probability(answer, picture, bearing)
    if written := [str(each) for each in (picture, csv, section_csv, geojson) if each]:
        log.info("Wrote %s", ", ".join(written))


def check(
    source: Input, output: OptionalPicture = None, bearing: Bearing = None, as_json: Json = False
) -> None:
    """Draw the environment as it was understood, and estimate the run's time and size."""
    found = uwa_ray.check(source, output, bearing)
    if as_json:
        print(json.dumps(found))
        return
    seconds = found["seconds"]
    time = (
        f"{seconds:.0f} s"
        if seconds < 120
        else f"{seconds / 60:.0f} minutes"
        if seconds < 7200
        else f"{seconds / 3600:.1f} hours"
    )
    print(
        f"Water depth {found['water_depth_m'][0]:.0f} to {found['water_depth_m'][1]:.0f} m, sound "
        f"speed {found['sound_speed'][0]:.0f} to {found['sound_speed'][1]:.0f} m/s"
    )
    print(f"Uncertain: {', '.join(found['uncertain']) or 'nothing'}")
    print(
        f"{found['solves']:,} solves: {'about' if found['timed'] else 'very roughly'} {time} on "
        f"this machine's {found['cores']} cores, and a store of up to {found['bytes'] / 1e6:,.0f} "
        "MB"
    )


def exceedance(
    store: Store,
    source_level: SourceLevel,
    threshold: Annotated[float, Option(help="In dB re 1 µPa, or re 1 µPa² s for exposure.")],
    weighting: Annotated[
        str | None, Option(metavar="GROUP|FILE", help="LF, HF, VHF, PW, OW, or a CSV of gains.")
    ] = None,
    duration: Annotated[float | None, Option(help="Seconds of exposure.")] = None,
    pulses: Annotated[
        int | None, Option(help="The source level is then one pulse's exposure level.")
    ] = None,
    min_depth: Annotated[float, Option(help="Of the span that counts, in m.")] = 0.0,
    max_depth: Annotated[float | None, Option(help="By default the seabed.")] = None,
    frequency: Band = None,
    output: OptionalPicture = None,
    bearing: Shown = None,
    csv: Csv = None,
    section_csv: SectionCsv = None,
    geojson: GeoJson = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """How likely, and how far, a received level exceeds a threshold."""
    from uwa_ray.answers.exceedance import summarize

    _refuse_outputs(output, [csv, section_csv, geojson], overwrite)
    answer = uwa_ray.exceedance(
        store,
        source_level,
        threshold,
        weighting=weighting,
        duration=duration,
        pulses=pulses,
        min_depth=min_depth,
        max_depth=max_depth,
        frequency=frequency,
    )
    _deliver(answer, output, csv, section_csv, geojson, bearing)
    found = summarize(answer)
    if as_json:
        print(json.dumps(found))
    elif found["r_max_m"] is None:
        print(f"Mean probability of {found['event']} in the water: {found['mean_probability']:.3f}")
    else:
        print(
            f"{found['event']}, {answer.attrs['where']}, over {found['realizations']:,} "
            "realizations (± 1 standard error)"
        )
        for label, key in (("Rmax", "r_max_m"), ("R95%", "r_95_m")):
            for quantile, metres in found[key].items():
                words = (
                    f"at least {metres:,.0f} m"
                    if found["at_least"][key][quantile]
                    else f"{metres:,.0f} ± {found['standard_error'][key][quantile]:,.0f} m"
                )
                print(f"  {label}, {float(quantile):3.0%} quantile: {words}")


def sonar(
    store: Store,
    source_level: SourceLevel,
    noise_level: Annotated[float, Option(help="In dB re 1 µPa, in the source's band.")],
    detection_threshold: Annotated[float, Option(help="The least signal-to-noise ratio, in dB.")],
    directivity_index: Annotated[float, Option(help="Or array gain, in dB.")] = 0.0,
    fluctuation: Annotated[
        float, Option(help="The standard deviation of all terms but TL, in dB.")
    ] = 0.0,
    depth: Annotated[
        float | None, Option(help="Of the receiver, in m. By default the source's.")
    ] = None,
    frequency: Band = None,
    output: OptionalPicture = None,
    bearing: Shown = None,
    csv: Csv = None,
    section_csv: SectionCsv = None,
    geojson: GeoJson = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """The probability of detection against range, from the passive sonar equation."""
    from uwa_ray.answers.sonar import summarize

    _refuse_outputs(output, [csv, section_csv, geojson], overwrite)
    answer = uwa_ray.detection_probability(
        store,
        source_level,
        noise_level,
        detection_threshold,
        directivity_index=directivity_index,
        fluctuation=fluctuation,
        depth=depth,
        frequency=frequency,
    )
    _deliver(answer, output, csv, section_csv, geojson, bearing)
    found = summarize(answer)
    if as_json:
        print(json.dumps(found))
        return
    print(f"The farthest range with each probability of detection, {found['receiver']}")
    for probability, metres in found["detection_range_m"].items():
        print(
            f"  {float(probability):.0%}: "
            f"{'at least ' * (metres == found['range_m'][-1])}{metres:,.0f} m"
        )


def sensitivity(
    source: Input,
    output: Picture,
    realizations: Annotated[int, Option("--realizations", "-n", help="For each group.")] = 100,
    frequency: Frequency = None,
    bearing: Bearing = None,
    stores: Annotated[str | None, Option(help="A folder that keeps each group's run.")] = None,
    address: Address = None,
    as_json: Json = False,
) -> None:
    """Each uncertain group's share of the variance of TL."""
    _refuse_outputs(output, [], overwrite=False)
    found = uwa_ray.sensitivity(source, realizations=realizations, stores=stores, address=address)
    uwa_ray.plot_sensitivity(found, output, frequency, bearing)
    shares = found["overall_share"].to_series().to_dict()
    print(
        json.dumps({"share": shares})
        if as_json
        else "\n".join(f"{name}: {share:.0%}" for name, share in shares.items())
    )
