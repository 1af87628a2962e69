import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import pytest

from acornslib import sweep
from acornslib.experiments.summary import Summary

SPEC = {
    "condition": ["blocked", "mixed"],
    "n_seeds": 6,
    "set": {"n_train": 360, "checkpoints": [90, 360]},
    "grid": {"test_iterations": [2, 30]},
}
TINY = {"set": SPEC["set"], "n_seeds": 2}
OWN = {"set": {"n_train": 36, "checkpoints": [36]}, "n_seeds": 3, "learner": "mine:Mine"}
# A user's learner, whose smoothing comes from a second module.
MINE = """
from sklearn.naive_bayes import MultinomialNB

import smoothing

class Mine(MultinomialNB):
    def predict_proba(self, X):
        return super().predict_proba(X) + smoothing.AMOUNT
"""
posix = pytest.mark.skipif(os.name != "posix", reason="kills a process group")


def write_learner(folder, amount):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "mine.py").write_text(MINE)
    Path(folder, "smoothing.py").write_text(f"AMOUNT = {amount}\n")


def tables(folder):
    return {
        name: pd.read_parquet(Path(folder, f"{name}.parquet"))
        for name in (*Summary._fields, "runs")
    }


def assert_same(folder, other):
    for ours, theirs in zip(tables(folder).values(), tables(other).values(), strict=True):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


def finished(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).glob("runs/*.zip")}


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def process(*command, stderr=subprocess.DEVNULL, **options):
    started = subprocess.Popen(command, start_new_session=True, stderr=stderr, **options)
    try:
        yield started
    finally:
        with suppress(ProcessLookupError):
            os.killpg(started.pid, signal.SIGKILL)
        started.wait()


@pytest.fixture(scope="package")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    sweep(SPEC, folder)
    return folder
