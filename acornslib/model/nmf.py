"""The learner: incremental non-negative matrix factorisation, under the KL divergence.

The papers do not give their update. This is a reconstruction: online EM with forgetting.

- K holds all that was learned: counts, in n rows for the pairs of sounds and then the keywords.
- W is K with each column scaled to sum to 1. A column is a *pattern*.
- v is an utterance's counts. In training, its keyword is counted too.
- h is the *mixture* of patterns that explains an utterance, so that W h is near v.

A row in which v is 0 adds nothing to any update. So the equations get only the other rows of W
and v, a few hundred out of 110,000.
"""

import copy
import itertools
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse

from ..checks import checked, number, refuse_unknown, whole, words_in
from ..errors import InputError, notify
from .fading import FadingCounts, read_only
from .pairs import as_counts
from .rules import shares
from .settings import Settings

TOLERANCE = 1e-4  # "converged": no pattern's share of the utterance moves by more in a round
MAX_ITERATIONS = 2000
MAX_CELLS = 500_000_000  # of K: 2 GB


class NMF:
    """Learns to associate counts with keywords, one utterance at a time.

    To change an equation, override its method, and give the subclass to a run as its `learner`.
    An edit to this class would not reach the default learner, which is a compiled copy of it.

    >>> nmf = NMF().start(["ball", "cow"], n_features=4, mean_count=900)
    >>> nmf = nmf.partial_fit([[500, 400, 0, 0], [0, 0, 400, 500]] * 9, ["ball", "cow"] * 9)
    >>> nmf.predict([[0, 1, 5, 3]]).tolist()
    ['cow']
    """

    Wa_sums: np.ndarray  # only during a test

    # The equations of learning.

    def forget(self) -> None:
        """Fade all counts before an utterance, unless `forgetting` is 1: K <- forgetting * K."""
        self.K.scale(self.settings.forgetting)

    def keyword_counts(self, keywords: np.ndarray) -> np.ndarray:
        """Return a count in v for each keyword said. Together they weigh as an utterance does."""
        return np.full(len(keywords), self.settings.label_weight * self.mean_count / len(keywords))

    def patterns(self, K: np.ndarray, column_sums: np.ndarray) -> np.ndarray:
        """Turn rows of K into rows of W: add smoothing / n, and scale each column to sum to 1."""
        smoothing, n = self.settings.smoothing, self.n_features + len(self.classes_)
        W = K + smoothing / n
        W /= column_sums + smoothing
        return W

    def update(self, W: np.ndarray, v: np.ndarray, h: np.ndarray) -> np.ndarray:
        """Improve the mixture by one round: h_j <- h_j * sum_i W_ij v_i / (W h)_i."""
        return h * ((v / (W @ h)) @ W)

    def credit(self, W: np.ndarray, v: np.ndarray, h: np.ndarray) -> np.ndarray:
        """Share each count among the patterns that explain it: C_ij = W_ij h_j v_i / (W h)_i."""
        return W * np.outer(v / (W @ h), h)

    def learn(self, rows: np.ndarray, v: np.ndarray, h: np.ndarray) -> None:
        """Learn the counts v in some rows: improve the random mixture h, and then K <- K + C."""
        K, column_sums = self.K[rows], self.K.column_sums
        W = self.patterns(K, column_sums)
        for _ in range(self.settings.train_iterations):
            h = self.update(W, v, h)
        C = self.credit(W, v, h)
        for _ in range(self.settings.joint_iterations):  # the joint update: W moves with h
            h = C.sum(axis=0)
            C = self.credit(self.patterns(K + C, column_sums + h), v, h)
        self.K[rows] = K + C

    # The equations of testing, which sees only the acoustic rows, Wa, and changes nothing.

    def infer(self, W: np.ndarray, v: np.ndarray) -> np.ndarray:
        """Find a test utterance's mixture: from all ones, repeat h <- update(W, v, h) / Wa_sums.

        `Wa_sums` holds the sum of each column of Wa, over all its rows.
        """
        n_rounds, h = self.settings.test_iterations, np.ones(W.shape[1], W.dtype)
        for _ in range(MAX_ITERATIONS if n_rounds == "converged" else n_rounds):
            before = h.copy()
            h = self.update(W, v, h) / self.Wa_sums
            if n_rounds == "converged" and _has_settled(before * self.Wa_sums, h * self.Wa_sums):
                break
        return h

    def activate(self, Wk: np.ndarray, h: np.ndarray) -> np.ndarray:
        """Read the keywords' activations off a mixture, through their own rows of W: Wk h."""
        return Wk @ h

    def divergence(self, W: np.ndarray, v: np.ndarray, h: np.ndarray) -> float:
        """Return the KL divergence of an utterance from its reconstruction, Wa h."""
        return v @ np.log(v / (W @ h), dtype=float) - v.sum(dtype=float) + self.Wa_sums @ h

    # The rest leads utterances through those equations.

    def start(
        self,
        keywords: Sequence[str],
        *,
        n_features: int,
        mean_count: float,
        settings: Settings | None = None,
        seed: int = 0,
    ) -> Self:
        """Begin with random counts in K. A run calls this for you.

        Args:
            keywords: The words that it can learn, in the order of its activations.
            n_features: The length of a vector of counts.
            mean_count: The mean total count of a training utterance, which sets a keyword's count.
            settings: Its settings; the defaults if unset.
            seed: Fixes its random numbers.
        """
        if isinstance(keywords, str) or len(set(keywords)) < max(2, len(keywords)):
            raise InputError(f"A learner needs two or more distinct keywords, not {keywords}.")
        self.classes_, self.settings = np.array(list(keywords)), settings or Settings()
        self.n_features = checked("n_features", n_features, whole(1))
        self.mean_count = checked("mean_count", mean_count, number(1e-12, 1e12))
        self.n_trained, self._seed = 0, checked("seed", seed, whole(0, 2**32))
        self._rng = np.random.default_rng([self._seed, 0])
        self.rng = np.random.default_rng([self._seed, 2])  # for a subclass's own draws
        check_size(self.settings, self.n_features, len(keywords))
        self._start_counts(self.n_features + len(keywords))
        return self

    def _start_counts(self, n_rows: int) -> None:
        self.K = FadingCounts(n_rows, self.settings, self._rng)
        self._recent: Any = deque(maxlen=self.settings.memory)

    def _checked(self, counts: Any) -> sparse.csr_array:
        if not hasattr(self, "_seed"):
            raise InputError("Call the learner's start method first, or give the learner to a run.")
        if (counts := as_counts(counts)).shape[1] != self.n_features:
            raise InputError(
                f"The counts have {counts.shape[1]:,} columns, but the learner was made for "
                f"{self.n_features:,}. Were they encoded with its front end?"
            )
        return counts

    def partial_fit(self, counts: Any, keywords: Sequence[str], classes: Any = None) -> Self:
        """Learn the rows of `counts` in order. Splitting a call anywhere changes nothing.

        A keyword `ball|cow` names two. `classes` is there for scikit-learn's sake, and is not used.
        """
        counts = self._checked(counts)
        if len(keywords) != counts.shape[0]:
            raise InputError(f"There are {counts.shape[0]} utterances, {len(keywords)} keywords.")
        row_of = {word: self.n_features + k for k, word in enumerate(self.classes_.tolist())}
        named = [[cell] if cell in row_of else words_in(str(cell)) or [cell] for cell in keywords]
        refuse_unknown(dict.fromkeys(itertools.chain(*named)), row_of, "keyword")
        self._learn_each(counts, [[row_of[word] for word in words] for words in named])
        return self

    def _learn_each(self, counts: sparse.csr_array, keyword_rows: list[list[int]]) -> None:
        for (rows, v), said in zip(_utterances(counts), keyword_rows, strict=True):
            weights = self.keyword_counts(self.classes_[np.subtract(said, self.n_features)])
            rows, v = np.append(rows, said), np.append(v, weights).astype(v.dtype)
            self._recent.appendleft((read_only(rows), read_only(v)))
            if self.settings.forgetting < 1:
                self.forget()
            starts = self._rng.uniform(0.1, 1.1, (self.settings.memory, self.settings.rank))
            for age in reversed(range(len(self._recent))):
                rows, v = self._recent[age]
                self.learn(rows, v, starts[age].astype(v.dtype))
            self.n_trained += 1
        require_finite(self.K.column_sums)

    @property
    def components_(self) -> np.ndarray:
        """W transposed, as in scikit-learn. Its shape is rank x (features, then keywords)."""
        return self.patterns(self.K[:], self.K.column_sums).T

    def _respond(self, counts: Any, with_familiarity: bool) -> tuple[np.ndarray, np.ndarray]:
        Wa, Wk = np.split(read_only(self.components_.T), [self.n_features])
        # A copy takes the test, so that no test can change what is learned or answered later.
        tested = copy.copy(self)
        tested.Wa_sums = Wa.sum(axis=0, dtype=float).astype(Wa.dtype)
        tested.rng = np.random.default_rng([self._seed, 3, self.n_trained])
        activations = np.zeros((counts.shape[0], len(Wk)))
        familiarity = np.full(counts.shape[0], np.nan)
        for n, (rows, v) in enumerate(_utterances(counts)):
            if len(v):  # silence activates nothing
                W = read_only(Wa.take(rows, axis=0))
                h = tested.infer(W, read_only(v))
                if with_familiarity:
                    familiarity[n] = -tested.divergence(W, v, h) / v.sum()
                activations[n] = np.asarray(tested.activate(Wk, h)).reshape(len(Wk))
        require_finite(activations)
        return activations, familiarity

    def activations(self, counts: Any) -> np.ndarray:
        """Return the raw activations, as utterances x keywords."""
        return self._respond(self._checked(counts), with_familiarity=False)[0]

    def familiarity(self, counts: Any) -> np.ndarray:
        """Return minus each utterance's divergence, in nats per count. At best it is 0."""
        return self._respond(self._checked(counts), with_familiarity=True)[1]

    def predict_proba(self, counts: Any) -> np.ndarray:
        """Return the activations, with each row scaled to sum to 1."""
        return shares(self.activations(counts))

    def predict(self, counts: Any) -> np.ndarray:
        """Return the most active keyword for each utterance."""
        return self.classes_[self.activations(counts).argmax(axis=1)]


def _has_settled(before: np.ndarray, after: np.ndarray) -> bool:
    return abs(after / after.sum() - before / before.sum()).max() <= TOLERANCE


def _utterances(counts: sparse.csr_array) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each utterance as the rows of K in which it has counts, and those counts."""
    counts = counts.copy()
    counts.eliminate_zeros()
    for first, last in itertools.pairwise(counts.indptr.tolist()):
        yield counts.indices[first:last], counts.data[first:last]


def require_finite(values: np.ndarray) -> None:
    """Refuse counts or activations that have overflowed, or were divided by 0."""
    if not np.isfinite(values).all():
        raise InputError(
            "The learner's numbers are no longer finite. Are the counts enormous, or does a "
            "changed equation divide by 0?"
        )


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
