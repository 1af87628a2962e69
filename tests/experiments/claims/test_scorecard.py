"""The scorecard on tables made elsewhere, on other learners, and what its intervals cover."""

import numpy as np
import pandas as pd
import pytest

from acornslib import (
    Design,
    InputError,
    Notice,
    Settings,
    encode,
    load_corpus,
    read_activations,
    run_cohort,
    score,
    scorecard,
    write_table,
)
from acornslib.experiments.claims.checks import NOT_TESTABLE
from acornslib.experiments.claims.evidence import Evidence
from acornslib.experiments.claims.responses import Responses
from acornslib.experiments.claims.sampling import Sampling
from acornslib.notebook import Chapter, tally

from ...conftest import load, toy_speech

BLOCKS = {"A": 36, "B": 72, "C": 108}


@pytest.fixture(scope="module")
def ours(toy):
    return run_cohort(toy, seeds=range(3), settings=Settings(rank=8))


def foreign(table):
    table = table.drop(columns="speaker_status")
    table.attrs = {}
    return table


def notes(checks):
    return checks.groupby("claim").note.first()


def test_the_claims_score_as_score_does(ours):
    blocked = ours[ours.condition == "blocked"]
    expected = score(blocked, by=["seed", "n_trained"], theta_abs=0.5, theta_rel=0.3)
    for measure in ("crisp", "fuzzy", "correct", "incorrect", "undecided"):
        found = Responses.of(blocked).scored(measure, 0.5, 0.3).mean(axis=2)
        np.testing.assert_allclose(found.ravel(), expected[measure])


def test_a_foreign_table_in_any_order_and_spelling_gives_our_numbers(ours):
    table = foreign(ours).sample(frac=1, random_state=0)
    table = table.assign(condition=table.condition.str.upper())
    theirs, own = scorecard(table, blocks="a:36,B:72,C:108"), scorecard(ours)
    different = ["status", "leans_on_fit"]
    pd.testing.assert_frame_equal(theirs.drop(columns=different), own.drop(columns=different))
    assert set(own.claim[own.status == "fitted"]) == {6, 12}
    assert set(theirs.status) == {"empirical", "arithmetic"}


def test_saved_runs_bring_their_blocks(ours, acorns):
    for name, runs in ours.groupby("condition"):
        write_table(runs, f"{name}.parquet")
    assert (
        acorns("scorecard", "--activations", "blocked.parquet", "mixed.parquet", "-o", "a.csv")[0]
        == 0
    )
    assert pd.read_csv("a.csv").verdict.tolist() == scorecard(ours).verdict.tolist()
    assert read_activations(["blocked.parquet", "mixed.parquet"]).attrs["learner"] == "calibrated"


def test_a_table_says_what_it_lacks_for_each_claim(ours):
    table = foreign(ours)
    unordered = notes(scorecard(table))
    assert unordered[3] == ""
    assert "give blocks" in unordered[9]
    mixed = notes(scorecard(table[table.condition == "mixed"], blocks=BLOCKS))
    assert (mixed[3], mixed[9]) == ("", "it needs the papers' blocked design")
    gap = notes(scorecard(table[table.n_trained != 72], blocks=BLOCKS))
    assert gap[9] == "it needs a blocked test at utterance 72"
    assert "by every seed, at 108" in notes(scorecard(table[:-1], blocks=BLOCKS))[3]
    bare = scorecard(table.drop(columns=["speaker", "condition"]))
    assert set(zip(bare.verdict, bare.note, strict=True)) == {
        (NOT_TESTABLE, "it needs the columns condition, speaker")
    }


def test_one_run_with_no_seed_and_no_utterance_is_judged_with_a_notice(ours):
    run = foreign(ours).query("seed == 0")
    with pytest.warns(Notice, match="one seed"):
        named, bare = (
            scorecard(t, blocks=BLOCKS) for t in (run, run.drop(columns=["seed", "utterance"]))
        )
    np.testing.assert_allclose(*(each.ours[each.claim < 16] for each in (named, bare)))


@pytest.mark.parametrize(
    ("change", "blocks", "message"),
    [
        (lambda t: pd.concat([t, t]), BLOCKS, "one at a time"),
        (lambda t: t.assign(seed=t.seed + (t.condition == "mixed")), BLOCKS, "the same seeds"),
        (lambda t: t.assign(speaker=t.speaker.mask(t.index == 5)), BLOCKS, "no speaker"),
        (lambda t: t, {"A": 72, "B": 36}, "each with a later end"),
    ],
)
def test_a_table_that_would_be_misjudged_is_refused(ours, change, blocks, message):
    with pytest.raises(InputError, match=message):
        scorecard(change(foreign(ours)), blocks=blocks)


