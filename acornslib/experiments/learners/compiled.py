"""The default learner: the model's `NMF`, with its equations done by compiled loops."""

import copy
import functools
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any, Self

import numba
import numpy as np
from scipy import sparse

from ...errors import InputError
from ...model.nmf import NMF, require_finite
from ...model.pairs import as_counts
from ..readings import Settings
from . import kernels
from .simd import LANES

STEPS_AT_ONCE = 256  # bounds the random starts that are held in memory
TESTS_AT_ONCE = 24
EQUATIONS = (
    "forget",
    "keyword_counts",
    "patterns",
    "update",
    "credit",
    "learn",
    "infer",
    "activate",
    "divergence",
)


def _aligned_zeros(n_rows: int, rank: int) -> np.ndarray:
    """Return a matrix, padded to whole vectors, in which no vector straddles a cache line."""
    width = -(-rank // LANES) * LANES
    buffer = np.zeros(n_rows * width + 16, np.float32)
    skip = -buffer.ctypes.data % 64 // 4
    return buffer[skip : skip + n_rows * width].reshape(n_rows, width)


@functools.cache
def _threads(_process_id: int) -> ThreadPoolExecutor:
    """Return this process's pool. numba's own can abort when two threads call into it."""
    return ThreadPoolExecutor(os.cpu_count())


def _padded(lines: list[list[int]]) -> np.ndarray:
    """Make a matrix of lines that differ in length, by filling them up with -1."""
    width = max(map(len, lines), default=1)
    return np.array([x + [-1] * (width - len(x)) for x in lines], np.int64).reshape(-1, width)


class Learner(NMF):
    """Learns as `model.NMF` does, several times as fast. It takes the arguments of `NMF.start`.

    Its equations are compiled. To change one, subclass `model.NMF` instead.

    >>> learner = Learner(["ball", "cow"], n_features=4, mean_count=900)
    >>> learner = learner.partial_fit([[500, 400, 0, 0], [0, 0, 400, 500]] * 9, ["ball", "cow"] * 9)
    >>> learner.predict([[0, 1, 5, 3]]).tolist()
    ['cow']
    """

    def __init__(
        self,
        keywords: Sequence[str],
        *,
        n_features: int,
        mean_count: float,
        settings: Settings | None = None,
        seed: int = 0,
    ) -> None:
        if (name := getattr(settings, "learner", "nmf")) != "nmf":
            raise InputError(f"A Learner is the default NMF, and cannot be {name}.")
        settings = settings or Settings()
        self.start(
            keywords, n_features=n_features, mean_count=mean_count, settings=settings, seed=seed
        )

    def __init_subclass__(cls) -> None:
        if ignored := [x for x in EQUATIONS if getattr(cls, x) is not getattr(NMF, x)]:
            raise InputError(
                f"A Learner is compiled, and would never call your {ignored[0]}. "
                "Subclass acornslib.model.NMF instead."
            )

    def _start_counts(self, n_rows: int) -> None:
        self._decay = 1.0
        self._recent = sparse.csr_array((0, self.n_features), dtype=np.float32)
        self._recent_rows = np.zeros((0, 1), np.int64)

        rank = self.settings.rank
        self._K = _aligned_zeros(n_rows, rank)
        self._column_sums = np.zeros((2, rank))  # over the acoustic rows, and the keywords'
        self._rng.random(out=self._K, dtype=np.float32)
        self._K += 0.25  # [0.25, 1.25] is [0.2, 1] once the columns are scaled
        self._K[:, rank:] = 0
        kernels.fold(self._K, self._column_sums, np.ones(rank), self.n_features)
        factors = self.settings.prior_mass / self._column_sums.sum(axis=0)
        kernels.fold(self._K, self._column_sums, factors, self.n_features)

    @property
    def components_(self) -> np.ndarray:
        """W transposed, as in scikit-learn. Its shape is rank x (features, then keywords)."""
        W = self._K[:, : self.settings.rank] + np.float32(self._floor)
        W /= W.sum(axis=0, dtype=np.float64)
        return W.T

    @property
    def random_state_(self) -> np.random.Generator:
        """A copy of the generator that will draw the start of `h` for each utterance to come."""
        return copy.deepcopy(self._rng)

    @property
    def _floor(self) -> float:
        return self.settings.smoothing / len(self._K) / self._decay

    def _learn_each(self, counts: sparse.csr_array, keyword_rows: list[list[int]]) -> None:
        settings, n_recent = self.settings, len(self._recent_rows)
        rows = _padded([*self._recent_rows.tolist(), *keyword_rows])
        if n_recent:
            counts = as_counts(sparse.vstack([self._recent, counts]))
        for start in range(n_recent, len(rows), STEPS_AT_ONCE):
            stop = min(start + STEPS_AT_ONCE, len(rows))
            first = max(0, start - settings.memory + 1)
            self._decay = kernels.learn(
                self._K,
                self._column_sums,
                self._decay,
                counts.indptr[first : stop + 1],
                counts.indices,
                counts.data,
                rows[first:stop],
                self._rng.uniform(0.1, 1.1, (stop - start, settings.memory, settings.rank)),
                self.n_features,
                settings.label_weight * self.mean_count,
                settings.smoothing,
                settings.forgetting,
                int(settings.train_iterations),
                int(settings.joint_iterations),
            )
        if settings.memory > 1:
            self._recent = counts[1 - settings.memory :]
            self._recent_rows = rows[1 - settings.memory :]
        self.n_trained += len(keyword_rows)
        require_finite(self._column_sums)

    def _respond(self, counts: Any, with_familiarity: bool) -> tuple[np.ndarray, np.ndarray]:
        n, iterations = counts.shape[0], self.settings.test_iterations
        activations = np.zeros((n, len(self.classes_)))
        familiarity = np.full(n if with_familiarity else 0, np.nan)

        starts = iter(range(0, n, TESTS_AT_ONCE))  # shared: each thread takes the next piece

        def respond() -> None:
            for start in starts:
                stop = start + TESTS_AT_ONCE
                kernels.respond(
                    self._K,
                    self._column_sums,
                    self._floor,
                    counts.indptr[start : stop + 1],
                    counts.indices,
                    counts.data,
                    0 if iterations == "converged" else int(iterations),
                    activations[start:stop],
                    familiarity[start:stop],
                )

        helpers = [
            _threads(os.getpid()).submit(respond) for _ in range(numba.get_num_threads() - 1)
        ]
        respond()
        for helper in helpers:
            helper.result()
        require_finite(activations)
        return activations, familiarity

    def _state(self) -> dict[str, Any]:
        """Return all that is needed to go on as if never stopped."""
        return {
            "learner": {
                "keywords": self.classes_.tolist(),
                "n_features": self.n_features,
                "mean_count": self.mean_count,
                "settings": asdict(self.settings),
                "n_trained": self.n_trained,
                "decay": self._decay,
                "generator": self._rng.bit_generator.state,
            },
            "counts": self._K[:, : self.settings.rank],
            "column_sums": self._column_sums,
            "recent_counts": self._recent.toarray(),
            "recent_rows": self._recent_rows,
        }

    @classmethod
    def _from_state(cls, state: Mapping[str, Any]) -> Self:
        about = state["learner"]
        learner = cls(
            about["keywords"],
            n_features=about["n_features"],
            mean_count=about["mean_count"],
            settings=Settings(**about["settings"]),
        )
        learner.n_trained, learner._decay = about["n_trained"], float(about["decay"])
        learner._rng.bit_generator.state = about["generator"]
        learner._K[:, : learner.settings.rank] = state["counts"]
        learner._column_sums[:] = state["column_sums"]
        learner._recent = learner._checked(state["recent_counts"])
        rows = state["recent_rows"]
        learner._recent_rows = rows = rows[:, None] if rows.ndim == 1 else rows
        is_label = (learner.n_features <= rows) & (rows < len(learner._K))
        is_in_order = (is_label[:, 1:] <= is_label[:, :-1]).all() and is_label[:, 0].all()
        if not (is_in_order and (is_label | (rows == -1)).all()):
            raise ValueError("a remembered keyword is out of range")
        return learner
