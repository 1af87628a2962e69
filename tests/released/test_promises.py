"""Holds this version to every release that `make.py` has frozen in a folder here."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import acornslib

from . import make

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/model.zip"))
WITH_GAZE = [folder for folder in RELEASES if (folder / "trials.csv").exists()]


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, isolated):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)


def assert_as_released(table, answer, atol=1e-9):
    """Every released column must hold what it held. There may be new ones."""
    expected = pd.read_parquet(f"answers/{answer}.parquet")
    if "low" in expected:  # corrected: units that do not vary give no interval
        expected.loc[expected.low == expected.high, ["low", "high"]] = float("nan")
    if answer == "compared":  # the changelog gives the rule's new name
        expected["rule"] = expected.rule.replace("correct", "threshold")
    pd.testing.assert_frame_equal(table[list(expected)], expected, atol=atol, rtol=atol)


@pytest.mark.parametrize("file", ["activations.csv", "activations.parquet"])
def test_activations_open_whole(release, file):
    table = acornslib.read_activations(file)
    assert table.attrs["settings"]["rank"] == 8
    scores = acornslib.score(table, by=["n_trained", "speaker"], theta_abs=0.6)
    assert_as_released(scores, "scores")
    assert_as_released(acornslib.responses(table), "responses")


def test_a_manifest_gives_the_same_utterances_and_split(release):
    assert_as_released(acornslib.load_corpus("manifest.csv").utterances, "utterances")


def test_a_run_writes_the_released_columns(release, acorns):
    small = [word for option in make.SMALL for word in ("--set", option)]
    assert acorns("run", "manifest.csv", "-o", "new.csv", *small)[0] == 0
    new, released = pd.read_csv("new.csv"), pd.read_csv("activations.csv")
    assert [name for name in new if name in released] == list(released)
    labels = [name for name in released if not name.startswith("act_")]
    pd.testing.assert_frame_equal(new[labels], released[labels])


def test_a_saved_model_answers_and_goes_on_learning(release):
    model = acornslib.Model.load("model.zip")
    assert_as_released(model.recognise("anna.flac", end_s=0.3), "recognised", atol=1e-3)
    model.learn(acornslib.encode(acornslib.load_corpus("manifest.csv"), codebooks=model.codebooks))
    assert_as_released(model.recognise("anna.flac", end_s=0.3), "recognised_later", atol=1e-3)


def test_a_half_done_sweep_resumes(release):
    done = {file: file.stat().st_mtime_ns for file in Path("sweep/runs").iterdir()}
    runs = acornslib.sweep("sweep.yml", "sweep", n_jobs=1)
    assert (len(done), runs.error.tolist()) == (2, [""] * 4)
    assert done == {file: file.stat().st_mtime_ns for file in done}
    assert_as_released(pd.read_parquet("sweep/thresholds.parquet"), "sweep", atol=0.006)


@pytest.mark.parametrize("release", WITH_GAZE, indirect=True, ids=lambda folder: folder.name)
def test_a_users_analyses_give_what_they_gave(release, acorns):
    for name, table in make.analyses().items():
        assert_as_released(table, name, atol=1e-3 if name in ("moments", "cohort") else 1e-9)
    lines = Path("trials.csv").read_text("utf-8").splitlines()
    for line, released in zip(acorns(*make.GAZE)[1].splitlines(), lines, strict=True):
        assert line.startswith(f"{released},")  # new columns come last
