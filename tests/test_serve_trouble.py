"""Load, a new model and a dead replica. The last test stops the shared server."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
from numpy.testing import assert_allclose

from tests.loopback.processes import family, wait_for
from tests.loopback.server import DEEP, POSE, answer
from uwa_ray.nrnf.model import SHIPPED

pytest_plugins = ["tests.loopback.server"]


def test_long_requests_leave_short_ones_alone_and_fill_their_own_queue(server, shelf):
    # pyram is always left to `long`, which refuses this source at once when it resumes.
    long = DEEP | {"solver": "pyram", "source_depth": 9000}
    (replica,) = server.replicas("long")
    replica.suspend()
    with ThreadPoolExecutor(12) as pool:
        try:
            waiting = []
            for _ in range(12):
                waiting.append(pool.submit(server.post, "/tl", json=long))
                assert answer(server.post("/tl", json=shelf))["tl"]
            refused = wait_for(lambda: [each.result() for each in waiting if each.done()])
            assert "queue" in answer(refused[0], 503) and refused[0].headers["retry-after"]
        finally:
            replica.resume()
    assert {each.result().status_code for each in waiting} == {422, 503}


def test_a_long_request_is_answered(server, shelf):
    found = answer(server.post("/tl-pdf", json=shelf | {"realizations": 4000}))
    assert found["realizations"] == 4000


def test_a_model_is_replaced_without_a_failed_request(server):
    def simulated():
        return answer(server.post("/nrnf", json=POSE))["simulated"]

    assert simulated()
    model = shutil.copytree(SHIPPED, server.folder / "models/nrnf")
    card = json.loads((model / "model.json").read_text())
    (model / "model.json").write_text("{")  # as if half copied
    torn_until = time.monotonic() + 2.5
    while time.monotonic() < torn_until:
        assert simulated()
    (model / "model.json").write_text(json.dumps(card | {"simulated": False}))
    wait_for(lambda: not simulated())
    shutil.rmtree(model)
    wait_for(simulated)


def test_a_killed_replica_fails_no_request(server):
    given = {"intensity": 1, "distance": 20, "reference_distance": 1, "frequency": 1000}
    expected = answer(server.post("/source-strength", json=given))["source_intensity"]
    (replica,) = server.replicas("strength")
    replica.suspend()
    with ThreadPoolExecutor() as pool:
        caught = pool.submit(server.post, "/source-strength", json=given)
        wait_for(lambda: "uwa_ray_requests_under_way 2" in server.get("/metrics").text)
        replica.kill()
    assert_allclose(answer(caught.result())["source_intensity"], expected)
    assert server.replicas("strength") not in ([], [replica])


def test_sigterm_leaves_no_process(server):
    processes = family(server.process)
    server.process.terminate()
    assert server.process.wait(120) == 0

    def alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_for(lambda: not any(map(alive, processes)), 60)
    assert "Traceback" not in server.log.read_text()
