"""Each claim's test passes in a world drawn after the papers, and fails in one with no learning."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from acornslib.experiments.claims import judge_claims
from acornslib.experiments.claims.checks import (
    CLAIMS,
    NOT_TESTABLE,
    Alike,
    Bound,
    Level,
    Pattern,
    verdict,
)
from acornslib.experiments.claims.evidence import Evidence, chosen, log_odds, lowest
from acornslib.experiments.claims.responses import Responses
from acornslib.experiments.claims.sampling import Sampling
from acornslib.model.schedule import Blocks

CHECKPOINTS = [90, 180, 270, 540, 810, 1080, 1350, 1620, 1710, 1890, 2160]


def curve(x, **points):
    return np.interp(x, [int(name[2:]) for name in points], list(points.values()))


def paper_scores(condition, n, s):
    """Return crisp, fuzzy, and what is correct at absolute thresholds of 0.3 or 0.4, and of 0.5."""
    heard = n - 540 * s
    if condition == "mixed":
        return (
            curve(n, at90=0.7, at180=0.85, at540=0.93, at2160=0.95),
            curve(n, at180=0.3, at2160=0.6),
            0,
            0,
        )
    if heard <= 0:
        return (
            curve(n, at540=0.4, at810=0.65, at1080=0.6),
            curve(n, at540=0.2, at810=0.3),
            0.02,
            0.02,
        )
    if heard <= 540:
        sure = curve(heard, at90=0.5, at270=0.8, at540=1)
        return curve(heard, at90=0.96, at540=1), curve(heard, at90=0.3, at540=0.6), sure, 0.9 * sure
    return curve(heard, at540=1, at2160=0.72), 0.4, 0.18, 0.18


def paper_row(condition, n, s, theta_abs, theta_rel):
    crisp, fuzzy, middling, strict = paper_scores(condition, n, s)
    theta = max(theta_abs, theta_rel)
    correct = (crisp if theta <= 0.2 else middling if theta < 0.5 else strict) / (
        2 if theta_rel else 1
    )
    return crisp, fuzzy, correct, 1 - crisp if theta <= 0.1 else 0


def paper_token(condition, n, s, k):
    ease = (k + 3 * s + 4 * (condition == "mixed")) % 9 / 8
    if condition == "mixed":
        return 1, 0.3 + 0.3 * ease
    first = {540: 0.5 + 0.2 * ease, 810: 0.2 + 0.5 * ease}.get(n, 0.2 + 0.3 * ease)
    others = 0.1 + (0.1 if n == 540 else 0.3) * ease
    return 1 if n == 540 * (s + 1) else ease ** (1 + s), others if s else first


def flat_row(condition, n, s, theta_abs, theta_rel):
    level = 1 / 9 + 0.06 * (s - 1.5) * (condition == "mixed")
    return level, level, level, 1 - level


@dataclass(frozen=True, eq=False)
class Drawn(Responses):
    """Responses whose speakers' scores are drawn apart from those of their keywords."""

    row: object

    def scored(self, measure, theta_abs, theta_rel):
        speakers = sorted(set(self.tokens.speaker))
        cells = itertools.product(CHECKPOINTS, range(len(speakers)))
        rows = [self.row(n, s, theta_abs, theta_rel) for n, s in cells]
        table = pd.DataFrame(rows, columns=["crisp", "fuzzy", "correct", "incorrect"])
        scores = table.eval("undecided = 1 - correct - incorrect")[measure].to_numpy(float)
        by_token = scores.reshape(len(CHECKPOINTS), -1)[:, pd.factorize(self.tokens.speaker)[0]]
        return np.broadcast_to(by_token, self.crisp.shape)


def checks_in(row, token, n_speakers=4, n_keywords=9, token_noise=0.0):
    speakers = list("ABCD"[:n_speakers])
    cells = list(itertools.product(range(n_speakers), range(n_keywords), range(20)))
    tokens = pd.DataFrame(
        [(speakers[s], f"w{k}") for s, k, _ in cells], columns=["speaker", "keyword"]
    )
    learners = pd.DataFrame({"codebook_seed": 0, "seed": range(3)})
    luck = np.random.default_rng(0).normal(0, token_noise, len(cells))  # alike for every learner

    def responses(condition):
        scores = np.array([[token(condition, n, s, k) for s, k, _ in cells] for n in CHECKPOINTS])
        crisp, fuzzy = (np.stack([scores[..., rule] + luck] * 3) for rule in (0, 1))
        about = learners, np.array(CHECKPOINTS), tokens, n_keywords, 1 / n_keywords
        return Drawn(*about, crisp, fuzzy, None, None, lambda *cell: row(condition, *cell))

    blocks = Blocks(speakers, [540 * (s + 1) for s in range(n_speakers)])
    evidence = Evidence({name: responses(name) for name in ("blocked", "mixed")}, blocks)
    return judge_claims(evidence, {"settings": {"rank": 70}})


