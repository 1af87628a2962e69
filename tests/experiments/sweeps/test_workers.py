"""A worker runs the learner that the user gave, or refuses to run."""

from pathlib import Path

import pandas as pd
import pytest

from ...conftest import python
from .conftest import assert_same

pytestmark = pytest.mark.slow
SPEC = {"set": {"n_train": 36, "checkpoints": [36]}, "n_seeds": 2}
CLASSES = """
import acornslib
from sklearn.naive_bayes import MultinomialNB

class Power(acornslib.model.NMF):
    p = 1.5

    def infer(self, W, v):
        return super().infer(W, v) ** self.p

class Bayes(MultinomialNB):
    p = 1.5

    def predict_proba(self, X):
        return super().predict_proba(X) + self.p
"""
IMPORTED = "from mine import *"


def sweeps(set_up, learner, **n_jobs):
    """Run a program that does a sweep into each named folder."""
    Path("mine.py").write_text(CLASSES)
    calls = [
        f"acornslib.sweep({SPEC}, {x!r}, learner={learner}, n_jobs={n_jobs[x]})" for x in n_jobs
    ]
    python("\n".join([set_up, *calls]))


@pytest.mark.parametrize(
    ("set_up", "learner", "constant"),
    [
        ("Power.p = 3.0", "Power()", "Power.p"),
        ("Power.p = 3.0\nclass Child(Power): ...", "Child", "Power.p"),
        ("Bayes.p = 3.0", "Bayes()", "Bayes.p"),
    ],
)
def test_a_constant_that_a_worker_would_not_import_is_refused(set_up, learner, constant):
    sweeps(f"{IMPORTED}\n{set_up}", learner, one=1, two=2)
    assert pd.read_parquet("one/runs.parquet").error.tolist() == ["", ""]
    errors = pd.read_parquet("two/runs.parquet").error
    assert [f"another value of {constant}." in error for error in errors] == [True, True]
    assert not Path("two/keywords.parquet").exists()


@pytest.mark.parametrize(
    ("set_up", "learner"),
    [
        (f"{CLASSES}\nPower.p = 3.0", "Power()"),
        (f"{IMPORTED}\npower = Power()\npower.p = 3.0", "power"),
        (IMPORTED, "Bayes()"),
    ],
    ids=["a class of the program", "a value on the object", "an unchanged class"],
)
def test_what_reaches_a_worker_whole_gives_the_results_of_one_process(set_up, learner):
    sweeps(set_up, learner, one=1, two=2)
    assert pd.read_parquet("two/runs.parquet").error.tolist() == ["", ""]
    assert_same("one", "two")
