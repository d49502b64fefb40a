"""A finding in words. Words hold places such as <bearing>, which only measured numbers fill."""

import re

from uwa_ray.detection.report import Finding

_STRONG_DB, _NAMED = 10.0, 3
_PLACE = re.compile(r"<(\w+)>")
_NUMBERS = (
    r"\d|[<>%°]|\b(one|two|three|four|five|six|seven|eight|nine|ten|dozen|hundred|thousand|half)\b"
)
_DENIAL = r"\b(no|not|none|never|absent|without|only noise)\b|n't"
PLACES = {
    "probability": "probability",
    "bearing": "bear",
    "mirror": "mirror",
    "lines": "line",
    "fundamental": "harmonic",
    "shaft": "shaft",
    "blade": "blade",
    "snr": "snr",
    "range": "range",
}
"""The word that speaks of each place."""


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def measured(finding: Finding) -> dict[str, str]:
    """What fills each place that this finding knows."""
    found = {
        "probability": "over 0.99" if finding.probability > 0.99 else f"{finding.probability:.2f}"
    }
    for name, value in (("bearing", finding.bearing_deg), ("mirror", finding.mirror_bearing_deg)):
        if value is not None:
            found[name] = f"{value:.1f}°"
    if finding.lines:
        found["lines"] = (
            _listed([f"{each.frequency_hz:.1f}" for each in finding.lines[:_NAMED]]) + " Hz"
        )
    for family in finding.families[:1]:
        if family.blades:
            found |= {
                "shaft": f"{family.shaft_rate_hz:.2f} Hz",
                "blade": f"{family.blade_rate_hz:.2f} Hz",
            }
        else:
            found["fundamental"] = f"{family.fundamental_hz:.2f} Hz"
    if finding.snr_db is not None:
        found["snr"] = f"{finding.snr_db:.1f} dB"
    if finding.range_interval_m:
        found["range"] = "{:.1f} to {:.1f} km".format(
            *(each / 1000 for each in finding.range_interval_m)
        )
    return found


def is_strong(finding: Finding) -> bool:
    return any(each.snr_db >= _STRONG_DB for each in finding.lines)


def plain_words(finding: Finding) -> str:
    if not finding.present:
        return "No vessel is detected: the probability is <probability>."
    sentences = {
        "probability": "A vessel is detected: the probability is <probability>.",
        "lines": f"Its {'strong' if is_strong(finding) else 'faint'} lines include <lines>.",
        "fundamental": "Some are harmonics of <fundamental>.",
        "shaft": "They fit a shaft rate of <shaft> and a blade rate of <blade>.",
        "bearing": "It bears <bearing>.",
        "mirror": "A line array cannot tell that from its mirror, <mirror>.",
        "snr": "Its SNR is <snr>.",
        "range": "Its range is <range>.",
    }
    return " ".join(words for name, words in sentences.items() if name in measured(finding))


def agrees(words: str, finding: Finding) -> bool:
    """Whether they give the verdict, every known place after its own word, and nothing unknown."""
    known, lower = measured(finding), words.lower()
    pieces = _PLACE.split(lower)
    prose, places = " ".join(pieces[::2]), pieces[1::2]
    return (
        sorted(places) == sorted(known)
        and all(PLACES[name] in before for before, name in zip(pieces[::2], places, strict=False))
        and not any(word in prose for name, word in PLACES.items() if name not in known)
        and not re.search(_NUMBERS, prose)
        and "vessel" in prose
        and bool(re.search(_DENIAL, prose)) != finding.present
        and not re.search("faint|weak" if is_strong(finding) else "strong|loud", prose)
    )


def filled(words: str, finding: Finding) -> str:
    return _PLACE.sub(lambda place: measured(finding)[place[1].lower()], words)
