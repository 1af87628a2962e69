"""The stored results, and the analyses in the chapters that make them."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from acornslib import Settings, load_corpus, score
from acornslib._book.results import compute, fixed_arithmetic, storing_chapters
from acornslib._io.files import shipped
from acornslib.notebook import read_stored
from acornslib.notebook.stored import has_todays_defaults

from ..conftest import needs, python
from ..notebooks import NOTEBOOKS, functions_of, outputs

SCORES = {
    *("crisp", "fuzzy", "correct", "incorrect", "undecided", "corrected", "logit", "accuracy"),
    *("preference", "effect", "score", "low", "high", "power"),
    *("mean_logit", "child_sd", "item_sd", "trial_sd"),
}


def test_every_stored_folder_is_a_chapters():
    folders = {folder.name for folder in shipped("data", "results").iterdir()}
    assert folders == set(storing_chapters())
    assert sum(file.stat().st_size for file in shipped("data", "results").rglob("*.*")) < 15e6


@pytest.mark.parametrize("name", storing_chapters())
def test_a_chapter_shows_each_of_its_stored_results(name):
    """nbval then holds each to its recipe: one that is out of date would say `computed`."""
    assert has_todays_defaults(name)
    prose = " ".join(outputs(NOTEBOOKS[name]))
    assert "computed for this page" not in prose
    for file in shipped("data", "results", name).glob("*.parquet"):
        assert f"`{file.stem}` is a **stored** result; `make results ONLY={name}`" in prose


def assert_as_stored(fresh, stored):
    """Scores agree to 0.05 points on average, and none is off by more than a response in 20."""
    scores = [column for column in fresh.select_dtypes("number") if column in SCORES]
    keys = [column for column in fresh if column not in scores]
    ours, theirs = (
        table.round(dict.fromkeys(keys, 4)).assign(all=0).groupby(["all", *keys])[scores].mean()
        for table in (fresh, stored)
    )
    assert ours.index.isin(theirs.index).all()
    errors = (ours - theirs.loc[ours.index]).abs()
    assert (errors.mean() < 0.0005).all(), errors.mean()
    assert (errors.max() < 0.0501).all(), errors.max()


@pytest.fixture(scope="module")
def makes_the_same_codebooks():
    """Where k-means gives the shipped labels again, it gives every other stored codebook too."""
    code = """
