"""Does runs on a Dask cluster. Each worker must first show that it agrees with this machine."""

import functools
import itertools
import logging
import platform
import queue
import sys
import uuid
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from ...errors import InputError
from ..speech import Speech
from .repeats import difference
from .spec import Run
from .workers import Outcome, Task, perform

CONNECT_TIMEOUT_S = 10
ANSWER_TIMEOUT_S = 120  # a scheduler that is silent for longer counts as stopped
_differences: dict[str, str] = {}  # on a worker: how it differed, for each control that it has run


class Control(NamedTuple):
    """A run that was done where the sweep was started, for each worker to repeat."""

    key: str
    task: Task
    speech: Speech
    outcome: Outcome


def _perform_if_alike(task: Task, speech: Speech, control: Control) -> Outcome:
    if control.key not in _differences:
        repeat = perform(control.task, control.speech, is_worker=True)
        _differences[control.key] = difference(control.outcome, repeat)
    if found := _differences[control.key]:
        return Outcome(
            task.run,
            error=f"A worker on {platform.node()} does not give this machine's results. When it "
            f"repeats run {control.task.run.number}, {found}. Install the same code and libraries "
            "on both, and start the worker again. A learner of your own must take the run's seed.",
        )
    return perform(task, speech, is_worker=True)


class _Cluster:
    """Keeps track of the runs that are in flight on one scheduler."""

    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self.running: dict[Any, Run] = {}  # by future
        self.ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.controls: dict[str | None, Any] = {}  # the future of each learner's control
        self.was_empty = False

    def _hold(self, value: Any) -> Any:
        """Send a value as a task. Unlike scattered data, that outlives the workers that have it."""
        return self.client.submit(lambda: value, pure=False)

    def _n_threads(self) -> int:
        """Ask the scheduler for the workers' threads, and tell the user when there are none."""
        threads = self.client.sync(self.client.scheduler.ncores, callback_timeout=ANSWER_TIMEOUT_S)
        if not threads and not self.was_empty:
            advice = f"Start one with: dask worker {self.address}"
            print(f"Waiting for workers, as the scheduler has none. {advice}", file=sys.stderr)
        self.was_empty = not threads
        return sum(threads.values())

    def _next_to_end(self) -> Any:
        while True:
            with suppress(queue.Empty):
                return self.ended.get(timeout=1)
            self._n_threads()  # this notices a silent scheduler, or the loss of every worker

    def _collect(self) -> Outcome:
        from distributed import KilledWorker

        future = self._next_to_end()
        run = self.running.pop(future)
        if future.status != "error":
            return future.result(ANSWER_TIMEOUT_S)
        if isinstance(error := future.exception(ANSWER_TIMEOUT_S), KilledWorker):
            fault = "Every worker that tried it died. Is memory short?"
        else:
            fault = f"The cluster could not start it ({error!r})."
        return Outcome(run, error=f"{fault} Does every machine have the same code installed?")

    def outcomes(self, jobs: Iterable[tuple[Task, Speech]]) -> Iterator[Outcome]:
        for speech, group in itertools.groupby(jobs, key=lambda job: job[1]):
            held = self._hold(speech)
            for task, _ in group:
                learner = task.run.varied.get("learner")
                if learner not in self.controls:
                    yield (outcome := perform(task, speech, is_worker=False))
                    if not outcome.error:
                        control = Control(uuid.uuid4().hex, task, speech, outcome)
                        self.controls[learner] = self._hold(control)
                    continue
                call = functools.partial(_perform_if_alike, task)
                future = self.client.submit(call, held, self.controls[learner], pure=False)
                self.running[future] = task.run
                future.add_done_callback(self.ended.put)
                if len(self.running) >= 2 * self._n_threads() + 2:
                    yield self._collect()
        while self.running:
            yield self._collect()


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide Dask's advice on large tasks, and the tracebacks that it logs for a lost scheduler."""
    log = logging.getLogger("distributed.client")
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            yield
    finally:
        log.setLevel(level)


def on_cluster(jobs: Iterable[tuple[Task, Speech]], address: str) -> Iterator[Outcome]:
    """Run on a Dask cluster, with a bounded number of runs in flight."""
    try:
        from distributed import Client
        from distributed.comm import CommClosedError
    except ImportError:
        raise InputError("A scheduler needs Dask: pip install distributed") from None
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}).") from None
    with _quietly(), client:
        try:
            yield from _Cluster(client, address).outcomes(jobs)
        except Exception as error:  # a client that has lost its scheduler fails in many ways
            is_lost = isinstance(error, CancelledError | CommClosedError | TimeoutError)
            if not is_lost and client.status == "running":
                raise
            raise InputError(
                f"The Dask scheduler at {address} has stopped, or cannot be reached. The finished "
                "runs are kept. Run the sweep again to finish it, with a scheduler or without one."
            ) from None
