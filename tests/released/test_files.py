"""The second promise: the files that `make.py` stored with each release open, and answer alike."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import acornslib
from acornslib.notebook import read_stored, stored

from ..notebooks import run_cells
from . import make

pytestmark = pytest.mark.filterwarnings("ignore::acornslib.Notice")


def releases_with(file):
    """Run a test in a copy of each release's folder that holds a file."""
    folders = sorted(each for each in Path(__file__).parent.iterdir() if (each / file).exists())
    assert folders, file
    return pytest.mark.parametrize("release", folders, indirect=True, ids=lambda each: each.name)


@pytest.fixture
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


@releases_with("activations.csv")
@pytest.mark.parametrize("file", ["activations.csv", "activations.parquet"])
def test_activations_open_whole(release, file):
    table = acornslib.read_activations(file)
    assert table.attrs["settings"]["rank"] == 8
    scores = acornslib.score(table, by=["n_trained", "speaker"], theta_abs=0.6)
    assert_as_released(scores, "scores")
    assert_as_released(acornslib.responses(table), "responses")


@releases_with("joint.parquet")
def test_activations_of_several_keywords_open_whole(release):
    table = acornslib.read_activations("joint.parquet")
    assert "bal|koe" in set(table.keyword)
    assert_as_released(acornslib.score(table, by="n_trained"), "joint_scores")


@releases_with("manifest.csv")
def test_a_manifest_gives_the_same_utterances_and_split(release):
    assert_as_released(acornslib.load_corpus("manifest.csv").utterances, "utterances")


@releases_with("activations.csv")
def test_a_run_writes_the_released_columns(release, acorns):
    assert acorns("run", "manifest.csv", "-o", "new.csv", *make.SMALL)[0] == 0
    new, released = pd.read_csv("new.csv"), pd.read_csv("activations.csv")
    assert [name for name in new if name in released] == list(released)
    labels = [name for name in released if not name.startswith("act_")]
    pd.testing.assert_frame_equal(new[labels], released[labels])


@releases_with("order.csv")
def test_a_saved_order_is_followed(release, acorns):
    order = ["--set", "utterance_order=order.csv", "--seed", 1, "--save-order", "again.csv"]
    assert acorns("run", "manifest.csv", "-o", "new.csv", *make.SMALL, *order)[0] == 0
    assert pd.read_csv("again.csv").utterance.equals(pd.read_csv("order.csv").utterance)


@releases_with("model.zip")
def test_a_saved_model_answers_and_goes_on_learning(release):
    for name, table in make.recognitions("model").items():
        assert_as_released(table, name, atol=1e-3)


@releases_with("joint.zip")
def test_so_does_one_with_the_joint_update_and_several_keywords_in_its_memory(release):
    for name, table in make.recognitions("joint").items():
        assert_as_released(table, name, atol=1e-3)


@releases_with("sweep")
def test_a_half_done_sweep_resumes(release):
    done = {file: file.stat().st_mtime_ns for file in Path("sweep/runs").iterdir()}
    runs = acornslib.sweep("sweep.yml", "sweep", n_jobs=1)
    assert (len(done), runs.error.tolist()) == (2, [""] * 4)
    assert done == {file: file.stat().st_mtime_ns for file in done}
    assert_as_released(pd.read_parquet("sweep/thresholds.parquet"), "sweep", atol=0.006)


@releases_with("trials.csv")
def test_a_users_analyses_give_what_they_gave(release, acorns):
    for name, table in make.analyses().items():
        assert_as_released(table, name, atol=1e-3 if name in ("moments", "cohort") else 1e-9)
    lines = Path("trials.csv").read_text("utf-8").splitlines()
    for line, released in zip(acorns(*make.GAZE)[1].splitlines(), lines, strict=True):
        assert f"{line},".startswith(f"{released},")  # new columns come last


@releases_with("results")
def test_a_stored_result_is_served_once_it_is_checked(release, monkeypatch):
    """A stored table is rounded, which tells it from one that was computed afresh."""
    monkeypatch.setattr(stored, "shipped", lambda _data, *parts: Path(*parts))
    stored.mark_checked("mine")
    released = {"speaker": ["01"] * 3, "share": [0, 0.33333, 0.66667]}
    assert read_stored("mine", "thirds").to_dict("list") == released
    assert run_cells(*make.CHAPTER)["table"].to_dict("list") == released
