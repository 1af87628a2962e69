"""One full blocked run on `synthetic`, from counts to activations, against two baselines."""

import warnings
from dataclasses import replace
from functools import partial

import numba
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import MiniBatchNMF, non_negative_factorization

import acornslib
from acornslib.experiments.order import schedule_for
from acornslib.experiments.readings import LEARNERS, READINGS
from acornslib.model import NMF

from .timing import report, side_by_side

SETTINGS = acornslib.Settings(train_iterations=2, test_iterations=5)
N_TEST_ITERATIONS = 5
N_SAMPLED_UPDATES = 10


class Sparser(NMF):
    """The manual's example of a changed equation."""

    def infer(self, W: np.ndarray, v: np.ndarray) -> np.ndarray:
        return super().infer(W, v) ** 1.5


class Workload:
    def __init__(self) -> None:
        self.speech = acornslib.encode(acornslib.load_corpus("synthetic"))
        schedule = schedule_for(self.speech, acornslib.Design(), 0)
        self.checkpoints = schedule.checkpoints
        counts = self.speech.counts[schedule.rows]
        labels = pd.get_dummies(schedule.keywords).to_numpy() * counts.sum(axis=1).mean()
        self.train = sparse.hstack([counts, sparse.csr_array(labels)], "csr", np.float32)
        self.test = self.speech.counts[np.flatnonzero(self.speech.utterances.split == "test")]

    def operations(self, rank: int) -> float:
        """Count multiplications and additions: two products an iteration, and the update."""
        testing = len(self.checkpoints) * self.test.nnz * 4 * N_TEST_ITERATIONS
        return rank * (testing + self.train.nnz * (4 * SETTINGS.train_iterations + 5))

    def ours(self, n_threads: int, rank: int = SETTINGS.rank) -> None:
        numba.set_num_threads(n_threads)
        acornslib.run_experiment(self.speech, settings=replace(SETTINGS, rank=rank))

    def ours_with(self, learner: str | NMF) -> None:
        acornslib.run_experiment(self.speech, learner=learner)

    def train_with(self, learner: str) -> None:
        acornslib.Model.train(self.speech, settings=acornslib.Settings(learner=learner))

    def plain(self) -> None:
        acornslib.run_experiment(self.speech, settings=SETTINGS, learner=NMF())


def main() -> None:
    work, n_cores = Workload(), numba.get_num_threads()
    nmf = MiniBatchNMF(
        SETTINGS.rank,
        init="random",
        beta_loss="kullback-leibler",
        fresh_restarts_max_iter=SETTINGS.train_iterations,
        tol=0,
        random_state=0,
    ).partial_fit(work.train[:100])
    Wa = np.ascontiguousarray(nmf.components_[:, : work.test.shape[1]])
    square = np.ones((2000, 2000), np.float32)
    with warnings.catch_warnings(action="ignore"):
        seconds = side_by_side(
            {
                "updates": lambda: [
                    nmf.partial_fit(work.train[[i]]) for i in range(N_SAMPLED_UPDATES)
                ],
                "checkpoint": lambda: non_negative_factorization(
                    work.test,
                    H=Wa,
                    update_H=False,
                    solver="mu",
                    beta_loss="kullback-leibler",
                    tol=0,
                    max_iter=N_TEST_ITERATIONS,
                ),
                "multiply": lambda: square @ square,
                "numpy": work.plain,
                "one": lambda: work.ours(1),
                "all": lambda: work.ours(n_cores),
            }
        )
    updates = seconds["updates"] / N_SAMPLED_UPDATES * work.train.shape[0]
    rate = 2 * len(square) ** 3 / seconds["multiply"]
    for what, time in {
        "scikit-learn, extrapolated from a sample": updates
        + seconds["checkpoint"] * len(work.checkpoints),
        "model.NMF, in NumPy": seconds["numpy"],
        "acornslib, one thread": seconds["one"],
        f"acornslib, {n_cores} threads": seconds["all"],
        f"The limit, at {rate / 1e9:.0f} GFLOP/s": work.operations(SETTINGS.rank) / rate,
    }.items():
        report(what, f"{time:8.2f} s {time / seconds['all']:8.1f}x")
    ranks = side_by_side(
        {f"{r}": partial(work.ours, n_cores, r) for r in (20, 65, 70, 131, 200)}, 3
    )
    for rank, time in ranks.items():
        report(
            f"rank {rank}", f"{time:8.2f} s {work.operations(int(rank)) / time / 1e9:8.0f} GFLOP/s"
        )


def learners() -> None:
    """Time a run of each built-in learner and of a subclass, and the two updates' training."""
    work = Workload()
    kinds: dict[str, str | NMF] = {name: name for name in LEARNERS[1:]}
    kinds["a subclass of NMF"] = Sparser()
    runs = side_by_side({name: partial(work.ours_with, x) for name, x in kinds.items()}, 5)
    for name, time in runs.items():
        report(f"A run: {name}", f"{time:8.2f} s {time / runs['calibrated']:8.1f}x")
    rules = "calibrated", "joint"
    training = side_by_side({name: partial(work.train_with, name) for name in rules})
    for name, time in training.items():
        n_passes = 1 + READINGS[name]["train_iterations"] + READINGS[name]["joint_iterations"]
        ratio = time / training["calibrated"]
        report(f"Training alone: {name}, {n_passes} passes", f"{time:8.2f} s {ratio:8.1f}x")


def parts() -> None:
    """Split the run of `main` by what each part adds to its time."""
    work = Workload()

    def run(n_iterations: int) -> None:
        settings = replace(SETTINGS, test_iterations=n_iterations)
        acornslib.run_experiment(work.speech, settings=settings)

    works = {f"{n}": partial(run, n) for n in (1, N_TEST_ITERATIONS, 21)}
    seconds = side_by_side(works | {"training": partial(work.train_with, "calibrated")})
    whole, training = seconds[f"{N_TEST_ITERATIONS}"], seconds["training"]
    for what, time in {
        "The start and the training, on one thread": training,
        "The tests' first pass, and the table": seconds["1"] - training,
        "The tests' other four passes": whole - seconds["1"],
    }.items():
        report(what, f"{time:8.2f} s {time / whole:8.0%}")
    n_bytes = 16 * len(work.checkpoints) * work.test.nnz * SETTINGS.rank * 4
    rate = n_bytes / (seconds["21"] - whole) / numba.get_num_threads()
    report("A later pass reads the second cache, on each core, at", f"{rate / 1e9:8.0f} GB/s")
