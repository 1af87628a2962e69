"""A resumed sweep adds runs only if today's code gives the finished ones again."""

import json
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from acornslib import InputError, Notice, sweep
from acornslib.experiments import sweeps
from acornslib.experiments.summary import Summary
from acornslib.experiments.sweeps import workers
from acornslib.experiments.sweeps.folder import runs_table
from acornslib.experiments.sweeps.repeats import difference, to_repeat
from acornslib.experiments.sweeps.spec import read_spec

from ...conftest import python
from .conftest import OWN, TINY, assert_same, finished, write_learner

BOTH = TINY | {"condition": ["blocked", "mixed"]}


def interrupt(folder):
    """Leave a folder as a sweep that was killed before its last run leaves it."""
    for file in [*Path(folder).glob("*.parquet"), max(finished(folder))]:
        file.unlink()


def upgrade(monkeypatch, change=lambda table: table):
    """Stand in for other code, which changes the activations of each run."""
    run = workers.run_experiment
    monkeypatch.setattr(sweeps, "_installed_code", lambda: "upgraded")
    monkeypatch.setattr(workers, "run_experiment", lambda *a, **named: change(run(*a, **named)))


def favour_a_word_when_mixed(table):
    return table.assign(act_car=table.act_car * (1.1 if table.condition[0] == "mixed" else 1))


@pytest.mark.slow
def test_a_change_to_one_condition_is_refused_and_a_harmless_one_is_not(monkeypatch):
    for folder in ("out", "whole"):
        sweep(BOTH, folder, n_jobs=1)
    interrupt("out")
    before, record = finished("out"), Path("out/sweep.json").read_text()
    with monkeypatch.context() as patch:
        upgrade(patch, favour_a_word_when_mixed)
        with pytest.raises(InputError, match=r"When run 2 is repeated, .* differs by"):
            sweep(BOTH, "out", n_jobs=1)
        with pytest.warns(Notice, match="finished with other code"):
            sweep(BOTH, "whole", n_jobs=1)
    assert (finished("out"), Path("out/sweep.json").read_text()) == (before, record)
    upgrade(monkeypatch)
    sweep(BOTH, "out", n_jobs=1)
    assert before.items() <= finished("out").items()
    assert_same("out", "whole")
    assert json.loads(Path("out/sweep.json").read_text())["code"] == "upgraded"


@pytest.mark.slow
def test_a_change_that_no_digest_sees_is_refused(monkeypatch):
    sweep(TINY, "out", n_jobs=1)
    summarise = workers.summarise
    monkeypatch.setattr(workers, "summarise", lambda t, x: summarise(t.assign(act_car=0.0), x))
    with pytest.raises(InputError, match="today's code does not give"):
        sweep(TINY, "out", n_jobs=1, activations=True)  # which would replace each run in turn


@pytest.mark.slow
def test_a_change_to_the_activations_alone_is_refused(monkeypatch):
    sweep(TINY, "out", n_jobs=1, activations=True)
    interrupt("out")
    upgrade(monkeypatch, lambda table: table.assign(**2 * table.filter(like="act_")))
    with pytest.raises(InputError, match="in its table of activations differs"):
        sweep(TINY, "out", n_jobs=1, activations=True)


@pytest.mark.slow
def test_a_users_learner_may_gain_a_comment_but_not_other_results():
    def resume():
        command = "acorns", "sweep", "spec.yml", "-o", "out", "--jobs", "1"
        return subprocess.run(command, capture_output=True, text=True)

    Path("spec.yml").write_text(json.dumps(OWN))
    write_learner(".", amount=0.1)
    assert resume().returncode == 0
    interrupt("out")
    write_learner(".", amount=0.25)
    assert "fuzzy in its table of keywords differs" in resume().stderr
    assert len(finished("out")) == 2
    write_learner(".", amount=0.1)
    Path("mine.py").write_text(Path("mine.py").read_text() + "# A comment.\n")
    assert resume().returncode == 0


@pytest.mark.slow
def test_no_process_brings_an_old_learner_from_an_earlier_sweep():
    write_learner(".", amount=0.1)
    python(
        f"import acornslib; acornslib.sweep({OWN}, 'first', n_jobs=2); import pathlib;"
        "pathlib.Path('smoothing.py').write_text('AMOUNT = 1e6');"
        f"acornslib.sweep({OWN}, 'second', n_jobs=2)"
    )
    fuzzy = pd.read_parquet("second/keywords.parquet").fuzzy
    assert fuzzy.tolist() == pytest.approx([1 / 9] * len(fuzzy), abs=1e-4)


def test_the_repeats_cover_each_kind_of_run_and_are_few():
    spec = {
        "condition": ["blocked", "mixed"],
        "learner": ["calibrated", "joint"],
        "n_seeds": 5,
        "grid": {"rank": [20, 40, 80]},
        "sample": {"forgetting": {"uniform": [0.9, 0.99], "exactly": 1, "share": 0.1}},
        "n_samples": 50,
    }
    runs = runs_table(read_spec(spec).runs({"synthetic": "AB"}), {})
    assert runs.learner[sorted(to_repeat(runs, False))].tolist() == ["calibrated", "joint"]
    chosen = runs.loc[sorted(to_repeat(runs, True))]
    assert len(chosen) <= 4 * (8 + 3 + 8) < len(runs) / 30
    kinds = chosen.groupby(["learner", "condition"])
    assert kinds["rank"].nunique().tolist() == [3] * 4
    assert set(kinds.forgetting.min()) == {runs.forgetting.min()}
    assert set(kinds.forgetting.max()) == {1}


def test_rounding_is_no_difference_and_anything_else_is():
    tokens = pd.DataFrame({"speaker": "A", "crisp": [1.0] * 2000, "fuzzy": 0.5})

    def found(other):
        return difference(*(workers.Outcome(None, Summary(*[t] * 4)) for t in (tokens, other)))

    def with_tipped(n):
        return tokens.assign(crisp=(tokens.index >= n).astype(float))

    assert found(with_tipped(1).assign(fuzzy=0.500002)) == ""
    assert "crisp in its table of keywords differs by 0.005" in found(with_tipped(10))
    assert "fuzzy" in found(tokens.assign(fuzzy=0.501))
    assert "fuzzy" in found(tokens.assign(fuzzy=tokens.fuzzy.shift()))
    assert "speaker" in found(tokens.assign(speaker="B"))
    assert "other rows or columns" in found(tokens[1:])
