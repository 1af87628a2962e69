import errno
import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata
import xlwt
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from acornslib import InputError, Notice, read_activations, score
from acornslib.files.tables import read_table, write_table

CLEAN = "speaker,keyword,act_café,act_null\n01,café,0.75,0.25\nNA,null,1.5,2\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = pd.DataFrame(
    {
        "speaker": ["01", "NA"],
        "keyword": ["café", "null"],
        "act_café": [0.75, 1.5],
        "act_null": [0.25, 2.0],
    }
)


def read(content, name="table.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_activations(name)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
        "sep=;\n" + EUROPEAN,
        "My study, 2026\n\n" + CLEAN.replace("\nNA", "\n,,,\n\nNA") + "\n\n",
        CLEAN.replace("speaker,keyword,act_café", " Speaker ,KEYWORD, ACT_café "),
        CLEAN.replace("01,café", "01,CAFE\u0301 "),
        CLEAN.replace("0.75", '"0,75"').replace("1.5", "15e-1"),
        '"",speaker,keyword,act_café,act_null\n"1",01,café,0.75,0.25\n"2",NA,null,1.5,2\n',
        "speaker,keyword,act_café,act_null\n1,01,café,0.75,0.25\n2,NA,null,1.5,2\n",
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("5\n", "5,\n").replace("2\n", "2,\n"),
        CLEAN.replace("2\n", "2,,,\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",café,", ', "café", ').replace(",null", ", null"),
        '"A title,\non two lines"\n' + CLEAN,
    ],
)
@pytest.mark.filterwarnings("ignore::acornslib.Notice")
def test_ordinary_files_read_alike(content):
    pd.testing.assert_frame_equal(read(content), EXPECTED)


@pytest.mark.parametrize(
    "row",
    [
        '"1,080",a,"1,234.5",2',
        "1.080;a;1.234,5;2",
        "1 080;a;1\u00a0234,5;2",
        "1080;a;1234,500;2,000",
    ],
)
def test_thousands_separators_are_read_where_the_file_shows_them(row):
    header = (";" if ";" in row else ",").join(["n_trained", "keyword", "ACT_A", "act_b"])
    assert read(f"{header}\n{row}").to_dict("records") == [
        {"n_trained": 1080, "keyword": "a", "act_a": 1234.5, "act_b": 2}
    ]


def test_other_containers():
    EXPECTED.to_excel("table.xlsx", startrow=2, index=False)
    EXPECTED.to_parquet("table.parquet")
    Path("table.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    rdata.write_rds(
        "table.rds",
        EXPECTED.astype({"speaker": object, "keyword": object}).set_axis(
            pd.Index(EXPECTED.columns, dtype=object), axis=1
        ),
    )
    book = xlwt.Workbook()
    sheet = book.add_sheet("looks")
    for (row, column), cell in np.ndenumerate(np.vstack([EXPECTED.columns, EXPECTED])):
        sheet.write(row + 1, column, cell)
    book.save("table.xls")
    Path("text.xls").write_text(CLEAN.replace(",", "\t"), "utf-16")
    for name in (
        "table.xlsx",
        "table.parquet",
        "table.csv.gz",
        "table.rds",
        "table.xls",
        "text.xls",
    ):
        pd.testing.assert_frame_equal(read_activations(name), EXPECTED)


@pytest.mark.parametrize("name", ["table.xlsx", "table.xls", "table.rds", "table.parquet"])
def test_a_damaged_container_is_a_users_error(name):
    with pytest.raises(InputError, match="cannot be read as a table"):
        read(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(90), name)


def test_a_trailing_comma_is_not_taken_for_rs_row_numbers():
    table = read("trial,keyword,act_a,act_b\n1,a,3,1,\n2,b,1,1,\n")
    assert table.to_numpy().tolist() == [["1", "a", 3, 1], ["2", "b", 1, 1]]
    from_r = read('"keyword","act_a","act_b","note"\n"1","a",3,1,\n"2","b",1,1,\n')
    assert from_r.to_numpy().tolist() == [["a", 3, 1, ""], ["b", 1, 1, ""]]


