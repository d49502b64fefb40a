"""Submitted jobs, the autoscaler, and the files that launch a cluster."""

import json
import re
import shlex
import shutil
import subprocess
import urllib.error
from collections import Counter
from importlib.resources import files

import jsonschema
import pytest
import xarray as xr
import yaml

import uwa_ray
from tests.loopback.cluster import RAY, ended, local_cluster
from tests.loopback.faults import write_jobs
from tests.loopback.processes import remote_hosts, wait_for
from tests.test_docs import ROOT, blocks

SUBMISSIONS = [
    shlex.split(line)
    for line in "".join(blocks("docs/cluster.md", "sh")).replace("\\\n", " ").splitlines()
    if line.startswith("ray job submit")
]


def test_the_manual_submits_every_job():
    named = {word for line in SUBMISSIONS for word in line if word.startswith("jobs/")}
    assert named == {f"jobs/{each.name}" for each in ROOT.glob("jobs/*.yaml")} - {
        "jobs/rayjob.yaml",
        "jobs/serve.yaml",
    }


def test_a_submitted_job_brings_its_code_and_runs_on_the_workers(s3, tmp_path):
    checkout = tmp_path / "checkout"
    shutil.copytree(ROOT / "uwa_ray", checkout / "uwa_ray", ignore=lambda *_: ["__pycache__"])
    shutil.copytree(ROOT / "jobs", checkout / "jobs")
    (checkout / "uwa_ray/version.py").write_text('VERSION = "0+submitted"\n')
    job = checkout / "jobs/munk_campaign.yaml"
    job.write_text(job.read_text().replace("realizations: 100", "realizations: 10"))
    (line,) = (each for each in SUBMISSIONS if "jobs/munk_campaign.yaml" in each)
    line = [RAY, *line[1:3], "--no-wait", "--submission-id=one", *line[3:-1], "s3://ocean/job.zarr"]
    with local_cluster(nodes=2, NUMBA_DEBUG_CACHE="1") as cluster:
        env = cluster.env | {"RAY_ADDRESS": f"http://{cluster.dashboard}"}
        subprocess.run(line, cwd=checkout, env=env, check=True, capture_output=True)
        shutil.rmtree(checkout)
        wait_for(lambda: cluster.ask("jobs/one")["status"] not in ("PENDING", "RUNNING"), 400)
        assert cluster.ask("jobs/one")["status"] == "SUCCEEDED", cluster.ask("jobs/one/logs")
        tasks = [each for each in cluster.listed("tasks") if each["name"] == "_call"]
        assert {each["node_id"] for each in tasks} - {None} == cluster.worker_nodes()
        assert len(tasks) >= 4 * 12
        saved = [
            Counter(re.findall(r"data saved to '(.*)'", log.read_text()))
            for log in cluster.logs.glob("worker-*.out")
        ]
        assert any("march" in name for each in saved for name in each)
        assert max(count for each in saved for count in each.values()) == 1
        assert not any(map(remote_hosts, [cluster.head, *cluster.workers]))
        cluster.env = cluster.env | {"RAY_AUTH_TOKEN": "another"}
        with pytest.raises(urllib.error.HTTPError, match=r"40[13]"):
            cluster.ask("jobs/one")
    store = uwa_ray.open_store("s3://ocean/job.zarr")
    assert store.attrs["package_version"] == "0+submitted"
    assert (store["tl_histogram"].sum("tl_bin") == 10).all()


def test_the_cluster_grows_from_nothing_and_shrinks_back(tmp_path):
    job = write_jobs(tmp_path)["simulate"]
    with local_cluster(autoscaled=2) as cluster:
        assert not cluster.worker_nodes()
        driver = cluster.start(*job, "-n", 8000, "-o", tmp_path / "run.zarr")
        wait_for(lambda: len(cluster.worker_nodes()) == 2)
        messages = ended(driver)
        assert "(RAY_ADDRESS), with 0 cores" in messages and "autoscaler" in messages
        wait_for(lambda: not cluster.worker_nodes())
        assert len(cluster.worker_nodes("DEAD")) >= 2
        again = [*job, "-n", 8000, "-o", tmp_path / "run.zarr", "--address", cluster.address]
        assert f"cluster at {cluster.address} (the address given)" in cluster.run(*again)
    assert xr.open_zarr(tmp_path / "run.zarr")["completed"].sum() == 8000


def test_the_launcher_s_file():
    config = yaml.safe_load((ROOT / "cluster.yaml").read_text())
    jsonschema.validate(
        config, json.loads((files("ray.autoscaler") / "ray-schema.json").read_text())
    )
    types = config["available_node_types"]
    assert types.pop(config["head_node_type"])["resources"]["CPU"] == 0
    assert [each["min_workers"] for each in types.values()] == [0, 0]
    assert types["cpu"]["node_config"]["InstanceMarketOptions"]["MarketType"] == "spot"
    assert types["gpu"]["resources"]["GPU"] > 0
    assert config["auth_mode"] == "token"
    assert "--dashboard-host=127.0.0.1" in config["head_start_ray_commands"][-1]
    assert all((ROOT / path).exists() for path in config["file_mounts"].values())


def test_the_rayjob_names_a_job_and_scales_from_zero():
    spec = yaml.safe_load((ROOT / "jobs/rayjob.yaml").read_text())["spec"]
    assert (ROOT / spec["entrypoint"].split()[4]).is_file()
    cluster = spec["rayClusterSpec"]
    assert (cluster["enableInTreeAutoscaling"], cluster["authOptions"]) == (True, {"mode": "token"})
    assert {each["minReplicas"] for each in cluster["workerGroupSpecs"]} == {0}
    assert f"ray=={cluster['rayVersion']}" in (ROOT / "constraints.txt").read_text()