def test_nobody_stands_in_for_an_untested_first_speaker_unsaid(toy):
    speech = toy.select(toy.utterances.eval("speaker != 'A' or split == 'train'"))
    checks = scorecard(run_cohort(speech, seeds=range(2), settings=Settings(rank=8)))
    assert notes(checks)[12] == "it needs test utterances of speaker A"
    with pytest.warns(Notice, match="A is heard first, but has no test utterances"):
        plan = Chapter.landmarks(speech, Design())
    assert (plan.first, plan.first_end) == ("B", 72)


def test_claim_4_waits_for_ten_tokens_of_each_keyword():
    """A sixth of this corpus's block is one round of its words."""
    table = run_cohort(toy_speech(n_train=6), seeds=range(3), settings=Settings(rank=8))
    table.loc[table.n_trained < 30, table.filter(like="act_").columns] = 1.0
    assert set(scorecard(table).query("claim == 4").verdict) == {"replicated"}


@pytest.mark.slow
def test_the_scorecard_runs_any_learner_over_draws_of_the_codebooks(recordings):
    load(recordings)
    small = {"n_seeds": 4, "codebook_sizes": [4, 4, 4], "learner": "nearest-centroid"}
    one, two = (scorecard("recordings.csv", n_draws=n, **small).query("claim == 6") for n in (1, 2))
    assert one.status.item() == "empirical"
    assert one.learner_max.item() == pytest.approx(one.learner_min.item())
    assert two.learner_max.item() > two.learner_min.item() + 1e-6
    joint = scorecard("recordings.csv", **small | {"learner": "joint"})
    assert set(joint.claim[joint.status == "fitted"]) == {5, 6, 12}


@pytest.mark.slow
def test_the_claims_that_are_marked_are_those_that_guessing_meets():
    runs = run_cohort(encode(load_corpus("synthetic")), seeds=range(10), learner="random")
    timid = runs.assign(**runs.filter(like="act_") ** 0.1)
    holding = "status == 'empirical' and verdict in ['replicated', 'pattern only']"
    checks = scorecard(runs)
    met = set(checks.query(holding).claim)
    assert met == {3, 21, 26}
    assert met | set(scorecard(timid).query(holding).claim) == set(
        checks.claim[checks.met_by_chance]
    )
    assert "replicated | 0 |" in tally(checks).data
    assert "replicated | 3 |" in tally(checks.drop(columns="met_by_chance")).data  # as released


def test_claim_6_is_fitted_for_a_tempered_baseline(toy):
    checks = scorecard(run_cohort(toy, seeds=range(2), learner="tempered-bayes"))
    assert set(checks.claim[checks.status == "fitted"]) == {6}


def test_an_interval_is_the_t_interval_where_tokens_add_nothing():
    values = np.array([1, 2, 3, 2, 2.0])
    assert Sampling(np.zeros(3)).interval(values, 0.95) == pytest.approx(
        (-0.4841, 4.4841), abs=1e-4
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("by_draw", "by_learner", "by_token"),
    [(0.05, 0, 0), (0, 0.1, 0), (0, 0, 0.3), (0.02, 0.05, 0.2)],
)
def test_intervals_cover_the_truth_whatever_varies(by_draw, by_learner, by_token):
    rng, n_covered = np.random.default_rng(0), 0
    learners = pd.DataFrame({"codebook_seed": np.repeat(range(5), 4), "seed": range(20)})
    tokens = pd.DataFrame({"speaker": "A", "keyword": np.repeat(list("abcdef"), 10)})
    for _ in range(500):
        runs = rng.normal(0, by_draw, 5).repeat(4) + rng.normal(0, by_learner, 20)
        scores = runs[:, None, None] + rng.normal(0, by_token, 60) + np.repeat(range(6), 10) - 2.5
        responses = Responses(learners, np.array([9]), tokens, 6, 1 / 6, *[scores] * 4)
        evidence = Evidence({"mixed": responses}, None)
        low, high = evidence.sampling.interval(evidence.scores("mixed", "fuzzy", 9)[:, 0], 0.95)
        n_covered += low < 0 < high
    assert 0.92 <= n_covered / 500 <= 0.98
