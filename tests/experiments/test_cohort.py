import ast
import time

import pandas as pd
import pytest

from acornslib import Design, InputError, Settings, Speech, run_cohort, run_experiment, scorecard
from acornslib.experiments import cohort
from acornslib.files.cache import source_digest

from ..conftest import toy_speech

SMALL = Settings(rank=9)


def test_a_cohort_is_its_runs_one_after_another(toy):
    runs = [
        run_experiment(toy, condition=condition, seed=seed, settings=SMALL)
        for condition in ("blocked", "mixed")
        for seed in (3, 1)
    ]
    for _ in ("computed", "from the cache"):
        table = run_cohort(toy, seeds=[3, 1], settings=SMALL)
        pd.testing.assert_frame_equal(table, pd.concat(runs, ignore_index=True))


def test_the_cache_serves_a_run_again_and_never_another(toy, monkeypatch):
    arguments = {"conditions": ["blocked"], "seeds": [0], "settings": SMALL}
    run_cohort(toy, **arguments)
    monkeypatch.setattr(cohort.Experiment, "responses", lambda *_: 1 / 0)
    renamed = Speech(toy.utterances.assign(note="new"), toy.counts)
    assert set(run_cohort(renamed, **arguments).note) == {"new"}
    others = [{"seeds": [77]}, {"settings": Settings(rank=11)}, {"conditions": Design(n_train=54)}]
    for change in others:
        with pytest.raises(ZeroDivisionError):
            run_cohort(toy, **arguments | change)
    with pytest.raises(ZeroDivisionError):
        run_cohort(Speech(toy.utterances, toy.counts * 2), **arguments)


def test_no_two_threads_parse_source_at_once(toy, monkeypatch):
    """In Python 3.11 that can end in a SystemError, when the collector interrupts one of them."""
    arguments = {"seeds": range(3), "settings": SMALL}
    run_cohort(toy, **arguments)
    parse, parsing, n_at_once = ast.parse, [], []

    def slow_parse(*given, **options):
        parsing.append(None)
        time.sleep(0.005)
        n_at_once.append(len(parsing))
        parsing.pop()
        return parse(*given, **options)

    source_digest.cache_clear()
    with monkeypatch.context() as patch:
        patch.setattr(ast, "parse", slow_parse)
        run_cohort(toy, **arguments)
    assert set(n_at_once) == {1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"conditions": [Design(), Design(n_train=9)]}, "both be called 'blocked'"),
        ({"conditions": []}, "conditions is empty"),
        ({"conditions": ["blokced"]}, "'blocked' or 'mixed'"),
        ({"seeds": 20}, r"range\(20\)"),
        ({"seeds": [1, 1]}, "a seed twice"),
        ({"seeds": range(10**5)}, "over the limit"),
    ],
)
def test_a_bad_cohort_is_refused_before_any_run(toy, arguments, message):
    with pytest.raises(InputError, match=message):
        run_cohort(toy, **arguments)


def test_the_scorecard_judges_designs_by_their_kind_and_not_their_names():
    speech, arguments = toy_speech(n_train=24), {"seeds": range(3), "settings": SMALL}
    usual = scorecard(run_cohort(speech, **arguments))
    swapped = run_cohort(speech, conditions={"blocked": "mixed", "mixed": "blocked"}, **arguments)
    assert usual.ours.notna().sum() > 30
    pd.testing.assert_frame_equal(scorecard(swapped), usual)
    with pytest.raises(InputError, match="already done"):
        scorecard(swapped, rank=20)
