"""Settings and sweep files, as people type them."""

import json
from pathlib import Path

import pytest
import yaml

from acornslib import InputError, Notice
from acornslib.files.settings import read_yaml


def read(text, encoding="utf-8"):
    Path("study.yml").write_bytes(text.encode(encoding))
    return read_yaml("study.yml", "gaze")


@pytest.mark.parametrize(
    "text",
    [
        "exclude:\n\tchild: [01, no]\n",
        "exclude:\n  child:\t[01,\tno]\t# two\n\t\n",
        "exclude:\u00a0\n\u00a0\u00a0child\u00a0:\u00a0[01,\u00a0no]\u00a0\n",
        "exclude:\r\n\tchild:\r\n\t\t-\t01\r\n\t\t-\u202fno\r\n",
    ],
)
def test_any_space_is_a_space(text):
    assert read(text) == {"exclude": {"child": ["01", "no"]}}


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        (r'"C:\Users\x"', r"C:\Users\x"),
        (r'"C:\new\trials.csv"', r"C:\new\trials.csv"),
        (r'"\\lab\Anna' + "'" + r"s\"", "\\\\lab\\Anna's\\"),
        (r'["raw\a.csv", "raw\b.csv"]', [r"raw\a.csv", r"raw\b.csv"]),
        (r"C:\new\a.csv", r"C:\new\a.csv"),
        ("*.csv  # all", "*.csv"),
        ("*csv", "*csv"),
        ("*_a.csv, *_b.csv", "*_a.csv, *_b.csv"),
        ("[*.csv, raw/*.txt,\n  */a.txt]", ["*.csv", "raw/*.txt", "*/a.txt"]),
        ("\n  - *.csv\n  - *.txt", ["*.csv", "*.txt"]),
        ("my\u00a0study.csv", "my\u00a0study.csv"),
        ("[&first a.csv, *first]", ["a.csv", "a.csv"]),
    ],
)
def test_a_path_is_read_as_typed(typed, value):
    assert read(f"gaze: {typed}\nonset_ms: 0\n") == {"gaze": value, "onset_ms": "0"}


@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump])
def test_a_programs_escapes_are_escapes(dump):
    settings = {"gaze": "C:\\new\\Zoë.csv", "keywords": ["狗", 'the "bäll"']}
    assert read(dump(settings)) == settings


def test_other_encodings():
    assert read("child: Zoë\n", "utf-16") == read("child: Zoë\n", "utf-8-sig") == {"child": "Zoë"}
    with pytest.warns(Notice, match="study.yml is not Unicode"):
        assert read("child: Zoë\n", "cp1252") == {"child": "Zoë"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grid:\n  rank: 4\n\tlags: 2\n", "line 3: this is indented with a tab"),
        ("a: 1\ngaze: [x\nb: 2\n", r"line 2: 'gaze: \[x' is not valid YAML"),
        ("a: 1\nonset_ms:0\nb: 2\n", "line 2: 'onset_ms:0' .* a space after the colon"),
        ("a: 1\ntitle: Study 1: words\n", "line 2: .* single quotes"),
        ("a:\n  b: 1\n c: 2\n", "line 3: 'c: 2'"),
        ("a: 1\nb: {{name}}\n", "line 2"),
        ("a: 1\nb: \x07\n", "line 2: .* control character"),
        ("a:\n  b:\n    c: 1\n    c: 2\n", r"'c' twice \(line 4\)"),
        ("PK\0\0", "not plain text"),
        ("# nothing\n", "must hold keys"),
    ],
)
def test_a_fault_names_the_file_and_the_line(text, message):
    with pytest.raises(InputError, match=f"^study.yml.*{message}"):
        read(text)
