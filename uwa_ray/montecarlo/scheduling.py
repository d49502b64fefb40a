"""Running many flows of dependent tasks on Ray, a bounded number at a time."""

import heapq
import queue
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from uwa_ray import cluster
from uwa_ray.errors import InputError, RunError

_TASKS_PER_CORE, _TASKS_BEYOND = 3, 32
"""How many are handed to Ray. Those that wait for a core make the autoscaler add nodes."""

_RETRIES = 10  # of one task, after the loss of its worker or its node


class Step(NamedTuple):
    """One task `function(shared, argument)` for each argument, in any order."""

    function: Callable[[Any, Any], Any]
    shared: Any
    """From `share`."""
    arguments: Sequence[Any]
    heard: Callable[[Any, Any], None] | None = None
    """Is told each argument and its result, as they finish."""


Flow: TypeAlias = Generator[Step, list[Any], None]
"""Yields steps, and is sent the results of each once all are in."""


def share(value: object) -> Any:
    """Hand a value to Ray once, for many tasks."""
    import ray

    return ray.put(value)


def _call(function: Callable[[Any, Any], Any], shared: Any, argument: Any) -> Any:
    return function(shared, argument)


@dataclass(order=True)
class _Stage:
    """A flow at one of its steps. Earlier flows go first, so that few are open at once."""

    rank: int
    flow: Flow = field(compare=False)
    step: Step = field(compare=False)
    results: list[Any] = field(compare=False, default_factory=list)
    submitted: int = field(compare=False, default=0)


def _advance(rank: int, flow: Flow, results: Any, ready: list[_Stage]) -> None:
    with suppress(StopIteration):
        while not (step := flow.send(results)).arguments:
            results = []
        heapq.heappush(ready, _Stage(rank, flow, step))


@contextmanager
def _plain_failures(task: object) -> Iterator[None]:
    import ray

    try:
        yield
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None) or error
        if isinstance(cause, InputError | RunError):
            raise cause from None
        raise RunError(f"the task for {task} failed: {cause}") from error


def run_flows(flows: Iterable[Flow]) -> None:
    """A flow is opened only when those before it have no task that could start."""
    import ray

    remote, unopened = ray.remote(max_retries=_RETRIES)(_call), enumerate(flows)
    ready: list[_Stage] = []
    running: dict[Any, tuple[Any, _Stage, Any]] = {}
    # Unlike ray.wait, a queue costs the same for each task however many are in flight.
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    try:
        while True:
            window = _TASKS_PER_CORE * cluster.cores() + _TASKS_BEYOND
            while len(running) < window:
                while not ready and (opened := next(unopened, None)):
                    _advance(*opened, None, ready)
                if not ready:
                    break
                stage, step = ready[0], ready[0].step
                argument = step.arguments[stage.submitted]
                stage.submitted += 1
                if stage.submitted == len(step.arguments):
                    heapq.heappop(ready)
                reference: Any = remote.remote(step.function, step.shared, argument)
                running[future := reference.future()] = reference, stage, argument
                future.add_done_callback(finished.put)
            if not running:
                return
            with suppress(queue.Empty):
                _, stage, argument = running.pop(future := finished.get(timeout=1))
                with _plain_failures(argument):
                    stage.results.append(future.result())
                if stage.step.heard:
                    stage.step.heard(argument, stage.results[-1])
                if len(stage.results) == len(stage.step.arguments):
                    _advance(stage.rank, stage.flow, stage.results, ready)
    finally:
        # On a Ray that outlives this call, no task may go on writing.
        for reference, _, _ in reversed(running.values()):
            ray.cancel(reference, force=True)


def in_order(
    function: Callable[[Any, Any], Any], shared: object, arguments: Iterable[Any]
) -> Iterator[Any]:
    """Each `function(shared, argument)`, with only a few results held at a time."""
    import ray

    remote, handle = ray.remote(max_retries=_RETRIES)(_call), share(shared)
    running: deque[tuple[Any, Any]] = deque()

    def oldest() -> Any:
        argument, reference = running.popleft()
        with _plain_failures(argument):
            return ray.get(reference)

    try:
        for argument in arguments:
            running.append((argument, remote.remote(function, handle, argument)))
            if len(running) > _TASKS_PER_CORE * cluster.cores() + 1:
                yield oldest()
        while running:
            yield oldest()
    finally:
        for _, reference in running:
            ray.cancel(reference, force=True)


def on_every_node(function: Callable[[Any, Any], Any], shared: object) -> None:
    """Call `function(shared, None)` on each node that has cores, or on the first that comes."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    remote = ray.remote(max_retries=_RETRIES)(_call)
    pinned = [
        {"num_cpus": 0, "scheduling_strategy": NodeAffinitySchedulingStrategy(node["NodeID"], True)}
        for node in ray.nodes()
        if node["Alive"] and node["Resources"].get("CPU")
    ]
    with _plain_failures("a first look at the store"):
        ray.get([remote.options(**each).remote(function, shared, None) for each in pinned or [{}]])