def test_short_rows_keep_their_places():
    table = read("keyword,act_a,act_b,note\na,1,2\nb,3,4,x\na,5,6\nb,7,8,y\nb,9,9,z\n")
    assert table[["act_a", "note"]].to_numpy().tolist()[:3] == [[1, ""], [3, "x"], [5, ""]]


@pytest.mark.parametrize(
    ("name", "encoding"), [("张伟", "gbk"), ("Ирина", "cp1251"), ("Zoë", "cp1252")]
)
def test_a_file_that_is_not_unicode_is_read_aloud(name, encoding):
    with pytest.warns(Notice, match="not Unicode, and was read as"):
        read(f"speaker,keyword,act_a,act_b\n{name},a,1,2\n".encode(encoding))


@pytest.mark.filterwarnings("error")
def test_short_utf8_is_never_taken_for_another_encoding():
    assert read("keyword,act_θʃé,act_b\nθʃé,1,2").keyword[0] == "θʃé"


def test_headers_match_loosely_but_take_no_column_of_the_users():
    Path("t.csv").write_text("track.loss,ends,Start S,N_Trained,ntrained\n1,2,3,4,5\n")
    table = read_table("t.csv", required=["TrackLoss"], optional=["end_s", "start_s", "n_trained"])
    assert list(table.frame) == ["TrackLoss", "ends", "start_s", "n_trained", "ntrained"]


def test_a_column_can_be_grouped_by_as_the_file_spells_it():
    table = read("Condition,keyword,act_a,act_b\nx,a,3,1\ny,a,1,1\n")
    assert score(table, by=["Condition"]).fuzzy.tolist() == [0.75, 0.5]


def test_several_tables_keep_their_own_keywords_and_say_when_they_are_pooled():
    read("keyword,act_a,act_b\na,3,1\n", "one.csv")
    read("keyword,act_A,act_b,act_c,file\nA,1,1,2,x.wav\n", "two.csv")
    table = read_activations(["one.csv", "two.csv"])
    scores = score(table, by="file")
    assert scores[["file", "fuzzy"]].to_numpy().tolist() == [["one.csv", 0.75], ["two.csv", 0.25]]
    assert scores.chance.tolist() == pytest.approx([1 / 2, 1 / 3])
    assert table.file_given[1] == "x.wav"
    with pytest.warns(Notice, match="pool 2 values of file"):
        score(table)
    with pytest.raises(InputError, match="each once"):
        read_activations(["one.csv", "./one.csv"])


def test_spellings_of_a_keyword_are_merged_with_a_notice():
    with pytest.warns(Notice, match="read as one, 'ball'"):
        table = read("keyword,act_ball,act_cow\nBall,1,0\nball ,1,0\nball,1,0\nball,1,0\n")
    assert set(table.keyword) == {"ball"}


def test_a_long_table_equals_the_wide_one():
    long = read("trial,keyword,candidate,activation\n1,a,a,3\n1,a,b,1\n2,b,c,1\n2,b,b,4\n")
    assert long.candidates.tolist() == ["a|b", "b|c"]
    assert score(long)[["n", "chance", "fuzzy"]].iloc[0].tolist() == pytest.approx([2, 0.5, 0.775])


