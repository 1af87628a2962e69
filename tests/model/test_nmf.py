"""`NMF` against the dense equations and scikit-learn. The compiled learner shares its manners."""

import copy
import warnings

import numpy as np
import pytest
from scipy import sparse, special
from sklearn.decomposition import non_negative_factorization

from acornslib import InputError, Learner, Notice, Settings
from acornslib.model import NMF

KEYWORDS = ["a", "b", "c"]
N_FEATURES = 61


def data(n, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=n)
    rates = 0.2 + 5 * (np.arange(N_FEATURES) % 3 == labels[:, None])
    return rng.poisson(rates * (rng.random((n, N_FEATURES)) < 0.6)), [KEYWORDS[k] for k in labels]


def nmf_with(kind=NMF, **settings):
    about = {"n_features": N_FEATURES, "mean_count": 60, "seed": 3}
    make = kind if kind is Learner else kind().start
    return make(KEYWORDS, **about, settings=Settings(**{"rank": 11, **settings}))


@pytest.fixture(params=[NMF, Learner], ids=lambda kind: kind.__name__)
def learner_with(request):
    return lambda **settings: nmf_with(request.param, **settings)


class Dense:
    """The equations as they are written, in float64, from the same start and generator."""

    def __init__(self, learner):
        self.s, self.m = learner.settings, learner.mean_count
        self.K = learner.K[:].astype(float)
        self.rng = copy.deepcopy(learner._rng)

    def scaled(self, K):
        W = K + self.s.smoothing / len(K)
        return W / W.sum(axis=0)

    @property
    def W(self):
        return self.scaled(self.K)

    def fit(self, counts, keywords):
        labels = np.array([[k in cell.split("|") for k in KEYWORDS] for cell in keywords])
        labels = labels / labels.sum(axis=1, keepdims=True)
        V = np.hstack([counts, self.s.label_weight * self.m * labels])
        for step in range(len(V)):
            self.K *= self.s.forgetting
            starts = self.rng.uniform(0.1, 1.1, (self.s.memory, self.s.rank))
            for age in reversed(range(min(self.s.memory, step + 1))):
                v, h, W = V[step - age], starts[age], self.W
                for _ in range(self.s.train_iterations):
                    h = h * (W.T @ (v / (W @ h)))
                C = 0
                for _ in range(1 + self.s.joint_iterations):
                    W = self.scaled(self.K + C)
                    C = W * h * (v / (W @ h))[:, None]
                    h = C.sum(axis=0)
                self.K += C
        return self

    def solve(self, v, n_iterations):
        Wa, h = self.W[:N_FEATURES], np.ones(self.s.rank)
        for _ in range(n_iterations):
            h = h * (Wa.T @ (v / (Wa @ h))) / Wa.sum(axis=0)
        return h

    def activations(self, counts, n_iterations):
        return np.array([self.W[N_FEATURES:] @ self.solve(v, n_iterations) for v in counts])


SETTINGS = [
    {},
    {"rank": 8, "forgetting": 1},
    {"rank": 70, "test_iterations": 7},
    {"forgetting": 0.9},  # the decay is folded into K twice
    {"memory": 3, "train_iterations": 4},
    {"joint_iterations": 2, "train_iterations": 8},
    {"joint_iterations": 1, "rank": 70, "forgetting": 0.9, "memory": 2},
    {"joint_iterations": 5, "label_weight": 9, "smoothing": 0.01},
    {"label_weight": 9, "smoothing": 0.01, "prior_mass": 500, "test_iterations": 1},
]


@pytest.mark.parametrize("settings", SETTINGS)
def test_equals_the_dense_equations(settings):
    learner = nmf_with(**settings)
    dense = Dense(learner).fit(*data(300))
    learner.partial_fit(*data(300))
    tests = data(20, seed=1)[0]
    np.testing.assert_allclose(learner.components_.T, dense.W, rtol=2e-3, atol=1e-7)
    expected = dense.activations(tests, learner.settings.test_iterations)
    np.testing.assert_allclose(learner.activations(tests), expected, rtol=1e-3)


@pytest.mark.parametrize("settings", [{}, {"joint_iterations": 2, "memory": 2}])
def test_several_keywords_share_the_labels_mass(settings):
    counts, keywords = data(300)
    keywords = [[word, f"c|{word}", "a|b|c"][n % 3] for n, word in enumerate(keywords)]
    learner = nmf_with(**settings)
    dense = Dense(learner).fit(counts, keywords)
    learner.partial_fit(counts[:1], keywords[:1]).partial_fit(counts[1:], keywords[1:])
    np.testing.assert_allclose(learner.components_.T, dense.W, rtol=2e-3, atol=1e-7)
    np.testing.assert_allclose(learner.activations(counts), dense.activations(counts, 2), rtol=1e-3)


def test_start_is_uniform_and_scaled_to_the_prior_mass():
    settings = Settings(prior_mass=7)
    K = NMF().start(KEYWORDS, n_features=5000, mean_count=1, settings=settings).K[:]
    np.testing.assert_allclose(K.sum(axis=0), 7, rtol=1e-4)
    np.testing.assert_allclose(K.min(axis=0) / K.max(axis=0), 0.2, atol=0.01)


def test_testing_equals_scikit_learn():
    learner = nmf_with(test_iterations=6).partial_fit(*data(200))
    tests = data(20, seed=1)[0]
    Wa, Wk = np.split(learner.components_.astype(float), [N_FEATURES], axis=1)
    with warnings.catch_warnings(action="ignore"):
        h = non_negative_factorization(
            tests * 1e6,  # it clamps small products
            H=Wa,
            update_H=False,
            solver="mu",
            beta_loss="kullback-leibler",
            tol=0,
            max_iter=6,
        )[0]
    np.testing.assert_allclose(learner.activations(tests), h @ Wk / 1e6, rtol=1e-4)