def world(*arguments, **more):
    return checks_in(*arguments, **more).groupby("claim").verdict.first()


@pytest.fixture(scope="module")
def worlds():
    return world(paper_row, paper_token), world(flat_row, lambda *_: (1 / 9, 1 / 9))


def test_there_are_32_claims_and_29_in_the_tally():
    assert sorted(CLAIMS) == list(range(1, 33))
    assert {n for n, claim in CLAIMS.items() if claim.status != "empirical"} == {6, 12, 19}


@pytest.mark.parametrize("number", [n for n in range(1, 33) if n != 19])
def test_a_claim_can_pass_and_can_fail(worlds, number):
    assert [verdicts[number] for verdicts in worlds] == ["replicated", "not replicated"]


def test_identical_keywords_with_lucky_tokens_replicate_nothing():
    verdicts = world(flat_row, lambda *_: (0.5, 0.5), token_noise=0.4)
    assert set(verdicts[[16, 17, 18, 31, 32]]) <= {"not replicated", "inconclusive"}


def test_claim_1_is_about_the_mean_and_claims_2_and_22_about_every_speaker():
    def one_slow_speaker(condition, n, s, theta_abs, theta_rel):
        return (0.7, 0.3, 0.5, 0.03) if s == 2 else (1, 0.3, 0.5, 0)

    checks = checks_in(one_slow_speaker, paper_token).set_index("claim").loc[[1, 2, 22]]
    assert checks.ours.tolist() == pytest.approx([0.925, 0.7, 0.03])
    assert checks.verdict.tolist() == ["replicated", "not replicated", "not replicated"]


def test_claim_13_does_not_count_the_first_speakers_fall():
    def no_decay(condition, n, s, *_):
        return (1 if n > 540 * s else 0.4), 0.3, 0, 0

    assert world(no_decay, paper_token)[[12, 13]].tolist() == ["not replicated", "replicated"]


def test_log_odds_are_of_the_pooled_proportion():
    assert log_odds(np.array([1, 1, 1, 0.6])).mean() == pytest.approx(np.log(9))
    assert np.isnan(log_odds(np.ones(3))).all()


def test_rounding_does_not_break_a_tie():
    assert chosen(np.argmax, np.array([0.3, 0.1 + 0.2]), np.array([1, 2])) == 1
    assert lowest(np.array([[0.1, 0.3], [0.2, 0.0]])).tolist() == [0.1, 0.2]


def test_what_a_smaller_corpus_cannot_test():
    verdicts = world(paper_row, paper_token, n_speakers=2, n_keywords=5)
    assert set(verdicts[[10, 11, 20, 21, 22, 23, 24, 25, 30, 31]]) == {NOT_TESTABLE}
    assert verdicts[9] == "replicated"


def around(mean, spread=0.001):
    """Three learners, and then resamplings that do not differ."""
    return np.array([mean - spread, mean, mean + spread, mean, mean])


HOLDS, FAILS, UNSURE = (Pattern("", v) for v in (around(0.03), around(0.015), around(0.03, 0.01)))
NEAR, FAR = (Level("", around(v), published=0.30, null=0.2) for v in (0.345, 0.355))


@pytest.mark.parametrize(
    ("checks", "expected"),
    [
        ([HOLDS, NEAR], "replicated"),
        ([HOLDS, FAR], "pattern only"),
        ([HOLDS, UNSURE, FAR], "inconclusive"),
        ([UNSURE, FAILS, NEAR], "not replicated"),
        ([FAR], "not replicated"),
        ([Level("", around(0.705), published=0.6, null=0.1)], "not replicated"),
        ([Level("", around(0.699), published=0.6, null=0.1)], "inconclusive"),
        ([HOLDS, Level("", around(0.699), published=0.6, null=0.1)], "pattern only"),
        ([Bound("", around(0.977), limit=0.98)], "not replicated"),
        ([Bound("", around(0.979), limit=0.98)], "inconclusive"),
        ([Bound("", around(0.981), limit=0.98)], "inconclusive"),
        ([Bound("", around(0.983), limit=0.98)], "replicated"),
        ([Alike("", around(-0.04))], "replicated"),
        ([Alike("", around(0.04, 0.01))], "inconclusive"),
    ],
)
def test_the_rules_of_judgement(checks, expected):
    assert verdict(checks, Sampling(np.zeros(3))) == expected