def test_every_fault_is_listed_with_its_spreadsheet_row():
    with pytest.raises(InputError) as error:
        read("Title\nkeyword,act_a,act_b\na,1,x\n\nb,-2,1\nc,1,1\n")
    for fault in ["row 3: act_b is 'x'", "row 5: act_a is '-2'", "row 6: keyword is 'c'"]:
        assert f"table.csv, {fault}" in str(error.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("keyword,act_a,act_b\n", "no rows"),
        ("keywrd,act_a,act_b\na,1,2\n", "Did you mean 'keywrd'"),
        ("keyword,act_a,act_a\na,1,2\n", "two columns named"),
        ("keyword,act_a,act_A\na,1,2\n", "same keyword"),
        ("keyword,act_a,act_b\na,0,5,2\n", "row 2: '2' stands in a column with no name"),
        ('keyword,act_a,act_b\na,1,2\n"a,1,2\n', "row 3.*quotation mark"),
        ('keyword,act_a,act_b,n\na,1,2,"x\nb,1,2,y\na,1,2,"z\n', "row 2.*quotation mark"),
        ("id,keyword,act_a,act_b\n1,a,1,2\n2,b,0,5,2\n", "row 3: '2' stands in a column with no"),
        ('keyword,act_a,act_b\na,"1,234",2\n', "decimals or for thousands"),
        ("keyword;act_a;act_b\na;1.234;0,5\n", "decimals or for thousands"),
        ("keyword,act_a,act_b\na,1,\n", "row 2: act_b is ''"),
        ("keyword,candidate,activation\na,a,1\na,b,1\na,a,2\n", "row 4.*twice in one response"),
        (b"\x89PNG\0\0", "cannot be read as a table"),
    ],
)
def test_broken_files(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_formulas_stay_text():
    texts = ["=1+1", "+a", "-a", "@a", "'=a", "<script>", "-3"]
    write_table(pd.DataFrame({"keyword": texts}), "table.csv")
    assert Path("table.csv").read_text().split()[1:] == [
        "'=1+1",
        "'+a",
        "'-a",
        "'@a",
        "''=a",
        "<script>",
        "-3",
    ]
    assert read_table("table.csv", required=["keyword"]).text("keyword").tolist() == texts


@pytest.mark.parametrize("name", ["table.csv", "table.csv.gz", "table.parquet"])
def test_provenance_and_version_travel_with_a_table(name):
    table = EXPECTED.copy()
    table.attrs = {"corpus": "mine"}
    write_table(table, name)
    assert read_activations(name).attrs == {"corpus": "mine", "format_version": 1}


def test_a_newer_format_is_refused():
    Path("table.csv.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="Upgrade"):
        read(CLEAN)


def test_a_full_disk_leaves_the_old_file_whole(monkeypatch):
    write_table(EXPECTED, "table.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}

    def fill(frame, target, **_):
        target.write_text("half a tab")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_csv", fill)
    with pytest.raises(OSError, match=r"No space left.*table\.csv"):
        write_table(EXPECTED[:1], "table.csv")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


TEXT = st.text("aZ09é€ß,;\t\n\"'=+-@<>*_. ", min_size=1, max_size=8).map(str.strip).filter(bool)
ROWS = st.lists(st.tuples(TEXT, st.floats(0, 1e300)), min_size=1, max_size=6)
IN_ONE_FOLDER = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def is_open_to_doubt(text):
    """It may have our guard against formulas, or be two rows between stray quotation marks."""
    return text.startswith("'") or ("\n" in text and bool({*",;\t"} & {*text}))


def cells_of(name):
    table = read_table(name, required=["keyword", "value"])
    cells = list(zip(table.text("keyword"), table.numbers("value"), strict=True))
    assert not table.faults
    return cells


@pytest.mark.slow
@IN_ONE_FOLDER
@given(ROWS, st.sampled_from(["t.csv", "t.csv.gz", "t.parquet"]))
def test_what_we_write_reads_back_unchanged(rows, name):
    write_table(pd.DataFrame(rows, columns=["keyword", "value"]), name)
    assert cells_of(name) == rows


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::acornslib.Notice")
@IN_ONE_FOLDER
@given(
    ROWS.filter(lambda rows: not any(map(is_open_to_doubt, dict(rows)))),
    st.sampled_from([(",", "."), ("\t", "."), (";", "."), (";", ",")]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_any_dialect_reads_alike(rows, marks, encoding, newline, numbered):
    frame = pd.DataFrame(rows, columns=["Keyword", "VALUE"], index=np.arange(len(rows)) + 1)
    frame.to_csv(
        "t.csv",
        sep=marks[0],
        decimal=marks[1],
        encoding=encoding,
        lineterminator=newline,
        index=numbered,
    )
    assert cells_of("t.csv") == rows