def test_converged_reaches_the_least_divergence():
    learner = nmf_with(test_iterations="converged")
    dense = Dense(learner).fit(*data(200))
    tests = data(10, seed=1)[0]
    best = dense.activations(tests, 5000)
    shares = learner.partial_fit(*data(200)).predict_proba(tests)
    np.testing.assert_allclose(shares, best / best.sum(axis=1, keepdims=True), atol=0.01)


def test_familiarity_is_minus_the_divergence_per_count_and_rises_with_iterations():
    tests, found = data(10, seed=1)[0], []
    for n in (1, 2, 10):
        learner = nmf_with(test_iterations=n)
        dense = Dense(learner).fit(*data(100))
        found.append(learner.partial_fit(*data(100)).familiarity(tests))
        fits = [dense.W[:N_FEATURES] @ dense.solve(v, n) for v in tests]
        expected = -special.kl_div(tests, fits).sum(axis=1) / tests.sum(axis=1)
        np.testing.assert_allclose(found[-1], expected, rtol=1e-4)
    assert (np.diff(found, axis=0) > 0).all()


def test_testing_leaves_the_learner_unchanged(learner_with):
    tested, untested = (learner_with().partial_fit(*data(50)) for _ in range(2))
    tested.activations(data(30, seed=1)[0])
    tested.familiarity(data(30, seed=1)[0])
    for learner in (tested, untested):
        learner.partial_fit(*data(50, seed=2))
    np.testing.assert_array_equal(tested.components_, untested.components_)


@pytest.mark.parametrize("iterations", [2, "converged"])
def test_an_utterance_scores_the_same_alone_and_in_a_batch(learner_with, iterations):
    learner = learner_with(test_iterations=iterations).partial_fit(*data(50))
    tests = data(30, seed=1)[0]
    alone = np.vstack([learner.activations([v]) for v in tests])
    np.testing.assert_array_equal(alone, learner.activations(tests))


@pytest.mark.parametrize("memory", [1, 4])
def test_splitting_a_call_changes_nothing(learner_with, memory):
    counts, keywords = data(600)
    whole, split = (learner_with(memory=memory, forgetting=0.95) for _ in range(2))
    whole.partial_fit(counts, keywords)
    for part in (slice(0, 1), slice(1, 1), slice(1, 3), slice(3, 333), slice(333, 600)):
        split.partial_fit(counts[part], keywords[part])
    np.testing.assert_array_equal(whole.components_, split.components_)


def test_an_utterance_with_no_counts_activates_nothing(learner_with):
    learner, silence = learner_with().partial_fit(*data(20)), sparse.csr_array((1, N_FEATURES))
    assert not learner.activations(silence).any()
    np.testing.assert_allclose(learner.predict_proba(silence), 1 / 3)


@pytest.mark.parametrize(
    ("counts", "keywords", "message"),
    [
        (-np.ones((1, N_FEATURES)), ["a"], "not negative"),
        (np.full((1, N_FEATURES), np.nan), ["a"], "finite"),
        (np.ones((1, 5)), ["a"], "5 columns"),
        (np.ones((2, N_FEATURES)), ["a"], "2 utterances, 1 keywords"),
        (np.ones((1, N_FEATURES)), ["d"], "no keyword 'd'"),
        (np.full((9, N_FEATURES), 3e38), ["a"] * 9, "no longer finite"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_bad_counts(learner_with, counts, keywords, message):
    with pytest.raises(InputError, match=message):
        learner_with().partial_fit(counts, keywords)


def test_sizes_beyond_reason(learner_with):
    with pytest.raises(InputError, match="exceeds the limit"):
        Learner(KEYWORDS, n_features=10**8, mean_count=1)
    with pytest.warns(Notice, match="under twice"):
        learner_with(rank=5)


def test_a_learner_must_be_started():
    with pytest.raises(InputError, match="start method first"):
        NMF().partial_fit(*data(3))


def test_a_stored_zero_is_no_count(learner_with):
    learner, counts = learner_with().partial_fit(*data(20)), sparse.csr_array(data(3)[0], dtype="f")
    counts.data[::2] = 0
    np.testing.assert_allclose(
        learner.familiarity(counts), learner.familiarity(counts.toarray()), rtol=1e-5
    )


def test_each_column_can_fade_at_its_own_rate():
    K, rates = nmf_with().K, np.linspace(0.5, 1, 11)
    expected, rows = K[:].astype(float), np.array([4, 2])
    for _ in range(50):  # the decay is folded in twice
        K.scale(rates)
        K[rows] = K[rows] + 1
        expected *= rates
        expected[rows] += 1
    np.testing.assert_allclose(K[:], expected, rtol=1e-5, atol=1e-17)
    np.testing.assert_allclose(K.column_sums, expected.sum(axis=0), rtol=1e-5)


@pytest.mark.parametrize("rows", [3, [3, 3, 4], slice(60, None), np.arange(64) % 2 == 0])
def test_the_column_sums_follow_any_change_of_rows(rows):
    K = nmf_with().K
    K.scale(0.5)
    expected = K[:].copy()
    K[rows] = expected[rows] = np.arange(11.0)
    np.testing.assert_allclose(K[:], expected, rtol=1e-6)
    np.testing.assert_allclose(K.column_sums, expected.sum(axis=0), rtol=1e-5)


def test_a_change_that_k_could_not_keep_is_refused():
    K = nmf_with().K
    with pytest.raises(ValueError, match="read-only"):
        K[60:][0] = 1
    with pytest.raises(InputError, match="negative"):
        K[0] = -1
    with pytest.raises(InputError, match="whole rows"):
        K[0, 1]