from acornslib import FrontEnd
from acornslib._io.files import read_bundle
from acornslib.corpora import synthetic
from acornslib.speech.encoding import label_audio
fresh, shipped = label_audio(synthetic.load(), FrontEnd(), None), read_bundle(synthetic.LABELS)
print((fresh["labels"] == shipped["labels"]).all())
"""
    return python(code, **fixed_arithmetic()).strip() == "True"


ORDER = {"block_lengths": 9, "forgetting_rates": 1, "familiarisation_rates": 0.9}
SAMPLES = [
    ("multiverse", "synthetic", {"n_samples": 1}),
    ("frequency", "synthetic", {"n_seeds": 1}),
    ("controls", "synthetic", {"n_seeds": 1, "n_order_seeds": 1}),
    ("talkers", "synthetic", {"n_seeds": 1, "max_talkers": 2}),
    ("order", "synthetic", {"n_seeds": 1, **ORDER}),
    ("power", None, {"n_infants": 16, "n_trials": 8}),
    ("real-speech", "caregiver-y2", {"n_seeds": 1}),
    ("talkers", "caregiver-y2", {"n_seeds": 1}),
    ("real-speech", "fsdd", {"n_seeds": 1}),
    ("infants", None, {}),
]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "corpus", "given"), SAMPLES, ids=[f"{n}-{c}" for n, c, _ in SAMPLES]
)
def test_a_sample_of_each_stored_result_recomputes(name, corpus, given, monkeypatch, request):
    needs("children" if name == "infants" else corpus)
    clusters = corpus == "fsdd" or (
        corpus == "synthetic" and name in ("controls", "talkers", "order")
    )
    if clusters and not request.getfixturevalue("makes_the_same_codebooks"):
        pytest.skip("k-means makes other codebooks on this machine")
    for variable, value in fixed_arithmetic().items():
        monkeypatch.setenv(variable, value)
    made = compute(name, Path(), given | ({"corpus": corpus} if corpus else {}))
    assert "ACORNS_RESULTS_OUT" not in os.environ
    tables = {file.stem: pd.read_parquet(file) for file in made.glob("*.parquet")}
    assert tables.keys() == {f.stem for f in shipped("data", "results", name).glob("*.parquet")}
    if name == "real-speech":  # its checks need all the seeds, and only one corpus has keywords
        del tables["checks"]
        tables.pop("keywords" if corpus == "fsdd" else "", None)
    for table, fresh in tables.items():
        assert_as_stored(fresh, read_stored(name, table))


@pytest.mark.slow
def test_a_cell_of_the_calibration_recomputes():
    fresh = next(functions_of("learner")["calibrate"]("synthetic"))
    assert_as_stored(fresh, read_stored("learner", "calibration"))


def test_the_comparison_sees_a_tenth_of_a_point():
    stored = read_stored("talkers", "learners")
    assert_as_stored(stored, stored)
    with pytest.raises(AssertionError):
        assert_as_stored(stored.assign(fuzzy=stored.fuzzy + 0.001), stored)


def test_the_defaults_are_the_calibrations_best():
    best = (
        f"`forgetting` {Settings().forgetting} and `test_iterations` {Settings().test_iterations}."
    )
    assert f"The best cell has {best}" in " ".join(outputs(NOTEBOOKS["learner"]))


def test_the_scorecard_and_the_real_speech_chapter_agree():
    ours = read_stored("real-speech", "checks")
    theirs = read_stored("scorecard", "checks").query("reading == 'calibrated'")
    both = ours.merge(theirs, on=["corpus", "claim", "check"], validate="1:1")
    assert len(both) == len(ours)
    assert both.verdict_x.tolist() == both.verdict_y.tolist()
    np.testing.assert_allclose(both.ours_x, both.ours_y, atol=1e-3)


@pytest.mark.slow
def test_a_held_out_speaker_is_in_no_training_and_no_codebook():
    speech, others = functions_of("talkers")["hold_out"](load_corpus("synthetic"), "B")
    assert list(speech.codebooks.front_end.codebook_speakers) == others == ["A", "C", "D"]
    heard = speech.utterances.groupby("split").speaker.agg(set).to_dict()
    assert heard == {"test": {"B"}, "train": {"A", "C", "D"}}


def test_two_picture_log_odds_by_hand():
    table = pd.DataFrame({"keyword": ["a"], "act_a": [8], "act_b": [1], "act_c": [4]})
    assert functions_of("talkers")["log_odds"](table).item() == pytest.approx(np.log(4))


def test_a_skewed_order_has_its_frequencies_and_ends_balanced(toy):
    skewed_order = functions_of("frequency", n_balanced=2)["skewed_order"]
    order = skewed_order(toy, {"ball": 30, "cow": 10, "shoe": 20}, seed=0)
    keywords = toy.utterances.set_index("utterance").keyword[order]
    assert keywords.index.is_unique
    assert keywords.value_counts().to_dict() == {"ball": 32, "shoe": 22, "cow": 12}
    assert set(keywords[-3:]) == set(keywords[-6:-3]) == {"ball", "cow", "shoe"}


def test_the_bootstrap_resamples_children_and_not_trials():
    children, x = np.repeat(list("abcd"), 100), np.repeat([0, 0, 1, 1], 100)
    means = functions_of("infants")["means_of"](
        pd.DataFrame({"participant": children, "x": x}), ["x"]
    )
    assert means[["score", "low", "high"]].iloc[0].tolist() == [0.5, 0, 1]


def test_variance_components_equal_those_of_a_balanced_anova():
    rng = np.random.default_rng(0)
    y = 1 + rng.normal(0, 0.7, (30, 1)) + rng.normal(0, 1.2, 8) + rng.normal(0, 1, (30, 8))
    residual = ((y - y.mean(0) - y.mean(1, keepdims=True) + y.mean()) ** 2).sum() / (29 * 7)
    variances = [
        y.mean(1).var(ddof=1) - residual / 8,
        y.mean(0).var(ddof=1) - residual / 30,
        residual,
    ]
    child, item = (pd.Series(index.ravel()) for index in np.indices(y.shape))
    found = functions_of("infants")["variance_components"](pd.Series(y.ravel()), child, item)
    assert list(found.values()) == pytest.approx([y.mean(), *np.sqrt(variances)], abs=1e-3)


def test_simulated_trials_are_scored_as_real_ones_are():
    shares = np.random.default_rng(0).random(500)
    trials = pd.DataFrame({"keyword": "a", "act_a": shares, "act_b": 1 - shares})
    expected = score(trials, theta_abs=0.7)[["crisp", "fuzzy", "correct"]].iloc[0].tolist()
    found = functions_of("power")["trial_scores"](shares).values()
    assert [values.mean() for values in found] == pytest.approx(expected)


def test_power_matches_the_t_tests_formula_where_scores_are_normal():
    chapter = functions_of("power", n_infants=64, n_trials=2)
    quiet = dict.fromkeys(["mean_logit", "item_sd", "trial_sd", "trial_loss"], 0)
    chapter.update(assumed=quiet | {"child_sd": 0.1}, effects={"yours": 0.05})
    power = next(chapter["run_studies"]()).set_index("rule").power
    assert power["fuzzy"] == pytest.approx(0.80, abs=0.02)  # d = 0.5, 64 in each group


def test_false_positives_are_near_five_per_cent():
    rates = read_stored("power", "cells").query("effect == 'none'").power
    assert rates.mean() == pytest.approx(0.05, abs=0.004)
    assert rates.between(0.03, 0.065).all()
