import json

import numpy as np
import pandas as pd
import pytest

from acornslib import Settings, score
from acornslib._io.files import shipped
from acornslib.claims import judge_claims
from acornslib.experiment.summary import Summary
from acornslib.intervals import contrast, interval
from acornslib.studies.__main__ import STUDIES
from acornslib.studies.calibration import Calibration, surface
from acornslib.studies.controls import Controls
from acornslib.studies.frequency import Frequency, skewed_order
from acornslib.studies.heldout import held_out_speech
from acornslib.studies.infants import Infants, bootstrap
from acornslib.studies.multiverse import Multiverse
from acornslib.studies.power import Power, trial_scores
from acornslib.studies.presentation import Presentation
from acornslib.studies.talkers import Talkers
from acornslib.studies.variance import variance_components
from acornslib.studies.verdicts import RealSpeech, Scorecard

from ..conftest import needs

SCORES = {
    *(
        "crisp",
        "fuzzy",
        "fuzzy_half",
        "correct",
        "incorrect",
        "undecided",
        "corrected",
        "threshold",
        "logit",
    ),
    *(
        "preference",
        "lead_nats",
        "effect",
        "final_fuzzy",
        "final_crisp",
        "first_crisp",
        "chance",
        "learns",
    ),
    *("mean", "low", "high", "baseline", "increased", "power", "model_power", "false_positives"),
}


@pytest.mark.parametrize("study", STUDIES)
def test_stored_results_were_made_with_todays_defaults(study):
    assert json.loads((study.folder() / "settings.json").read_text("utf-8")) == study().record()
    assert study().is_stored
    assert not study(recompute="true").is_stored


def test_stored_results_are_small():
    assert sum(file.stat().st_size for file in shipped("data", "results").rglob("*.*")) < 15e6


def test_the_defaults_are_the_calibrations_best():
    best = surface(Calibration.stored()["learners"]).iloc[0]
    assert (best.forgetting, best.test_iterations) == (
        Settings().forgetting,
        Settings().test_iterations,
    )


