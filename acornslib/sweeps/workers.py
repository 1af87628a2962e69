"""Doing runs, on this machine's cores or on a Dask cluster. Workers touch no file."""

import functools
import itertools
import os
import threading
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any, NamedTuple

import joblib
import numba
import pandas as pd
import psutil

from .._io.cache import source_digest
from .._io.plugins import look_in
from ..errors import InputError
from ..experiment.run import run_experiment
from ..experiment.summary import Summary, summarise
from ..learners.classifiers import fingerprint
from ..speech.counts import Speech
from .spec import Run

CONNECT_TIMEOUT_S = 10


class Own(NamedTuple):
    """A user's learner, as it was where the sweep was started."""

    learner: Any
    fingerprint: str
    folder: str


class Task(NamedTuple):
    run: Run
    thresholds: Sequence[float]
    keep_activations: bool
    source: str  # the library's fingerprint, where the sweep was started
    own: Own | None = None


class Outcome(NamedTuple):
    run: Run
    summary: Summary | None = None
    activations: pd.DataFrame | None = None
    error: str = ""


def worker_source() -> str:
    return source_digest(__file__)


def perform(task: Task, speech: Speech, single_thread: bool) -> Outcome:
    run, own = task.run, task.own
    try:
        if task.source != worker_source():
            raise InputError("A worker has another version of acornslib. Install the same on all.")
        if own and isinstance(own.learner, str):  # an object came whole, with the task
            look_in(own.folder)
            if fingerprint(own.learner) != own.fingerprint:
                raise InputError(f"A worker has another version of the learner {own.learner}.")
        if single_thread:
            numba.set_num_threads(1)
        activations = run_experiment(
            speech,
            condition=run.options.design,
            seed=run.seed,
            settings=run.options.settings,
            learner=own and own.learner,
        )
        summary = summarise(activations, task.thresholds)
    except Exception as error:  # one failed run must not lose the others
        return Outcome(run, error=str(error) if isinstance(error, InputError) else repr(error))
    return Outcome(run, summary, activations if task.keep_activations else None)


def _end_with(parent: int) -> None:
    """Make a worker end when the sweep does, even by `kill -9`, which lets it say nothing."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):  # on Windows, an orphan keeps its parent's number
            sweep = psutil.Process(parent)
            while sweep.is_running() and sweep.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def on_this_machine(jobs: Iterable[tuple[Task, Speech]], n_jobs: int | None) -> Iterator[Outcome]:
    """Run one single-threaded process for each core."""
    cores = joblib.cpu_count()
    n_jobs = n_jobs or min(cores, int(os.environ.get("NUMBA_NUM_THREADS", cores)))
    with joblib.parallel_config("loky", initializer=_end_with, initargs=(os.getpid(),)):
        parallel = joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    # Speech is encoded here, a group at a time: joblib would pull it from a thread of its own.
    for speech, group in itertools.groupby(jobs, key=lambda job: job[1]):
        calls = (joblib.delayed(perform)(task, speech, n_jobs > 1) for task, _ in group)
        try:
            yield from parallel(calls)
        except BrokenProcessPool:
            raise InputError(
                "A worker process was killed, perhaps for lack of memory. The finished runs are "
                "kept: run the sweep again, with fewer jobs."
            ) from None


def _hold(speech: Speech) -> Speech:
    return speech


def on_cluster(jobs: Iterable[tuple[Task, Speech]], address: str) -> Iterator[Outcome]:
    """Run on a Dask cluster, with a bounded number of runs in flight."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise InputError("A scheduler needs Dask: pip install distributed") from None
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}).") from None
    running, runs = as_completed(loop=client.loop), dict[object, Run]()

    def collect() -> Outcome:
        future = next(running)
        run = runs.pop(future.key)
        try:
            return future.result()
        except KilledWorker:
            return Outcome(run, error="Every worker that tried it died. Is memory short?")

    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        for speech, group in itertools.groupby(jobs, key=lambda job: job[1]):
            # As a task, unlike scattered data, it outlives the death of every worker that has it.
            held = client.submit(_hold, speech, pure=False)
            for task, _ in group:
                future = client.submit(functools.partial(perform, task), held, True, pure=False)
                runs[future.key] = task.run
                running.add(future)
                if len(runs) >= 2 * sum(client.nthreads().values()) + 2:
                    yield collect()
        while runs:
            yield collect()
