import re

import pandas as pd
import pytest

from acornslib import InputError, notebook
from acornslib.experiments.claims.checks import VERDICTS
from acornslib.notebook import stored, verdicts

CHECKS = pd.read_parquet(stored.table_file("scorecard/checks"))


def test_a_table_shows_scores_in_per_cent_and_other_numbers_as_they_are():
    frame = pd.DataFrame({"a|b": ["*x*"], "crisp": [0.5], "age": [0.5], "n": [2], "fuzzy": [None]})
    assert notebook.table(frame).data.splitlines()[::2] == [
        r"| a\|b | crisp | age | n | fuzzy |",
        r"| \*x\* | 50.0% | 0.5 | 2 |  |",
    ]


def test_a_long_table_says_where_it_stops():
    assert notebook.table(pd.DataFrame({"x": range(501)})).data.endswith("first 500 of 501 rows.")


@pytest.mark.parametrize(
    ("row", "value", "unit", "text"),
    [
        ([0.98, 0.9, 1.06], "crisp", None, "98.0% (90.0 to 100.0)"),
        ([-0.0001, -0.02, 0.02], "difference", None, "0.0 points (−2.0 to 2.0)"),
        ([1.5, float("nan"), float("nan")], "logit", "", "1.50"),
    ],
)
def test_estimates(row, value, unit, text):
    assert (
        notebook.estimate(pd.DataFrame([row], columns=[value, "low", "high"]), value, unit) == text
    )


def test_every_verdict_has_a_symbol():
    assert list(verdicts.VERDICTS) == VERDICTS


def test_stored_verdicts_stand_beside_live_ones_only_if_asked_for(monkeypatch):
    monkeypatch.setattr(stored, "why_outdated", lambda _: "")
    checks = CHECKS.query("corpus == 'synthetic' and reading == 'calibrated'")
    assert "Converged: " in notebook.verdict_table(checks, [1], beside="synthetic").data
    assert "Converged" not in notebook.verdict_table(checks, [1], beside="mine.csv").data


def row_of(claim, **changes):
    checks = CHECKS.query("corpus == 'synthetic' and reading == 'calibrated' and claim == @claim")
    return notebook.verdict_table(checks.assign(**changes), [claim]).data.splitlines()[2]


def test_a_claim_has_one_verdict_in_words_with_the_papers_number_and_ours():
    row = row_of(12, verdict="pattern only", ours=0.5, low=0.4, high=0.65)
    claim, verdict, check = row.split(" | ")
    assert "We fitted the learner to this" in claim and "†" not in claim
    assert verdict == "**◐\u00a0direction only**"
    assert "Paper: 72%<br>Ours: **50.0% (40.0 to 65.0)**<br>We accept: 62 to 82%." in check


@pytest.mark.parametrize(
    ("outcomes", "shown"),
    [
        (["holds", "holds", "holds"], "Paper: 40%"),
        (["holds", "inconclusive", "fails"], "Paper: 70%"),
        (["holds", "holds", "inconclusive"], "Paper: 70%"),
        (["inconclusive", "fails", "fails"], "The gain in crisp"),
        (["fails", "fails", "holds"], "The gain in crisp"),
    ],
)
def test_the_check_beside_a_verdict_is_the_one_that_decided_it(outcomes, shown):
    """Claim 10 has a direction and then two levels. A direction that is not met outweighs both."""
    assert shown in row_of(10, outcome=outcomes)


def test_the_tally_has_the_books_words():
    text = notebook.tally(CHECKS).data
    assert "direction only" in text and "(default / converged" in text
    assert "| Claims |" in notebook.tally(CHECKS.query("reading == 'calibrated'")).data


def test_every_claim_and_check_has_its_words_and_keeps_its_name():
    worded = {(n, name) for n, claim in verdicts.WORDING.items() for name in claim["checks"]}
    assert worded == set(zip(CHECKS.claim, CHECKS.check, strict=True))
    checks = notebook.check_texts(CHECKS)
    assert checks.check.equals(CHECKS.check) and (checks.check_text != checks.check).all()
    with pytest.raises(InputError, match="33"):
        notebook.claim_text(33)


def test_the_words_give_the_number_that_a_level_is_checked_against():
    for row in notebook.check_texts(CHECKS).query("kind == 'level'").itertuples():
        assert re.findall(r"\d+", row.paper_text) == [f"{100 * row.published:.0f}"]


def test_a_fold_keeps_its_summary_as_text():
    assert "<summary>a &lt;b&gt;</summary>\n\n*c*\n\n" in notebook.folded("a <b>", "*c*").data


def test_the_papers_values_lie_in_her_design_and_only_in_one_like_theirs():
    plan = notebook.Landmarks("anna", "dirk", 100, 400, None, like_papers=True)
    values = plan.published("blocked").set_index(["speaker", "n_trained"]).crisp
    assert (values["anna", 400], values["dirk", 150]) == (0.72, 0.7)
    assert plan._replace(like_papers=False).published("blocked").empty
    with pytest.raises(InputError, match="figure"):
        plan.published("block")
