"""Holds this version to every release that `make.py` has frozen in a folder here."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import nbformat
import pandas as pd
import pytest

import acornslib
from acornslib.cli import make_parser
from acornslib.notebook import read_stored

from ..notebooks import start_chapter
from . import make

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/names.json"))
WITH_GAZE = [folder for folder in RELEASES if (folder / "trials.csv").exists()]
WITH_RESULTS = [folder for folder in RELEASES if (folder / "results.json").exists()]
# Defaults that gave wrong results: each counted a child's visits as different children.
CORRECTED = {"compare over", "time_course over", "onset_contingent over"}
CORRECTED |= {"acorns compare --unit", "your-infants unit"}
COPIES = sorted(Path(__file__).parent.glob("*/copies/*.ipynb"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, isolated):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)


def frozen(name):
    return json.loads(Path(f"{name}.json").read_text("utf-8"))


def assert_as_released(table, answer, atol=1e-9):
    """Every released column must hold what it held. There may be new ones."""
    expected = pd.read_parquet(f"answers/{answer}.parquet")
    if "low" in expected:  # corrected: units that do not vary give no interval
        expected.loc[expected.low == expected.high, ["low", "high"]] = float("nan")
    if answer == "compared":  # the changelog gives the rule's new name
        expected["rule"] = expected.rule.replace("correct", "threshold")
    pd.testing.assert_frame_equal(table[list(expected)], expected, atol=atol, rtol=atol)


def test_names_keep_their_arguments_and_defaults(release):
    today = make.public_names()
    for name, released in frozen("names").items():
        released = [[*x[:2], "None"] if f"{name} {x[0]}" in CORRECTED else x for x in released]
        positional = [each for each in released if each[1] == "POSITIONAL_OR_KEYWORD"]
        assert today[name][: len(positional)] == positional, name
        now_optional = [[*each[:2], None] for each in today[name]]
        assert [each for each in released if each not in today[name] + now_optional] == [], name
        added = [each for each in today[name] if each not in released]
        assert all(default or kind.startswith("VAR") for _, kind, default in added), name


def test_flags_keep_their_defaults_and_choices(release):
    today, released = make.flags(make_parser()), frozen("flags")
    for flag, (required, default, choices) in released.items():
        assert today[flag][0] <= required, flag
        assert today[flag][1] in ["None" if flag in CORRECTED else default, f"{default}.0"], flag
        assert set(choices) <= set(today[flag][2] or choices), flag
    commands = {flag.rpartition(" ")[0] for flag in released}
    added = [flag for flag in today.keys() - released if flag.rpartition(" ")[0] in commands]
    assert [flag for flag in added if today[flag][0]] == []


def test_options_keep_their_defaults(release):
    options = acornslib.FrontEnd(), acornslib.Settings(), acornslib.Design()
    today = json.loads(json.dumps({k: v for each in options for k, v in asdict(each).items()}))
    assert frozen("options").items() <= today.items()


def test_chapters_keep_their_parameters_and_defaults(release):
    """An option of a run need not be declared. It must be taken, and its default change nothing."""
    for name, released in frozen("chapters").items():
        declared = make.declared_parameters(make.BOOK / f"{name}.ipynb")
        declared = json.loads(json.dumps(declared))
        kept = [key for key in released.keys() & declared if f"{name} {key}" not in CORRECTED]
        assert all(declared[key] == released[key] for key in kept), name
        assert start_chapter(name, **released)["chapter"].options == {}, name


@pytest.mark.filterwarnings("ignore::acornslib.Notice")
@pytest.mark.parametrize("release", WITH_RESULTS, indirect=True, ids=lambda folder: folder.name)
def test_stored_tables_open_with_their_columns(release):
    for name, columns in frozen("results").items():
        assert set(columns) <= set(read_stored(*name.split("/"))), name


def test_a_table_that_is_no_longer_made_says_so():
    with pytest.warns(acornslib.Notice, match="power no longer makes the table spreads"):
        read_stored("power", "spreads")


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


@pytest.mark.slow
@pytest.mark.parametrize("copy", COPIES, ids=lambda copy: f"{copy.parents[1].name}-{copy.stem}")
def test_a_readers_copy_of_a_chapter_gives_the_same_answer(copy):
    shutil.copy(copy.parents[1] / "ichart.txt", ".")
    run = nbformat.read(copy, 4).metadata.run
    assert make.answer_of(copy, dict(run.parameters)) == run.answer
