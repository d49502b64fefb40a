"""The manual's examples run, and its reference is whole."""

import json
import re
import shlex
from pathlib import Path

import pytest

from uwa_ray.scenario import model, ocean_parts
from uwa_ray.scenario.fields import Part
from uwa_ray.sicnet import config
from uwa_ray.training import settings

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_noise_impact_example(data, command, tmp_path):
    job = (ROOT / "jobs/san_diego.yaml").read_text().replace("realizations: 100", "realizations: 5")
    (tmp_path / "san_diego.yaml").write_text(job)
    for path in (data / "ocean").glob("sandiego_*"):
        (tmp_path / path.name).symlink_to(path)
    for line in "".join(blocks("docs/noise-impact.md", "sh")).replace("\\\n", " ").splitlines():
        command(*shlex.split(line.replace("-n 50", "-n 2"))[1:])
    features = json.loads((tmp_path / "impact.geojson").read_text())["features"]
    assert [each["properties"]["probability"] for each in features] == [0.05, 0.5, 0.95]


def test_the_python_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(blocks("README.md", "python")[0], names)
    assert names["run"].sizes["realization"] == 200


@pytest.mark.parametrize(
    ("module", "page"),
    [(model, "scenario"), (ocean_parts, "scenario"), (settings, "training"), (config, "training")],
)
def test_every_key_is_in_the_reference(module, page):
    parts = [
        each for each in vars(module).values() if isinstance(each, type) and issubclass(each, Part)
    ]
    words = set(re.findall(r"\w+", (ROOT / f"docs/{page}.md").read_text()))
    assert {key for part in parts for key in part.model_fields} <= words
