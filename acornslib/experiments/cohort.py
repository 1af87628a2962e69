"""A cohort: a run for each condition and seed, in parallel and through the cache."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numba
import pandas as pd

from ..checks import checked, several, whole
from ..errors import InputError, progress, refuse
from ..files.cache import cache_path, cached
from .learners.choice import Choice
from .options import CONDITIONS, Design, as_design
from .readings import Settings
from .run import MAX_ROWS, Experiment
from .speech import Speech

Conditions = str | Design | Iterable[str | Design] | Mapping[Any, str | Design]


def _named(conditions: Conditions) -> dict[str, Design]:
    if isinstance(conditions, Mapping):
        pairs = [(str(name), as_design(each)) for name, each in conditions.items()]
    else:
        is_one = isinstance(conditions, str) or not isinstance(conditions, Iterable)
        listed: Any = [conditions] if is_one else conditions
        pairs = [(design.condition, design) for design in map(as_design, listed)]
    names = [name for name, _ in pairs]
    refuse(
        f"Two conditions would both be called {name!r}. Name them: "
        "conditions={'short': Design(...), 'long': Design(...)}."
        for name in names
        if names.count(name) > 1
    )
    if not pairs:
        raise InputError("conditions is empty. Give one or more.")
    return dict(pairs)


def _seeds(seeds: Iterable[int]) -> tuple[int, ...]:
    if not isinstance(seeds, Iterable):
        raise InputError(f"seeds is {seeds!r}, but must list the seeds, as in range({seeds!r}).")
    seeds = checked("seeds", seeds, several(whole(0, 2**32)))
    if len(set(seeds)) < len(seeds):
        raise InputError("seeds holds a seed twice.")
    return tuple(seeds)


def _fingerprint(speech: Speech) -> str:
    """Fingerprint all that a learner hears, afresh, since a user may edit the tables."""
    content = hashlib.sha256(speech.utterances[["keyword", "split"]].to_csv().encode())
    content.update(repr(speech.counts.shape).encode())
    for array in (speech.counts.indptr, speech.counts.indices, speech.counts.data):
        content.update(array.tobytes())
    return content.hexdigest()


def run_each(
    speech: Speech,
    designs: Mapping[str, Design],
    seeds: Sequence[int],
    choice: Choice,
    test_speech: Speech | None = None,
) -> Iterator[pd.DataFrame]:
    """Yield each run's table, in order. Every design is checked before any run starts."""
    names = [name for name in designs for _ in seeds]
    runs = [Experiment(speech, x, seed, test_speech) for x in designs.values() for seed in seeds]
    choice.check(speech)
    heard = [_fingerprint(each) for each in dict.fromkeys([speech, runs[0].tests])]

    def entry(run: Experiment) -> Path:
        plan = run.schedule.rows.tolist(), run.schedule.keywords.tolist(), run.schedule.checkpoints
        return cache_path("runs", __file__, heard, plan, choice.settings, run.seed)

    def respond(run: Experiment, path: Path) -> dict[str, Any]:
        if choice.is_own:
            return run.responses(choice)
        return cached(path, lambda: run.responses(choice))

    entries = [entry(run) for run in runs]  # before the threads start: see `cache_path`
    n_threads = numba.get_num_threads()
    n_workers = 1 if choice.is_own else min(n_threads, len(runs))
    pool = ThreadPoolExecutor(
        n_workers, initializer=lambda: numba.set_num_threads(n_threads // n_workers)
    )
    try:
        done = progress(pool.map(respond, runs, entries), "Training", len(runs))
        for name, run, responses in zip(names, runs, done, strict=True):
            yield run.table(choice, responses, name)
    finally:
        pool.shutdown(cancel_futures=True)


def run_cohort(
    speech: Speech,
    *,
    conditions: Conditions = CONDITIONS,
    seeds: Iterable[int] = range(20),
    settings: Settings | None = None,
    learner: Any = None,
    test_speech: Speech | None = None,
) -> pd.DataFrame:
    """Do `run_experiment` for each condition and seed, and return one table of activations.

    The runs share the cores. Each is cached, so asking again trains nothing. With a learner of your
    own, the runs are done one at a time and never cached, since its code can change unseen.

    Args:
        speech: From `encode`, or your own `Speech`.
        conditions: A list of `"blocked"`, `"mixed"` or `Design`. To choose what the `condition`
            column calls them, give a mapping from names to those.
        seeds: Each gives one run in every condition. Runs with the same seed start alike.
        settings: The learner's settings; the defaults if unset.
        learner: As in `run_experiment`.
        test_speech: As in `run_experiment`.

    >>> from acornslib import encode, load_corpus
    >>> designs = {"early": Design(checkpoints=[9]), "late": Design(checkpoints=[90])}
    >>> table = run_cohort(encode(load_corpus("synthetic")), conditions=designs, seeds=range(2))
    >>> table.groupby("condition").size().to_dict()
    {'early': 1440, 'late': 1440}
    """
    designs, seeds = _named(conditions), _seeds(seeds)
    planned = [Experiment(speech, design, 0, test_speech) for design in designs.values()]
    n_rows = len(seeds) * sum(len(x.schedule.checkpoints) * len(x.tested) for x in planned)
    if n_rows > MAX_ROWS:
        raise InputError(
            f"This cohort would give {n_rows:,} rows, over the limit of {MAX_ROWS:,}. Give fewer "
            "seeds or checkpoints, or use a sweep."
        )
    tables = list(run_each(speech, designs, seeds, Choice.of(settings, learner), test_speech))
    about = dict(tables[0].attrs)
    del about["design"], about["blocks"]
    about["conditions"] = {
        name: {"design": table.attrs["design"], "blocks": table.attrs["blocks"]}
        for name, table in zip(designs, tables[:: len(seeds)], strict=True)
    }
    cohort = pd.concat(tables, ignore_index=True)
    cohort.attrs = about
    return cohort
