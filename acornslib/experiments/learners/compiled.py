"""The learner: incremental NMF under the KL divergence, on count vectors alone.

Its state is a count matrix K, whose rows are the acoustic dimensions and then the keywords.
W is `K + smoothing / n`, with each column scaled to sum to 1. Learning an utterance
`v = [counts ; label_weight * mean_count * onehot(keyword)]` is::

    K <- forgetting * K
    h <- uniform on [0.1, 1.1]
    repeat train_iterations:  h_j <- h_j * sum_i W_ij v_i / (W h)_i
    K_ij <- K_ij + W_ij h_j v_i / (W h)_i

With `joint_iterations`, W moves with h, and the last line gives way to::

    C <- 0
    repeat 1 + joint_iterations:
        W <- K + C + smoothing / n, with each column scaled to sum to 1
        C_ij <- W_ij h_j v_i / (W h)_i
        h_j <- sum_i C_ij
    K <- K + C

Testing uses the acoustic rows Wa alone, changes nothing and draws no random number::

    h <- all ones
    repeat test_iterations:  h_j <- h_j * [sum_i Wa_ij v_i / (Wa h)_i] / sum_i Wa_ij
    activations = Wk h

Several keywords in one utterance share the label's mass equally.

The papers do not give their update rule; both of these are reconstructions.
"""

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

from ...checks import checked, number, refuse_unknown, whole
from ...errors import InputError, notify
from ...files.cells import words_in
from ..options import NMF, Settings
from ..speech import as_counts
from . import kernels
from .simd import LANES

MAX_CELLS = 500_000_000  # 2 GB of state
STEPS_AT_ONCE = 256  # bounds the random starts that are held in memory
TESTS_AT_ONCE = 24


def check_size(settings: Settings, n_features: int, n_keywords: int) -> None:
    """Refuse a learner that is too large, and warn of one that is too small."""
    if (n_features + n_keywords) * settings.rank > MAX_CELLS:
        raise InputError(
            f"rank {settings.rank} x {n_features:,} dimensions exceeds the limit of "
            f"{MAX_CELLS:,} cells. Lower the rank or the codebook sizes."
        )
    if settings.rank < 2 * n_keywords:
        notify(
            f"rank is {settings.rank}, under twice the {n_keywords} keywords: "
            "expect some of them never to be learned."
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


class Learner:
    """Learns to associate count vectors with keywords, one utterance at a time.

    Args:
        keywords: The words that it can learn; the order of its activations.
        n_features: The length of a count vector.
        mean_count: The mean total count of a training utterance, which sets a label's mass.
        settings: Its settings; the defaults if unset.
        seed: Fixes its random start.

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
        self.classes_ = np.array(list(keywords))
        if len(set(keywords)) < max(2, len(keywords)):
            raise InputError(f"A learner needs two or more distinct keywords, not {keywords}.")
        self.n_features = checked("n_features", n_features, whole(1))
        self.mean_count = checked("mean_count", mean_count, number(1e-12, 1e12))
        self.settings = settings or Settings()
        if self.settings.learner != NMF:
            raise InputError(f"A Learner or a Model is NMF, and cannot be {self.settings.learner}.")
        check_size(self.settings, self.n_features, len(keywords))
        self.n_trained = 0
        self._rng = np.random.default_rng([checked("seed", seed, whole(0, 2**32)), 0])
        self._decay = 1.0
        self._recent = sparse.csr_array((0, self.n_features), dtype=np.float32)
        self._recent_rows = np.zeros((0, 1), np.int64)

        rank = self.settings.rank
        self._K = _aligned_zeros(self.n_features + len(keywords), rank)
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

    def _counts(self, counts: Any) -> sparse.csr_array:
        counts = as_counts(counts)
        if counts.shape[1] != self.n_features:
            raise InputError(
                f"The counts have {counts.shape[1]:,} columns, but the learner was made for "
                f"{self.n_features:,}. Were they encoded with its front end?"
            )
        return counts

    def _label_rows(self, keywords: Sequence[str]) -> np.ndarray:
        """Give K's rows for the recent utterances' keywords and then these, filled up with -1."""
        row_of = {keyword: self.n_features + k for k, keyword in enumerate(self.classes_.tolist())}
        named = [[each] if each in row_of else words_in(str(each)) or [each] for each in keywords]
        refuse_unknown({word: None for words in named for word in words}, row_of, "keyword")
        lines = [*self._recent_rows.tolist(), *([row_of[word] for word in each] for each in named)]
        width = max(map(len, lines), default=1)
        return np.array([line + [-1] * (width - len(line)) for line in lines], np.int64).reshape(
            -1, width
        )

    def partial_fit(self, counts: Any, keywords: Sequence[str], classes: Any = None) -> Self:
        """Learn the rows of `counts` in order. Splitting a call anywhere changes nothing.

        A keyword `ball|cow` names two. `classes` is there for scikit-learn's sake, and is not used.
        """
        counts, settings = self._counts(counts), self.settings
        if len(keywords) != counts.shape[0]:
            raise InputError(f"There are {counts.shape[0]} utterances, {len(keywords)} keywords.")
        rows, n_recent = self._label_rows(keywords), len(self._recent_rows)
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
                settings.train_iterations,
                settings.joint_iterations,
            )
        if settings.memory > 1:
            self._recent = counts[1 - settings.memory :]
            self._recent_rows = rows[1 - settings.memory :]
        self.n_trained += len(keywords)
        if not np.isfinite(self._column_sums).all():
            raise InputError("The learner's state is no longer finite. Are the counts enormous?")
        return self

    def _respond(
        self, counts: sparse.csr_array, with_familiarity: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Take counts that are already checked, since a run gives the same ones again and again."""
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
                    0 if iterations == "converged" else iterations,
                    activations[start:stop],
                    familiarity[start:stop],
                )

        helpers = [
            _threads(os.getpid()).submit(respond) for _ in range(numba.get_num_threads() - 1)
        ]
        respond()
        for helper in helpers:
            helper.result()
        if not np.isfinite(activations).all():
            raise InputError("The activations are not finite. Are the counts enormous?")
        return activations, familiarity

    def activations(self, counts: Any) -> np.ndarray:
        """Return the raw activations, utterances x keywords."""
        return self._respond(self._counts(counts), with_familiarity=False)[0]

    def familiarity(self, counts: Any) -> np.ndarray:
        """Return minus the KL divergence of each utterance from its reconstruction, per count.

        The unit is nats. A perfect reconstruction gives 0, and stranger sounds give less.
        """
        return self._respond(self._counts(counts), with_familiarity=True)[1]

    def predict_proba(self, counts: Any) -> np.ndarray:
        """Return the activations, with each row scaled to sum to 1."""
        activations = self.activations(counts)
        activations[~activations.any(axis=1)] = 1
        return activations / activations.sum(axis=1, keepdims=True)

    def predict(self, counts: Any) -> np.ndarray:
        """Return the most active keyword for each utterance."""
        return self.classes_[self.activations(counts).argmax(axis=1)]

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
        learner._recent = learner._counts(state["recent_counts"])
        rows = state["recent_rows"]
        learner._recent_rows = rows = rows[:, None] if rows.ndim == 1 else rows
        is_label = (learner.n_features <= rows) & (rows < len(learner._K))
        is_in_order = (is_label[:, 1:] <= is_label[:, :-1]).all() and is_label[:, 0].all()
        if not (is_in_order and (is_label | (rows == -1)).all()):
            raise ValueError("a remembered keyword is out of range")
        return learner
