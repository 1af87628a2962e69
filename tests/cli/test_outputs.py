"""An output replaces a file that we wrote and nobody has changed, or else needs --force."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import pandas as pd
import pytest
from PIL import Image
from pyarrow import parquet

from acornslib import InputError, Model, Notice, read_activations, write_table
from acornslib.cli import make_parser

from ..conftest import load, write_ichart
from .test_files import RUN, contents

TABLE = pd.DataFrame({"keyword": "a", "age": [1, 2], "act_a": [1.125, 3], "act_b": 2})
RELEASED = Path(__file__).parents[1] / "released" / "e28e06f"
GAZE = ["gaze", "--onset-ms", 0, "--window-ms", 300, 1800]
PLOT = ["plot", "a.csv", "--x", "age", "--y", "fuzzy", "-o"]


def assert_kept(acorns, *command):
    before = contents()
    status, _, message = acorns(*command)
    assert (status, "--force" in message) == (2, True)
    assert contents() == before


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        (["score", "a.csv", "-o"], "out.csv"),
        (["score", "a.csv", "-o"], "out.parquet"),
        (["responses", "a.csv", "-o"], "out.csv.gz"),
        ([*GAZE, "ichart.txt", "-o"], "out.csv"),
        (["compare", "children.csv", "--measure", "rt", "--chance", 0, "-o"], "out.csv"),
        (["import", "filenames", "wav", "--pattern", "{keyword}_{speaker}_{n}", "-o"], "out.csv"),
        slow([*RUN, "-o"], "out.csv"),
        slow([*RUN, "-o", "r.csv", "--save-order"], "out.csv"),
        slow([*RUN, "-o", "r.csv", "--save-model"], "out.zip"),
        slow(PLOT, "out.svg"),
        slow(PLOT, "out.png"),
        slow(PLOT, "out.pdf"),
        slow(["report", "scoring", "-o"], "out.html"),
        slow(["report", "scoring", "-o"], "out.ipynb"),
    ],
)
def test_a_command_replaces_its_own_output_and_no_other(acorns, recordings, command, output):
    load(recordings)
    write_ichart()
    write_table(TABLE, "a.csv")
    Path("children.csv").write_text("child,rt\n1,850\n2,910\n3,700\n")
    Path(output).write_text("a year's work")
    assert_kept(acorns, *command, output)
    assert acorns(*command, output, "--force")[0] == 0
    assert acorns(*command, output)[0] == 0
    if output.endswith(".ipynb"):
        nbformat.validate(nbformat.read(output, 4))
    if output.endswith(".png"):
        Image.open(output).verify()
    if output.endswith(".svg"):
        ElementTree.parse(output)
    if not output.endswith((".zip", ".parquet")):  # the others are edited by hand
        Path(output).write_bytes(Path(output).read_bytes() + b"my note")
        assert_kept(acorns, *command, output)


def test_every_command_with_an_output_file_can_be_forced():
    def parsers(parser):
        for action in parser._actions:
            for each in action.choices.values() if isinstance(action.choices, dict) else ():
                yield from [each, *parsers(each)]

    flags = {each.prog: each._option_string_actions for each in parsers(make_parser())}
    assert {x for x in flags if "-o" in flags[x] and "--force" not in flags[x]} <= {"acorns sweep"}


def test_a_forgotten_output_name_destroys_no_raw_file(acorns):
    write_ichart()
    for name in ("raw1.csv", "raw2.csv"):
        shutil.copy("ichart.txt", name)
    assert_kept(acorns, *GAZE, "-o", "raw1.csv", "raw2.csv")
    assert_kept(acorns, *GAZE, "raw2.csv", "-o", "new/../raw1.csv")
    assert "is an input" in acorns(*GAZE, "raw1.csv", "-o", "raw1.csv", "--force")[2]


@pytest.mark.slow
def test_an_edited_chart_stops_all_of_a_notebooks_charts(acorns):
    command = ["charts", Path(__file__).parents[2] / "book" / "crisp-and-fuzzy.ipynb", "-o", "out"]
    first, *_, last = map(Path, acorns(*command)[1].split())
    assert acorns(*command)[0] == 0
    first.unlink()
    last.write_text(last.read_text("utf-8").replace("<svg", "<svg id='mine'"), "utf-8")
    assert_kept(acorns, *command)
    assert acorns(*command, "--force")[0] == 0


@pytest.mark.parametrize("mine", ['{"lab": "ours"}', '{"format_version": 1}', "[1]"])
def test_a_users_own_json_is_kept_and_is_no_obstacle(acorns, mine):
    write_table(TABLE, "a.csv")
    Path("out.csv.json").write_text(mine)
    assert_kept(acorns, "score", "a.csv", "-o", "out.csv")
    shutil.copy("a.csv", "out.csv")
    assert set(read_activations("out.csv").attrs) <= {"format_version"}


def test_a_note_in_our_json_is_kept():
    write_table(TABLE, "a.csv")
    about = json.loads(Path("a.csv.json").read_text("utf-8"))
    Path("a.csv.json").write_text(json.dumps(about | {"note": "pilot"}))
    with pytest.raises(InputError, match=r"^a\.csv\.json exists"):
        write_table(TABLE, "a.csv")


def test_a_stale_json_neither_describes_nor_gives_up_its_table():
    table = TABLE.copy()
    table.attrs = {"corpus": "another"}
    write_table(table, "a.csv")
    TABLE[:1].to_csv("a.csv", index=False)
    with pytest.warns(Notice, match="has changed since it was written"):
        assert "corpus" not in read_activations("a.csv").attrs
    with pytest.raises(InputError, match="force=True"):
        write_table(TABLE, "a.csv")
    Path("a.csv").unlink()
    write_table(TABLE, "a.csv")


def test_a_copy_with_other_line_ends_and_an_empty_file_may_be_replaced():
    write_table(TABLE, "a.csv")
    for suffix in (".csv", ".csv.json"):
        Path(f"b{suffix}").write_bytes(Path(f"a{suffix}").read_bytes().replace(b"\n", b"\r\n"))
    Path("c.csv").touch()
    for name in ("b.csv", "c.csv"):
        write_table(TABLE[:1], name)
        assert len(read_activations(name)) == 1


def test_parquet_that_another_program_saved_again_is_kept():
    write_table(TABLE, "a.parquet")
    parquet.write_table(parquet.read_table("a.parquet").slice(1), "a.parquet")
    with pytest.raises(InputError, match="force=True"):
        write_table(TABLE, "a.parquet")


def test_an_earlier_releases_csv_cannot_show_that_it_is_unchanged():
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    write_table(TABLE, "activations.parquet")
    model = Model.load("model.zip")
    model.save("model.zip")
    with pytest.raises(InputError, match="force=True"):
        write_table(TABLE, "trials.csv")
    with pytest.raises(InputError, match="force=True"):
        model.save("anna.flac")


def test_our_own_table_reads_back_whatever_its_text_looks_like():
    table = TABLE.assign(act_a=1.125, act_b=2, lags=["2,5", "1,234"], room=["1 200", "1 300"])
    write_table(table, "a.csv")
    assert read_activations("a.csv").to_numpy().tolist() == table.to_numpy().tolist()
