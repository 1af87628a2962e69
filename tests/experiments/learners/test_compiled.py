"""The compiled learner is held to `NMF`, which the dense equations hold in turn."""

import inspect

import numba
import numpy as np
import pytest

from acornslib import Design, InputError, Learner, run_experiment, score
from acornslib.experiments.learners.compiled import EQUATIONS
from acornslib.model import NMF

from ...model.test_nmf import KEYWORDS, N_FEATURES, SETTINGS, data, nmf_with


@pytest.mark.parametrize("settings", SETTINGS)
def test_it_learns_and_answers_as_nmf_does(settings):
    (counts, keywords), tests = data(300), data(20, seed=1)[0]
    keywords[::7] = ["a|c"] * len(keywords[::7])
    plain, fast = (nmf_with(x, **settings).partial_fit(counts, keywords) for x in (NMF, Learner))
    np.testing.assert_allclose(fast.components_, plain.components_, rtol=2e-3, atol=1e-7)
    np.testing.assert_allclose(fast.activations(tests), plain.activations(tests), rtol=1e-3)
    np.testing.assert_allclose(fast.familiarity(tests), plain.familiarity(tests), rtol=1e-3)


def test_its_converged_test_reaches_the_least_divergence():
    fast = nmf_with(Learner, test_iterations="converged").partial_fit(*data(200))
    best, tests = nmf_with(test_iterations=5000).partial_fit(*data(200)), data(10, seed=1)[0]
    np.testing.assert_allclose(fast.predict_proba(tests), best.predict_proba(tests), atol=0.01)


@pytest.mark.slow
def test_a_whole_run_is_that_of_nmf(synthetic):
    design = Design(checkpoints=[0, 90, 540, 2160])
    fast, plain = (run_experiment(synthetic, condition=design, learner=x) for x in (None, NMF()))
    np.testing.assert_allclose(fast.filter(like="act_"), plain.filter(like="act_"), rtol=1e-3)
    assert score(plain.query("n_trained == 2160")).crisp.item() > 0.8


def test_it_refuses_an_override_that_it_would_ignore():
    shared = {"start", "partial_fit", "activations", "familiarity", "predict", "predict_proba"}
    methods = {name for name, x in vars(NMF).items() if inspect.isfunction(x) and name[0] != "_"}
    assert methods - shared == set(EQUATIONS)
    with pytest.raises(InputError, match="would never call your infer"):
        type("Mine", (Learner,), {"infer": lambda self, W, v: v})


def test_the_number_of_threads_changes_nothing():
    learner, tests = nmf_with(Learner).partial_fit(*data(50)), data(101, seed=1)[0]
    on_all = learner.activations(tests)
    numba.set_num_threads(1)
    try:
        np.testing.assert_array_equal(learner.activations(tests), on_all)
    finally:
        numba.set_num_threads(numba.config.NUMBA_NUM_THREADS)


def test_a_late_speaker_is_still_learned_after_50_000_updates():
    def voice(n, number, seed):
        counts, keywords = data(n, seed)
        return np.hstack([counts * (number == 0), counts * (number == 1)]), keywords

    learner = Learner(KEYWORDS, n_features=2 * N_FEATURES, mean_count=60)
    learner.partial_fit(*voice(50_000, 0, seed=0))
    tests, truth = voice(200, 1, seed=1)
    assert (learner.predict(tests) == truth).mean() < 0.6
    learner.partial_fit(*voice(600, 1, seed=2))
    assert (learner.predict(tests) == truth).mean() > 0.95
