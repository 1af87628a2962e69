"""What the commands may write, delete and say."""

import os
import time
from pathlib import Path

import pandas as pd
import pytest

from acornslib import errors
from acornslib.files.cache import cache_entries

from ..conftest import load

SMALL = ["--set", "codebook_sizes=8,8,8", "--set", "rank=4"]
RUN = ["run", "recordings.csv", *SMALL]


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        [*RUN, "-o", "r.csv", "--save-model", "recordings.csv"],
        [*RUN, "-o", "r.csv", "--save-model", "wav/../wav/bal_01_0.wav"],
        [*RUN, "-o", "r.csv", "--save-model", "r.csv.json"],
        [
            *RUN,
            "-o",
            "r.csv",
            "--save-model",
            "order.csv.json",
            "--set",
            "utterance_order=order.csv",
        ],
        [*RUN, "-o", "r.csv", "--save-order", "r.csv"],
        [*RUN, "-o", "r.csv", "--save-order", "hard.csv"],
        [*RUN, "-o", "order.csv", "--set", "utterance_order=order.csv"],
        ["scorecard", "recordings.csv", "-o", "order.csv", "--set", "utterance_order=order.csv"],
        ["score", "order.csv", "first.csv", "-o", "first.csv"],
        ["responses", "first.csv", "-o", "./first.csv"],
        ["recognise", "model.zip", "first.csv", "-o", "first.csv"],
        ["gaze", "first.csv", "--onset-ms", 0, "--window-ms", 0, 1, "-o", "first.csv"],
        ["book", "--corpus", "_build/html/m.csv"],
    ],
)
def test_no_command_writes_over_an_input(acorns, recordings, command):
    load(recordings)
    os.link("recordings.csv", "hard.csv")
    Path("_build/html").mkdir(parents=True)
    recordings.assign(path="../../" + recordings.path).to_csv("_build/html/m.csv", index=False)
    assert acorns(*RUN, "-o", "first.csv", "--save-order", "order.csv")[0] == 0
    before = contents()
    status, _, message = acorns(*command)
    assert (status, "would replace" in message) == (2, True)
    assert contents() == before


def test_the_cache_is_shown_and_cleared_of_our_files_alone(acorns, recordings, monkeypatch):
    monkeypatch.setenv("ACORNS_CACHE", ".")
    load(recordings)
    assert acorns(*RUN, "-o", "labels/mine.csv")[0] == 0
    entries = cache_entries()
    kept = {path: data for path, data in contents().items() if path not in entries}
    assert "Computed results: 2 files" in acorns("cache")[1]
    assert "Cleared: 2 files" in acorns("cache", "--clear")[1]
    assert contents() == kept
    assert Path("labels/mine.csv") in kept


@pytest.mark.slow
def test_a_log_gets_one_line_for_a_stage(capsys):
    for _ in errors.progress(range(13), "Waiting a while"):
        time.sleep(0.1)
    assert capsys.readouterr().err == "Waiting a while...\n"


def test_a_name_that_papermill_made_a_number_gets_the_remedy(acorns, recordings):
    load(recordings)
    message = acorns(*RUN, "-o", "r.csv", "--set", "test_only_speakers=1")[2]
    assert "with -r" in message
    assert '"[01]"' in message


@pytest.mark.slow
def test_a_sweeps_folder_is_scored_by_what_it_varied(acorns, recordings):
    load(recordings)
    spec = "corpus: recordings.csv\nset: {codebook_sizes: [8, 8, 8], checkpoints: [12]}\n"
    Path("spec.yml").write_text(spec + "grid: {rank: [4, 6]}\nn_seeds: 2\n")
    sweep = ["sweep", "spec.yml", "-o", "out", "--jobs", 1]
    acorns(*sweep)
    assert "with --activations" in acorns("score", "out")[2]
    acorns(*sweep, "--activations")
    last = pd.read_parquet("out/activations/000003.parquet")
    assert last[["run", "rank", "seed"]].drop_duplicates().to_numpy().tolist() == [[3, 6, 1]]
    last.iloc[:, 4:].to_parquet("out/activations/000003.parquet")  # as the first release did

    assert acorns("score", "out", "--by", "rank", "-o", "scores.csv") == (0, "", "")
    expected = pd.read_parquet("out/keywords.parquet").groupby("rank").fuzzy.mean()
    assert pd.read_csv("scores.csv").fuzzy.tolist() == pytest.approx(expected.tolist())
    assert "pool 2 values of setting" in acorns("score", "out")[2]
    assert "would replace" in acorns("responses", "out", "-o", "out/runs.parquet")[2]


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf"])
def test_an_empty_file_gets_one_message(acorns, caplog, content):
    Path("empty.csv").write_bytes(content)
    assert acorns("score", "empty.csv") == (2, "", "acorns: error: empty.csv is empty.\n")
    assert not caplog.records
