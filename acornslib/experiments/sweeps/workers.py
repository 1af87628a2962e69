"""Does one run of a sweep, or many on this machine's cores. Workers touch no file."""

import itertools
import os
import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import joblib
import numba
import pandas as pd
import psutil

from ...errors import InputError, refuse
from ...files.cache import source_digest
from ...files.plugins import look_in
from ..learners.sources import constants_of, fingerprint, fresh
from ..run import run_experiment
from ..speech import Speech
from ..summary import Summary, summarise
from .spec import Run


def _imported_constants(learner: Any) -> dict[str, str | None]:
    """Fingerprint each constant of a learner's classes. A notebook's classes travel whole."""
    found = {}
    for kind in (each for each in type(fresh(learner, 0)).__mro__ if each.__module__ != "__main__"):
        for name, value in constants_of(kind).items():
            with suppress(Exception):  # not all can be pickled, such as an abstract class's state
                found[f"{kind.__name__}.{name}"] = joblib.hash(value)
    return found


class Own(NamedTuple):
    """A user's learner, as it was where the sweep was started."""

    learner: Any
    fingerprint: str
    constants: dict[str, str | None]
    folder: str

    @classmethod
    def of(cls, learner: Any) -> Self:
        return cls(learner, fingerprint(learner), _imported_constants(learner), str(Path.cwd()))

    def refuse_other_version(self, is_worker: bool) -> None:
        """Stop unless this process has the same learner. A worker imports its classes anew."""
        if isinstance(self.learner, str):  # an object came with the task
            look_in(self.folder)
            if fingerprint(self.learner) != self.fingerprint:
                raise InputError(
                    f"A worker has another version of the learner {self.learner}. If you have "
                    "edited it, start Python again."
                )
        if is_worker:
            differing = self.constants.items() ^ _imported_constants(self.learner).items()
            refuse(
                f"A worker imports another value of {name}. Set it on the learner and not on its "
                "class, or write it in the class's file and start Python again."
                for name in sorted(dict(differing))
            )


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


def perform(task: Task, speech: Speech, is_worker: bool) -> Outcome:
    run, own = task.run, task.own
    try:
        if task.source != worker_source():
            raise InputError("A worker has another version of acornslib. Install the same on all.")
        if own:
            own.refuse_other_version(is_worker)
        if is_worker:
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


def _end_with(parent: int, _pool: object) -> None:
    """Make a worker end when the sweep does, even by `kill -9`, which lets it say nothing."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):  # on Windows, an orphan keeps its parent's number
            sweep = psutil.Process(parent)
            while sweep.is_running() and sweep.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def on_this_machine(
    jobs: Iterable[tuple[Task, Speech]], n_jobs: int | None, new_processes: bool
) -> Iterator[Outcome]:
    """Run one single-threaded process for each core.

    joblib reuses the processes of an earlier call that had the same `initargs`. Those may hold a
    module that the user has edited since, which `new_processes` rules out.
    """
    pool = uuid.uuid4() if new_processes else None
    cores = joblib.cpu_count()
    n_jobs = n_jobs or min(cores, int(os.environ.get("NUMBA_NUM_THREADS", cores)))
    with joblib.parallel_config("loky", initializer=_end_with, initargs=(os.getpid(), pool)):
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
