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
from acornslib.model.settings import LEARNERS, READINGS

from .timing import report, side_by_side

SETTINGS = acornslib.Settings(train_iterations=2, test_iterations=5)
N_TEST_ITERATIONS = 5
N_SAMPLED_UPDATES = 10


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

    def ours_with(self, learner: str) -> None:
        acornslib.run_experiment(self.speech, learner=learner)

    def train_with(self, learner: str) -> None:
        acornslib.Model.train(self.speech, settings=acornslib.Settings(learner=learner))

    def numpy(self) -> np.ndarray:
        """The same equations in float32, one utterance at a time, on its gathered rows."""
        s, rng = SETTINGS, np.random.default_rng(0)
        n, n_acoustic = self.train.shape[1], self.test.shape[1]
        K = rng.random((n, s.rank), np.float32) + np.float32(0.25)
        K *= s.prior_mass / K.sum(axis=0)
        sums, decay, responses = K.sum(axis=0), 1.0, []
        train, test = (
            list(
                zip(
                    np.split(m.indices, m.indptr[1:-1]),
                    np.split(m.data, m.indptr[1:-1]),
                    strict=True,
                )
            )
            for m in (self.train, self.test)
        )
        for step, (rows, v) in enumerate(train, 1):
            decay *= s.forgetting  # one run is too short for this to need folding into K
            floor = s.smoothing / n / decay
            mass = sums + floor * n
            W, h = (K[rows] + floor) / mass, rng.random(s.rank, np.float32) + np.float32(0.1)
            for _ in range(s.train_iterations):
                h *= (v / (W @ h)) @ W
            gained = W * (h / decay) * (v / (W @ h))[:, None]
            K[rows] += gained
            sums += gained.sum(axis=0)
            if step in self.checkpoints:
                W_all = (K + floor) / (sums + floor * n)
                Wk = W_all[n_acoustic:]
                acoustic_sums = 1 - Wk.sum(axis=0)
                for rows, v in test:
                    W, h = W_all.take(rows, axis=0), np.ones(s.rank, np.float32)
                    for _ in range(N_TEST_ITERATIONS):
                        h *= (v / (W @ h)) @ W / acoustic_sums
                    responses.append(Wk @ h)
        return np.array(responses)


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
                "numpy": work.numpy,
                "one": lambda: work.ours(1),
                "all": lambda: work.ours(n_cores),
            }
        )
    updates = seconds["updates"] / N_SAMPLED_UPDATES * work.train.shape[0]
    rate = 2 * len(square) ** 3 / seconds["multiply"]
    for what, time in {
        "scikit-learn, extrapolated from a sample": updates
        + seconds["checkpoint"] * len(work.checkpoints),
        "NumPy by hand": seconds["numpy"],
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
    """Time a run of each built-in learner, and the training alone of the two update rules."""
    work = Workload()
    runs = side_by_side({name: partial(work.ours_with, name) for name in LEARNERS[1:]}, 5)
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
