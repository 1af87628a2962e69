"""The three rules for input, on seeded tables in every format that the reader takes.

What a file says takes effect. A guess that could change a result is an error. No row is lost.
"""

import functools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata
import xlwt

from acornslib import InputError, load_corpus, read_activations, write_table

pytestmark = pytest.mark.filterwarnings("ignore::acornslib.Notice")

NOTES = ["NA", "01", "Zoë", "a, b", "a; b", 'a "b"', '5" tall', "two\nlines", "null"]
DELIMITERS = {"comma.csv": ",", "semicolon.csv": ";", "tab.tsv": "\t"}


def write_xls(frame, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("one")
    for (row, column), cell in np.ndenumerate(np.vstack([frame.columns, frame])):
        sheet.write(row, column, cell)
    book.save(path)


def write_rds(frame, path):
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("str"), object)).reset_index(drop=True)
    rdata.write_rds(path, frame.set_axis(pd.Index(frame.columns, dtype=object), axis=1))


as_text = functools.partial(pd.DataFrame.to_csv, index=False)
WRITERS = {
    "comma.csv": as_text,
    "semicolon.csv": functools.partial(as_text, sep=";", decimal=",", encoding="cp1252"),
    "tab.tsv": functools.partial(as_text, sep="\t", encoding="utf-16", lineterminator="\r\n"),
    "packed.csv.gz": as_text,
    "ours.csv": write_table,
    "ours.parquet": write_table,
    "new.xlsx": functools.partial(pd.DataFrame.to_excel, index=False),
    "old.xls": write_xls,
    "r.rds": write_rds,
}


def activations(seed, n_rows=12):
    rng = np.random.default_rng(seed)
    columns = {
        "utterance": [f"u{n}" for n in range(n_rows)],
        "note": rng.choice(NOTES, n_rows),
        "keyword": rng.choice(["ball", "cow"], n_rows),
        "act_ball": rng.integers(1, 10**5, n_rows) / 100,
        "act_cow": rng.integers(1, 10**5, n_rows) / 100,
    }
    return pd.DataFrame(columns)


@pytest.fixture(params=["activations", "manifest"])
def kind(request):
    """Give a maker of seeded tables, and the reader that should give their columns back."""
    if request.param == "activations":
        return activations, read_activations
    recordings = request.getfixturevalue("recordings")

    def manifest(seed):
        rows = recordings.sample(frac=1, random_state=seed, ignore_index=True)
        rows = activations(seed, len(rows))[["utterance", "note"]].join(rows)
        is_first = ~rows.duplicated(["speaker", "keyword"])
        return rows.assign(split=np.where(is_first, "test", "train"), end_s=(25 + rows.index) / 100)

    def read(path):
        corpus = load_corpus(path)
        paths = [clip.path.relative_to(Path.cwd()).as_posix() for clip in corpus.clips]
        return corpus.utterances.assign(path=paths, end_s=[clip.end_s for clip in corpus.clips])

    return manifest, read


def assert_same(found, expected):
    assert found[list(expected)].to_numpy().tolist() == expected.to_numpy().tolist()


@pytest.mark.parametrize("name", WRITERS)
def test_every_cell_takes_effect_in_every_format(kind, name):
    make, read = kind
    for seed in range(2):
        WRITERS[name](make(seed), name)
        assert_same(read(name), make(seed))


@pytest.mark.parametrize("name", WRITERS)
def test_a_faulty_cell_stops_the_reading_and_is_named_by_its_row(kind, name):
    make, read = kind
    for seed, column in enumerate(["keyword", make(0).columns[-1]]):
        table, row = make(seed), np.random.default_rng(seed).integers(12)
        table.loc[row, column] = "" if column == "keyword" else -1
        WRITERS[name](table, name)
        with pytest.raises(InputError, match=f"{name}, row {row + 2}: {column} is"):
            read(name)


@pytest.mark.parametrize("seed", range(3))
def test_splitting_a_table_into_files_of_any_formats_changes_nothing(seed):
    rng, table = np.random.default_rng(seed), activations(seed, 30)
    cuts = np.sort(rng.choice(np.arange(1, 30), len(WRITERS) - 1, replace=False))
    names = rng.permutation(list(WRITERS)).tolist()
    for name, rows in zip(names, np.split(table.index.to_numpy(), cuts), strict=True):
        WRITERS[name](table.loc[rows, rng.permutation(table.columns)], name)
    assert_same(read_activations(names), table)


def lines_of(table, delimiter):
    """Give a table's lines with no quoting, as a script that joins cells would write them."""
    rows = [table.columns, *table.assign(note="plain").astype(str).to_numpy()]
    return [delimiter.join(row) + "\n" for row in rows]


@pytest.mark.parametrize("name", DELIMITERS)
def test_joining_files_with_their_headers_changes_nothing(kind, name):
    make, read = kind
    header, *lines = lines_of(make(0), DELIMITERS[name])
    for cut in np.random.default_rng(0).integers(1, len(lines), 3):
        Path(name).write_text("".join([header, *lines[:cut], "\n", header, *lines[cut:]]))
        assert_same(read(name), make(0).assign(note="plain"))


@pytest.mark.parametrize("name", DELIMITERS)
def test_stray_quotation_marks_lose_no_row_in_silence(kind, name):
    make, read = kind
    for seed in range(12):
        rng, lines = np.random.default_rng(seed), lines_of(make(seed), DELIMITERS[name])
        rows = 1 + np.sort(rng.choice(len(lines) - 1, rng.integers(1, 4), replace=False))
        for row, note in zip(rows, ['"plain', 'plain"', '"plain'], strict=False):
            lines[row] = lines[row].replace("plain", note)
        Path(name).write_text("".join(lines))
        if name == "tab.tsv":
            assert_same(read(name), make(seed).drop(columns="note"))
        else:
            with pytest.raises(InputError, match=f"row {rows[0] + 1}: a quotation mark"):
                read(name)


@pytest.mark.parametrize("name", DELIMITERS)
def test_a_file_cut_before_a_rows_last_cell_is_refused(kind, name):
    make, read = kind
    lines, rng = lines_of(make(0), DELIMITERS[name]), np.random.default_rng(0)
    for row in rng.integers(1, len(lines), 8):
        part = lines[row][: rng.integers(1, lines[row].rindex(DELIMITERS[name]))]
        Path(name).write_text("".join([*lines[:row], part]))
        with pytest.raises(InputError, match=f"row {row + 1}: the file ends"):
            read(name)


@pytest.mark.parametrize(
    ("delimiter", "marks"), [(";", ",."), ("\t", ",."), ("\t", ".,"), (",", ".,")]
)
def test_grouped_thousands_are_read_rightly_or_refused(delimiter, marks):
    n_read = 0
    for seed in range(12):
        rng, table = np.random.default_rng(seed), activations(seed, 4)
        decimals = 2 * (seed % 2)
        table["act_ball"] = np.round([850.25, *rng.uniform(1000, 9000, 3)], decimals)
        table["act_cow"] = rng.integers(100, 3000, 4)
        as_shown = {
            name: table[name].map(f"{{:,.{n}f}}".format).str.translate(str.maketrans(".,", marks))
            for name, n in [("act_ball", decimals), ("act_cow", 0)]
        }
        table.assign(**as_shown).to_csv("t.csv", sep=delimiter, index=False)
        try:
            assert_same(read_activations("t.csv"), table)
            n_read += 1
        except InputError as error:
            assert "decimals or for thousands" in str(error)
    assert n_read == 6  # those with decimals, which show what each mark is for
