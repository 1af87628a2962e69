"""The stored results, and the analyses in the chapters that make them."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from acornslib import Settings, load_corpus, score, scorecard
from acornslib._book.results import compute, fixed_arithmetic, storing_chapters
from acornslib._io.files import shipped
from acornslib.notebook import read_stored
from acornslib.notebook.stored import has_todays_defaults

from ..conftest import needs, python
from ..notebooks import NOTEBOOKS, code_cells, functions_of, outputs

SCORES = {
    *("crisp", "fuzzy", "correct", "incorrect", "undecided", "corrected", "logit", "accuracy"),
    *("preference", "effect", "score", "low", "high", "power"),
    *("value", "gap_value", "gap_low", "gap_high", "p", "t", "d", "difference", "switched"),
    *("gain", "size", "error", "real_sd", "built_sd", "rt_ms", "sum_t", "rho", "share"),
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
    ("carriers", None, {"n_seeds": 1, "n_carriers": "[1,3]"}),
    ("frequency", "synthetic", {"n_seeds": 1}),
    ("controls", "synthetic", {"n_seeds": 1, "n_order_seeds": 1}),
    ("talkers", "synthetic", {"n_seeds": 1, "max_talkers": 2}),
    ("order", "synthetic", {"n_seeds": 1, **ORDER}),
    ("power", None, {"n_infants": 16, "n_trials": 8, "effects_points": 5, "n_cluster_studies": 20}),
    ("real-speech", "caregiver-y2", {"n_seeds": 1}),
    ("talkers", "caregiver-y2", {"n_seeds": 1}),
    ("real-speech", "fsdd", {"n_seeds": 1}),
    ("vocabulary", "caregiver-y2-full", {"n_seeds": 1, "sizes": "[9,50]"}),
    ("noise", None, {"n_seeds": 1, "snrs_db": 5, "channels": 8}),
    ("infants", None, {}),
    ("your-infants", None, {}),
    ("peekbank", None, {"other_starts_ms": 300, "other_ends_ms": 1800}),
]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "corpus", "given"), SAMPLES, ids=[f"{n}-{c}" for n, c, _ in SAMPLES]
)
def test_a_sample_of_each_stored_result_recomputes(name, corpus, given, monkeypatch, request):
    data = {"infants": "children", "your-infants": "peekbank", "noise": "peekbank"}
    needs((data | {"vocabulary": "caregiver-y2"}).get(name, corpus or name))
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
def test_a_learner_of_the_listening_chapter_recomputes():
    needs("caregiver-y2")
    chapter = functions_of("listening", n_seeds=1, n_trained=300)
    for cell in code_cells(NOTEBOOKS["listening"]):
        if cell.source.startswith(("import", "nouns", "times")):
            exec(cell.source.split("\n\n\n")[0], chapter)  # the values above its functions
    fresh = pd.concat(chapter["follow_the_word"]())
    assert_as_stored(fresh, read_stored("listening", "shares"))


@pytest.mark.slow
def test_simulated_looks_match_the_shares_after_the_delay():
    chapter = functions_of("listening")
    chapter["times"] = times = np.arange(-500, 2050, 50)
    looks = chapter["simulate_looks"](np.tile(np.where(times < 0, 0.5, 0.8), (4000, 1)), 1, 200, 0)
    on_target = (looks.look == "target").groupby(looks.time_ms).mean()
    np.testing.assert_allclose(on_target, np.where(times < 200, 0.5, 0.8), atol=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["naive Bayes", "nearest centroid"])
def test_a_baselines_stored_verdicts_recompute(learner):
    needs("caregiver-y2")
    stored = read_stored("learners", "checks").query(
        "corpus == 'caregiver-y2' and learner == @learner"
    )
    np.testing.assert_allclose(
        scorecard("caregiver-y2", learner=learner).ours, stored.ours, atol=0.002
    )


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


def test_the_five_published_reliabilities_are_reproduced():
    """The sample test holds this stored table to the data."""
    ours = read_stored("peekbank", "reproduced").set_index(["excluding", "dataset"])
    names = ["adams_marchman_2018", "fernald_marchman_2012", "fmw_2013", "potter_remix"]
    names.append("weaver_zettersten_2024")
    assert ours.value["none"][names].round(3).tolist() == [0.579, 0.630, 0.348, 0.277, 0.360]
    assert ours.n_rows[:, names[-1]].tolist() == [105, 80]
    assert ours.value["the labs'", names[-1]] == pytest.approx(0.561, abs=5e-4)


def test_peekbanks_weighted_statistics_equal_plain_ones_on_repeated_rows():
    chapter = functions_of("peekbank")
    chapter["rules"] = ["fuzzy"]
    rng = np.random.default_rng(0)
    values = rng.normal(size=(30, 3)) + rng.normal(size=(30, 1))
    visits = pd.DataFrame(values, columns=["fuzzy", "vocabulary", "age_months"])
    weights = rng.integers(3, size=(1, 30))
    score, words, age = values.repeat(weights[0], axis=0).T
    residuals = [x - np.polyval(np.polyfit(age, x, 1), age) for x in (score, words)]
    expected = {
        "validity": np.corrcoef(score, words)[0, 1],
        "validity_at_one_age": np.corrcoef(*residuals)[0, 1],
        "growth": 12 * np.polyfit(age, score, 1)[0],
    }
    assert {name: chapter[name](visits, weights).item() for name in expected} == pytest.approx(
        expected
    )
    d = chapter["effect_size"](-visits, np.ones((1, 30))).item()
    assert d == pytest.approx(abs(visits.fuzzy.mean()) / visits.fuzzy.std())


def test_peekbanks_intervals_resample_children_and_then_datasets():
    chapter = functions_of("peekbank")
    chapter["rules"] = ["fuzzy"]
    child = np.repeat(range(40), 50)
    visits = pd.DataFrame(
        {"child": child, "dataset": child // 20, "fuzzy": child % 2 + 9 * (child // 20)}
    )
    found = pd.concat(chapter["bootstrap"](visits, chapter["average"])).set_index("dataset")
    widths = found.high - found.low
    assert found.value.tolist() == [0.5, 9.5, 5, 5]
    assert widths[0] == pytest.approx(2 * 1.96 * 0.5 / np.sqrt(20), rel=0.15)
    assert widths["these"] < widths[0] < 9 < widths["all"]


def test_simulated_trials_are_scored_as_real_ones_are():
    shares = np.random.default_rng(0).random(500)
    trials = pd.DataFrame({"keyword": "a", "act_a": shares, "act_b": 1 - shares})
    expected = score(trials, theta_abs=0.7)[["fuzzy", "crisp", "correct"]].iloc[0].tolist()
    found = functions_of("power")["trial_scores"](shares).values()
    assert [values.mean() for values in found] == pytest.approx(expected)


def test_built_infants_differ_as_much_as_the_children_and_not_as_their_luck():
    rng, participant = np.random.default_rng(0), np.repeat(range(2000), 4)
    fuzzy = 0.5 + rng.normal(0, 0.05, 2000)[participant] + rng.normal(0, 0.1, 8000)
    source = pd.DataFrame({"participant": participant, "fuzzy": fuzzy})
    built = functions_of("power")["resample"](rng, source, (5000, 32))["fuzzy"]
    assert built.mean(axis=1).std() == pytest.approx(np.sqrt(0.05**2 + 0.1**2 / 32), rel=0.05)


def test_an_effect_multiplies_the_odds_of_beating_any_share():
    shares = np.repeat([0, 0.4, 0.6, 1], 10_000)
    moved = functions_of("power")["movable"](
        np.random.default_rng(0), pd.DataFrame({"fuzzy": shares}), shares
    )
    assert (moved(0) == shares).all()
    beats = [(moved(np.log(3)) > share).mean() for share in (0, 0.5, 0.9)]
    assert beats == pytest.approx([0.9, 0.75, 0.5], abs=0.005)


def test_sample_sizes_are_those_of_the_t_test():
    sample_size = functions_of("power")["sample_size"]
    assert np.ceil([sample_size(0.5, 2), sample_size(0.5, 1)]).tolist() == [64, 34]


def test_whole_studies_have_the_power_that_the_sample_sizes_promise():
    sizes = read_stored("power", "sizes").query(
        "design == 'two groups' and band == '21 to 26' and n_trials == 8 and points == 10"
    )
    studies = read_stored("power", "cells").query("effect == 'yours' and n_trials == 8")
    for rule, rows in studies.groupby("rule"):
        size = sizes["size"][sizes.rule == rule].median() * (10 / 9) ** 2  # 0.5 is 9 points
        power = np.interp(np.log(size), np.log(rows.n_infants), rows.power)
        assert power == pytest.approx(0.8, abs=0.05)


def test_false_positives_are_near_five_per_cent():
    rates = read_stored("power", "cells").query("effect == 'none'").power
    assert rates.mean() == pytest.approx(0.05, abs=0.004)
    assert rates.between(0.03, 0.065).all()