@pytest.mark.parametrize(
    ("data", "sample"),
    [
        ("synthetic", Calibration(n_seeds=1, forgetting_grid=[0.992], iterations_grid=[5])),
        ("synthetic", Multiverse(corpus="synthetic", n_samples=1)),
        ("synthetic", Frequency(corpus="synthetic", n_seeds=1)),
        ("synthetic", Controls(corpus="synthetic", n_seeds=1, n_order_seeds=1)),
        ("synthetic", Talkers(corpus="synthetic", n_seeds=1, max_talkers=2)),
        (
            "synthetic",
            Presentation(
                corpus="synthetic",
                n_seeds=1,
                block_lengths=[540],
                forgetting_rates=[1],
                familiarisation_rates=[0.9],
            ),
        ),
        ("synthetic", Power(n_infants=[16], n_trials=[8])),
        ("caregiver-y2", RealSpeech(corpus="caregiver-y2", n_seeds=1)),
        ("caregiver-y2", Talkers(corpus="caregiver-y2", n_seeds=1)),
        ("fsdd", RealSpeech(corpus="fsdd", n_seeds=1)),
        ("children", Infants()),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_sample_of_each_stored_result_recomputes(data, sample):
    needs(data)
    # k-means rounds differently on another CPU, which gives other, equally good codebooks.
    live_k_means = data == "fsdd" or (
        data == "synthetic" and sample.name in ("talkers", "presentation")
    )
    for name, fresh in sample.compute().items():
        stored = sample.stored()[name]
        if name in ("about", "assumptions", "settings"):
            stored = stored[: len(fresh)]
            pd.testing.assert_frame_equal(fresh, stored, atol=2e-3, rtol=1e-3)
            continue
        keys, scores = [c for c in fresh if c not in SCORES], [c for c in fresh if c in SCORES]
        ours, theirs = (
            t.round(dict.fromkeys(keys, 4)).groupby(keys)[scores].mean() for t in (fresh, stored)
        )
        assert ours.index.isin(theirs.index).all(), name
        if scores:
            tolerance = 0.1 if live_k_means or name == "codebooks" else 0.002
            assert (ours - theirs.loc[ours.index]).abs().mean().max() < tolerance, name


def test_the_stored_scorecard_follows_from_the_stored_runs():
    summary, stored = Summary(**RealSpeech.stored()), Scorecard.stored()["checks"]
    for corpus in RealSpeech().corpus:
        fresh = judge_claims(summary.where(corpus=corpus))
        expected = stored.query("corpus == @corpus and reading == 'default'")
        assert fresh.verdict.tolist() == expected.verdict.tolist()
        np.testing.assert_allclose(fresh.ours, expected.ours, atol=1e-3)


def test_a_held_out_speaker_is_in_no_training_and_no_codebook():
    speaker, others, speech, whole = next(held_out_speech("synthetic", {}))
    assert speaker not in whole.codebooks.front_end.codebook_speakers
    assert speech.utterances.groupby("split").speaker.agg(set).to_dict() == {
        "test": {speaker},
        "train": set(others),
    }


def test_a_skewed_order_has_its_frequencies_and_ends_balanced(toy):
    order = skewed_order(toy, {"ball": 30, "cow": 10, "shoe": 20}, n_balanced=2, seed=0)
    keywords = toy.utterances.set_index("utterance").keyword[order]
    assert keywords.index.is_unique
    assert keywords.value_counts().to_dict() == {"ball": 32, "shoe": 22, "cow": 12}
    assert set(keywords[-3:]) == set(keywords[-6:-3]) == {"ball", "cow", "shoe"}


def test_intervals_by_hand():
    assert interval([1, 2, 3]) == pytest.approx((2 - 2.4841, 2 + 2.4841), abs=1e-4)
    rows = pd.DataFrame({"g": 0, "seed": [0, 1, 1, 0], "x": [10, 51, 50, 9], "new": [1, 1, 0, 0]})
    assert contrast(rows, ["g"], "x", rows.new == 1, rows.new == 0).iloc[0].tolist() == [0, 1, 1, 1]


def test_the_bootstrap_resamples_children_and_not_trials():
    trials = pd.DataFrame(
        {"participant": np.repeat(list("abcd"), 100), "x": np.repeat([0, 0, 1, 1], 100)}
    )
    assert bootstrap(trials, ["x"], 2000)[["mean", "low", "high"]].iloc[0].tolist() == [0.5, 0, 1]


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
    found = variance_components(pd.Series(y.ravel()), child, item)
    assert list(found.values()) == pytest.approx([y.mean(), *np.sqrt(variances)], abs=1e-3)


def test_simulated_trials_are_scored_as_real_ones_are():
    shares = np.random.default_rng(0).random(500)
    expected = score(
        pd.DataFrame({"keyword": "a", "act_a": shares, "act_b": 1 - shares}), theta_abs=0.7
    )
    found = [values.mean() for values in trial_scores(shares, 0.7).values()]
    assert found == pytest.approx(expected[["crisp", "fuzzy", "correct"]].iloc[0].tolist())


def test_power_matches_the_t_tests_formula_where_scores_are_normal():
    study = Power(
        **{
            "effect_logit": 0.05,
            "mean_logit": 0,
            "child_sd": 0.1,
            "item_sd": 0,
            "trial_sd": 0,
            "trial_loss": 0,
        },
        n_infants=[64],
        n_trials=[2],
    )
    fuzzy = study.compute()["cells"].set_index("rule").loc["fuzzy"]
    assert fuzzy.power == pytest.approx(0.80, abs=0.02)  # d = 0.5, 64 in each group


def test_false_positives_are_near_five_per_cent():
    rates = Power.stored()["cells"].false_positives
    assert rates.mean() == pytest.approx(0.05, abs=0.004)
    assert rates.between(0.03, 0.065).all()
