"""Sweeps: many runs, in parallel, that survive being killed."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from .._io import parameters as p
from .._io.files import StrPath, refuse_overwrites
from ..corpora import load_corpus
from ..errors import InputError, notify, progress
from ..learners.choice import Choice
from ..learners.classifiers import fingerprint
from ..options import NMF, FrontEnd
from ..speech.counts import Speech
from ..speech.encoding import encode
from .folder import Folder, runs_table
from .spec import Run, Spec, read_spec, with_learners
from .workers import Own, Task, on_cluster, on_this_machine, worker_source


class _Plan:
    """A spec with its corpora loaded and every run's options checked."""

    def __init__(self, spec: Spec, learner: Any) -> None:
        if isinstance(learner, str | list | tuple):
            spec, learner = with_learners(spec, learner), None
        elif learner is not None:
            with_learners(spec, NMF)  # refuses a spec that names learners too
        self.spec, self.learner = spec, learner
        self.corpora = {source: load_corpus(source) for source in spec.corpus}
        digests = {f"the corpus {c.name}": c.digest for c in self.corpora.values()}
        if len(digests) < len(spec.corpus):
            raise InputError("Two of the corpora have the same name. Rename one manifest.")
        names = [corpus.name for corpus in self.corpora.values()]
        self.identity = {"spec": {**asdict(spec), "corpus": names}, "corpora": digests}
        self.n_runs, self.own = 0, dict[str, Own]()
        for run in self.runs():
            self.n_runs += 1
            choice = Choice.of(run.options.settings, learner)
            if choice.is_own and choice.name not in self.own:
                source = choice.classifier
                self.own[choice.name] = Own(source, fingerprint(source), str(Path.cwd()))
        self.identity["learners"] = {name: own.fingerprint for name, own in self.own.items()}

    def runs(self) -> Iterator[Run]:
        speakers = {}
        for source, corpus in self.corpora.items():
            speakers[source] = corpus.utterances.query("split == 'train'").speaker.unique().tolist()
        return self.spec.runs(speakers)

    def complete(
        self, folder: Folder, n_jobs: int | None, scheduler: str | None, activations: bool
    ) -> pd.DataFrame:
        """Do the runs that the folder lacks, and return the table of all runs."""
        missing = {n for n in range(self.n_runs) if not folder.has(n, activations)}
        errors = {}

        @functools.lru_cache(maxsize=1)
        def speech(source: str, front_end: FrontEnd) -> Speech:
            return encode(self.corpora[source], front_end=front_end)

        def jobs() -> Iterator[tuple[Task, Speech]]:
            for run in (run for run in self.runs() if run.number in missing):
                own = self.own.get(Choice.of(run.options.settings, self.learner).name)
                task = Task(run, self.spec.thresholds, activations, worker_source(), own)
                try:
                    yield task, speech(run.corpus, run.options.front_end)
                except InputError as error:
                    errors[run.number] = str(error)

        if missing:
            labels = runs_table(self.runs(), {})
            outcomes = (
                on_cluster(jobs(), scheduler) if scheduler else on_this_machine(jobs(), n_jobs)
            )
            for outcome in progress(outcomes, "Running the sweep", len(missing)):
                folder.add(outcome, labels.loc[outcome.run.number].to_dict())
                errors[outcome.run.number] = outcome.error
        return runs_table(self.runs(), errors)


def sweep(
    spec: StrPath | Mapping[str, Any],
    folder: StrPath,
    *,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    csv: bool = False,
    activations: bool = False,
    learner: Any = None,
) -> pd.DataFrame:
    """Do many runs, and write their summaries as tidy Parquet. Call it again to resume.

    Args:
        spec: A YAML file, or a mapping with the same keys.
        folder: A new or empty folder, or one that this spec made before.
        n_jobs: Processes on this machine; one for each core if unset.
        scheduler: The address of a Dask scheduler, to run there instead.
        csv: Write the tables as CSV too.
        activations: Keep each run's full activations.
        learner: As in `run_experiment`, or a list of names, if the spec names no learner.

    Returns:
        One row for each run, with its options. `error` is empty unless the run failed; a
        failed run is tried again the next time.
    """
    n_jobs = p.checked("n_jobs", n_jobs, p.optional(p.whole(1, 4096)))
    plan, target = _Plan(read_spec(spec), learner), Folder(Path(folder))
    inputs = [file for corpus in plan.corpora.values() for file in corpus.files]
    refuse_overwrites(target.tables(), inputs)
    with target.claimed(plan.identity):
        runs = plan.complete(target, n_jobs, scheduler, activations)
        target.merge(runs, csv)
    for error, failed in runs[runs.error != ""].groupby("error"):
        notify(f"These runs failed: {', '.join(map(str, failed.run))}. {error}")
    return runs
