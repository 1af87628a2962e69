"""Learners other than the default: readings, baselines, and a user's own."""

import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import SGDClassifier
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.naive_bayes import GaussianNB, MultinomialNB

from acornslib import (
    Design,
    InputError,
    Model,
    Notice,
    Settings,
    encode,
    load_corpus,
    read_activations,
    run_cohort,
    run_experiment,
    score,
    sweep,
)
from acornslib.experiments.learners.baselines import TEMPERED
from acornslib.experiments.options import sort_options

from ...conftest import load
from ...notebooks import start_chapter

MINE = """
from sklearn.naive_bayes import MultinomialNB

def make():
    return MultinomialNB(alpha=1)
"""


class Fixed:
    """Gives every utterance one answer."""

    def __init__(self, answer=(1, 2, 3)):
        self.answer, self.n_heard = answer, 0

    def partial_fit(self, X, y, classes):
        self.n_heard += len(y)

    def predict_proba(self, X):
        X.data[:] = 0
        return np.tile(self.answer, (X.shape[0], 1))


@pytest.fixture
def module(monkeypatch):
    """Write `mine.py`, and forget it afterwards."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("mine.py").write_text(MINE)
    yield Path("mine.py")
    sys.modules.pop("mine", None)


def values(table):
    return table.filter(like="act_").to_numpy()


def test_a_reading_is_its_settings(toy):
    spelt_out = Settings(
        rank=8, train_iterations=8, joint_iterations=2, test_iterations="converged"
    )
    named = run_experiment(toy, settings=Settings(rank=8), learner="Joint")
    pd.testing.assert_frame_equal(named, run_experiment(toy, settings=spelt_out))
    assert named.attrs["learner"] == "joint"
    assert run_experiment(toy, settings=Settings(test_iterations=3)).attrs["learner"] == "nmf"


def test_a_setting_that_is_given_outweighs_a_reading_and_a_declared_default_does_not():
    assert sort_options({"learner": "joint", "test_iterations": 2}).settings.test_iterations == 2
    for given, expected in [({}, "converged"), ({"test_iterations": 2}, 2)]:
        chapter = start_chapter("crisp-and-fuzzy", learner="joint", **given)["chapter"]
        assert chapter.settings.test_iterations == expected


def test_naive_bayes_equals_scikit_learns(toy):
    ours, theirs = (run_experiment(toy, learner=each) for each in ("naive Bayes", MultinomialNB()))
    np.testing.assert_allclose(values(ours), values(theirs), atol=1e-9)


def test_the_centroid_gives_cosines_of_square_roots(toy):
    roots, rows = np.sqrt(toy.counts.toarray()), toy.utterances
    train = (rows.split == "train").to_numpy()
    centroids = pd.DataFrame(roots[train]).groupby(rows.keyword[train].to_numpy()).mean()
    found = run_experiment(toy, condition=Design(checkpoints=[1, 108]), learner="nearest-centroid")
    expected = cosine_similarity(roots[~train], centroids)
    np.testing.assert_allclose(values(found[found.n_trained == 108]), expected, rtol=1e-5)
    assert ((values(found[found.n_trained == 1]) > 0).sum(axis=1) == 1).all()


@pytest.mark.parametrize(
    ("plain", "tempered"),
    [("naive-bayes", "tempered-bayes"), ("nearest-centroid", "tempered-centroid")],
)
def test_a_temperature_changes_no_winner_and_is_the_best_for_claim_6(plain, tempered):
    speech, design = encode(load_corpus("synthetic")), Design(mixed=True, checkpoints=[5, 2160])
    before, after = (
        run_experiment(speech, condition=design, seed=1000, learner=x) for x in (plain, tempered)
    )
    np.testing.assert_array_equal(values(before).argmax(axis=1), values(after).argmax(axis=1))

    final, fitted = after[after.n_trained == 2160], TEMPERED[tempered].temperature
    activations, grid = final.filter(like="act_").astype(float), np.arange(1, 201) / 1000
    fuzzy = [score(final.assign(**activations ** (fitted / t))).fuzzy.item() for t in grid]
    assert grid[np.abs(np.subtract(fuzzy, 0.6)).argmin()] == fitted


def test_the_guesser_is_at_chance_and_answers_alike_wherever_the_tests_fall(toy):
    runs = run_cohort(toy, seeds=range(10), learner="random")
    scores = score(runs, by=["condition", "n_trained"])
    assert scores[["crisp", "fuzzy"]].mean().tolist() == pytest.approx([1 / 3] * 2, abs=0.02)
    assert len(np.unique(values(runs), axis=0)) > 0.99 * len(runs)
    few, many = (
        run_experiment(toy, condition=Design(checkpoints=at), learner="random").query(
            "n_trained == 40"
        )
        for at in ([40], [7, 22, 40])
    )
    np.testing.assert_array_equal(values(few), values(many))


@pytest.mark.parametrize("own", [SGDClassifier(loss="log_loss", alpha=1), GaussianNB()], ids=repr)
def test_a_scikit_learn_classifier_learns_and_is_left_untrained(toy, own):
    table = run_experiment(toy, condition=Design(checkpoints=[0, 108]), learner=own)
    untrained, trained = score(table, by="n_trained").crisp
    assert (untrained, trained > 0.9) == (0, True)
    assert not hasattr(own, "classes_")
    assert table.attrs["learner"] == repr(own)
    assert table.attrs["settings"] is None


def test_the_seed_and_not_the_checkpoints_decides_a_classifiers_answers(toy):
    own = SGDClassifier(loss="log_loss", alpha=1)
    few, many = (
        run_experiment(toy, condition=Design(checkpoints=at), learner=own).query("n_trained == 40")
        for at in ([40], [7, 22, 40])
    )
    np.testing.assert_array_equal(values(few), values(many))


def test_activations_follow_a_learners_own_classes_and_it_cannot_spoil_the_counts(toy):
    own, before = Fixed(), toy.counts.sum()
    own.classes_ = ["shoe", "ball", "cow"]
    assert values(run_experiment(toy, learner=own))[0].tolist() == [2, 3, 1]
    assert (own.n_heard, toy.counts.sum()) == (0, before)


@pytest.mark.slow
def test_the_cache_never_serves_one_learner_for_another(toy):
    learners = [
        None,
        "converged",
        "joint",
        "naive-bayes",
        "nearest-centroid",
        Fixed(),
        Fixed([3, 2, 1]),
    ]
    for learner in learners * 2:
        cohort = run_cohort(toy, conditions=["mixed"], seeds=[1], learner=learner)
        alone = run_experiment(toy, condition="mixed", seed=1, learner=learner)
        np.testing.assert_array_equal(values(cohort), values(alone))
        assert cohort.attrs["learner"] == alone.attrs["learner"]


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (object(), r"lacks partial_fit\(X, y, classes=...\) and predict_proba"),
        (SGDClassifier(), "lacks predict_proba.*loss='log_loss'"),
        (Fixed([1, -1, 0]), "after 6 utterances, gave negative activations"),
        (Fixed([1, np.nan, 0]), "NaN or infinite"),
        (Fixed([1, 2]), r"shape \(36, 2\)"),
        (Fixed(["a", "b", "c"]), "failed in predict_proba"),
        ("bayes", "must be nmf, calibrated"),
        ("absent:make", "failed to load.*No module named 'absent'"),
        ("json:absent", "failed to load"),
        ("json:loads", "failed to be made"),
    ],
)
def test_a_faulty_learner_gets_a_clear_error(toy, learner, message):
    with pytest.raises(InputError, match=message):
        run_cohort(toy, seeds=[0], learner=learner)


def test_settings_that_a_learner_ignores_get_a_notice(toy):
    with pytest.warns(Notice, match="ignores these settings of NMF: forgetting"):
        run_experiment(toy, settings=Settings(forgetting=1), learner="naive-bayes")


def test_the_shell_runs_a_users_function_and_reading_its_table_imports_nothing(
    acorns, recordings, module
):
    load(recordings)
    command = ["run", "recordings.csv", "-o", "a.csv", "--set", "codebook_sizes=4,4,4"]
    assert acorns(*command, "--learner", "mine.py:make")[0] == 0
    del sys.modules["mine"]
    assert read_activations("a.csv").attrs["learner"] == "mine:make"
    assert "mine" not in sys.modules
    status, _, message = acorns(*command, "--learner", "mine:make", "--save-model", "m.zip")
    assert (status, "can keep NMF" in message) == (2, True)


def test_a_saved_model_cannot_name_code_to_run(toy, module):
    Model.train(toy).save("good.zip")
    with zipfile.ZipFile("good.zip") as good, zipfile.ZipFile("bad.zip", "w") as bad:
        for name in good.namelist():
            content = good.read(name)
            bad.writestr(
                name, content.replace(b'"nmf"', b'"mine:make"') if "json" in name else content
            )
    with pytest.raises(InputError, match="cannot be mine:make"):
        Model.load("bad.zip")
    assert "mine" not in sys.modules


def test_a_joint_model_goes_on_after_saving(toy):
    model = Model.train(toy, settings=Settings(learner="joint"))
    model.save("model.zip")
    again = Model.load("model.zip").learn(toy).learner
    np.testing.assert_array_equal(again.components_, model.learn(toy).learner.components_)


SPEC = {"corpus": "recordings.csv", "set": {"codebook_sizes": [4, 4, 4]}}


@pytest.mark.slow
def test_a_sweep_takes_several_learners_and_refuses_to_resume_with_changed_code(recordings, module):
    load(recordings)
    spec = SPEC | {"learner": ["calibrated", "naive-bayes", "mine:make"]}
    assert set(sweep(spec, "out", n_jobs=2).error) == {""}
    fuzzy = pd.read_parquet("out/keywords.parquet").groupby("learner").fuzzy.mean()
    assert fuzzy["mine:make"] == pytest.approx(fuzzy["naive-bayes"]) != fuzzy["calibrated"]
    module.write_text(MINE.replace("alpha=1", "alpha=2"))
    with pytest.raises(InputError, match="the code or the parameters of its learner"):
        sweep(spec, "out")


def test_a_sweep_takes_an_object_and_knows_it_again(recordings):
    load(recordings)
    for _ in range(2):
        assert set(sweep(SPEC, "out", n_jobs=1, learner=MultinomialNB()).error) == {""}
    for other in (None, MultinomialNB(alpha=2)):
        with pytest.raises(InputError, match="holds another sweep"):
            sweep(SPEC, "out", learner=other)
    with pytest.raises(InputError, match="given twice"):
        sweep(SPEC | {"learner": "joint"}, "new", learner=MultinomialNB())
