"""Each claim's test passes in a world drawn after the papers, and fails in one with no learning."""

import itertools

import numpy as np
import pandas as pd
import pytest

from acornslib.claims import judge_claims
from acornslib.claims.checks import CLAIMS, NOT_TESTABLE, Alike, Bound, Level, Pattern, verdict
from acornslib.claims.evidence import chosen, lowest
from acornslib.experiment.summary import Summary

CHECKPOINTS = [90, 180, 270, 540, 810, 1080, 1350, 1620, 1710, 1890, 2160]
TENTHS = [0.1, 0.2, 0.3, 0.4, 0.5]
THRESHOLDS = [(0.0, 0.0), *((t, 0.0) for t in TENTHS), *((0.0, t) for t in TENTHS)]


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


def world(row, token, n_speakers=4, n_keywords=9, token_noise=0.0):
    rng, speakers = np.random.default_rng(0), list(enumerate("ABCD"[:n_speakers]))
    conditions, ends = ["blocked", "mixed"], [540 * (s + 1) for s, _ in speakers]
    thresholds = pd.DataFrame(
        [
            (c, n, name, *theta, *row(c, n, s, *theta))
            for c, n, (s, name), theta in itertools.product(
                conditions, CHECKPOINTS, speakers, THRESHOLDS
            )
        ],
        columns=[
            "condition",
            "n_trained",
            "speaker",
            "theta_abs",
            "theta_rel",
            "crisp",
            "fuzzy",
            "correct",
            "incorrect",
        ],
    ).eval("undecided = 1 - correct - incorrect")
    luck = rng.normal(0, token_noise, (4, 9, 20))  # some tokens are hard, for every learner
    tokens = pd.DataFrame(
        [
            (
                c,
                n,
                name,
                f"w{k}",
                f"{name}{k}-{take}",
                take % 2,
                *token(c, n, s, k) + luck[s, k, take],
            )
            for c, n, (s, name) in itertools.product(conditions, [810, *ends], speakers)
            for k, take in itertools.product(range(n_keywords), range(20))
        ],
        columns=[
            "condition",
            "n_trained",
            "speaker",
            "keyword",
            "utterance",
            "half",
            "crisp",
            "fuzzy",
        ],
    )
    keywords = pd.DataFrame({"condition": conditions, "chance": 1 / n_keywords})
    blocks = pd.DataFrame(
        [(c, name, ends[s]) for c in conditions for s, name in speakers],
        columns=["condition", "speaker", "end"],
    )
    seeds = [Summary(keywords, thresholds, tokens, blocks).labelled(seed=seed) for seed in range(3)]
    return judge_claims(Summary.concat(seeds)).groupby("claim").verdict.first()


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
    assert set(verdicts[[16, 17, 18, 31, 32]]) == {"not replicated"}


def test_rounding_does_not_break_a_tie():
    assert chosen(np.argmax, np.array([0.3, 0.1 + 0.2]), np.array([1, 2])) == 1
    assert lowest(np.array([[0.1, 0.3], [0.2, 0.0]])).tolist() == [0.1, 0.2]


def test_what_a_smaller_corpus_cannot_test():
    verdicts = world(paper_row, paper_token, n_speakers=2, n_keywords=5)
    assert set(verdicts[[10, 11, 20, 21, 22, 23, 24, 25, 30, 31]]) == {NOT_TESTABLE}
    assert verdicts[9] == "replicated"


def around(mean, spread=0.001):
    return np.array([mean - spread, mean, mean + spread])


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
        ([Bound("", around(0.979), limit=0.98)], "not replicated"),
        ([Alike("", around(-0.04))], "replicated"),
        ([Alike("", around(0.04, 0.01))], "inconclusive"),
        ([Pattern("", np.array([0.5]))], "inconclusive"),
    ],
)
def test_the_rules_of_judgement(checks, expected):
    assert verdict(checks) == expected
