"""Text that could be read in two ways: numbers, quotation marks, and a file's end."""

from pathlib import Path

import pandas as pd
import pytest

from acornslib import InputError, Notice, read_activations
from acornslib.files.tables import read_table


def table_of(text, delimiter=";"):
    Path("t.csv").write_text(text.replace("|", delimiter), "utf-8", newline="")
    return read_table("t.csv", required=["rt"])


@pytest.mark.parametrize(
    ("rows", "delimiter"),
    [
        ("a|850\nb|1.020", ";"),
        ("a|1.150\nb|1.020", ";"),
        ("a|850\nb|1,020", ";"),
        ("a|850\nb|1.020", "\t"),
        ("a|1,150\nb|1,020", "\t"),
        ("0,5|850\n1.5|1.020", ";"),
        ('"0,5"|850\nb|1.020', ","),
    ],
)
def test_a_number_that_could_mean_two_things_is_refused(rows, delimiter):
    table = table_of(f"other|rt\n{rows}\n", delimiter)
    table.numbers("rt")
    assert "row 3: rt is '1" in table.faults[-1]
    assert "decimals or for thousands" in table.faults[-1]


@pytest.mark.parametrize(
    ("rows", "delimiter", "numbers"),
    [
        ("0.214|50\n0.5|16.667", ";", [50, 16.667]),
        ("a|1016.667\nb|16.667", ";", [1016.667, 16.667]),
        ("0,5|0.214\nb|16.667", ";", [0.214, 16.667]),
        ("0,5|850\nb|1,020", ";", [850, 1.02]),
        ("1.234,5|850\nb|1.020", ";", [850, 1020]),
        ("a|1,150\nb|1,020", ";", [1.15, 1.02]),
        ("a|1.150\nb|1.020", "\t", [1.15, 1.02]),
        ("a|850\nb|1.125", ",", [850, 1.125]),
        ('"1,234.5"|0.25\nb|2,000', "\t", [0.25, 2000]),
        ("a|850\nb|\uff10\uff0e\uff15", ",", [850, 0.5]),
    ],
)
def test_a_files_other_cells_settle_a_number(rows, delimiter, numbers):
    table = table_of(f"other|rt\n{rows}\n", delimiter)
    assert table.numbers("rt").tolist() == table.as_given("rt").tolist() == numbers
    assert not table.faults


def test_a_workbooks_text_may_be_unclear_and_its_numbers_are_not():
    columns = {"number": [850, 1.125], "typed": ["850", "1.020"], "settled": ["0.500", "1.020"]}
    pd.DataFrame(columns).to_excel("t.xlsx", index=False)
    table = read_table("t.xlsx", required=list(columns))
    assert [table.numbers(name)[3] for name in ("number", "settled")] == [1.125, 1.02]
    assert not table.faults
    with pytest.raises(InputError, match=r"row 3: typed is '1\.020'"):
        table.as_given("typed")


def test_a_column_of_the_users_own_settles_the_activations():
    Path("a.csv").write_text("snr;keyword;act_a;act_b\n0.5;a;1.125;2\n")
    assert read_activations("a.csv").act_a.tolist() == [1.125]


@pytest.mark.parametrize(("slow", "delimiter"), [("1.020", ";"), ('"1,020"', ",")])
def test_compare_asks_about_an_unclear_measure(acorns, slow, delimiter):
    table_of(f"child|rt\n1|850\n2|{slow}\n3|910\n", delimiter)
    status, _, message = acorns("compare", "t.csv", "--chance", 0, "--measure", "rt")
    assert (status, "020'. Is that mark for decimals" in message) == (2, True)


QUOTES = 'said|rt\nLook|1\n"A ball.|2\nA cow.|3\nA shoe."|4\nLook|5\n'


@pytest.mark.parametrize("text", [QUOTES, QUOTES.replace('."', ".")])
def test_bare_quotation_marks_between_tabs_are_text(text):
    with pytest.warns(Notice, match=r"read as text \(row 3\)"):
        table = table_of(text, "\t")
    assert table.numbers("rt").tolist() == [1, 2, 3, 4, 5]
    assert table.text("said")[3] == '"A ball.'


@pytest.mark.parametrize(
    ("text", "delimiter"), [(QUOTES, ","), (QUOTES, ";"), (QUOTES.replace("|3", ""), "\t")]
)
def test_rows_between_stray_quotation_marks_are_never_one_cell(text, delimiter):
    with pytest.raises(InputError, match="row 3: a quotation mark opens a cell"):
        table_of(text, delimiter)


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("n_letters", [10, 200_000, 9_000_000])
def test_a_cell_may_be_long_and_have_several_lines(delimiter, n_letters):
    page = f"<p>\n\t{'x' * n_letters}\n</p>"
    table = table_of(f'page|rt\n"{page}"|1\nnone|2\n', delimiter)
    assert table.text("page").tolist() == [page, "none"]


def test_a_file_that_is_cut_off_in_a_row_names_the_row():
    with pytest.raises(InputError, match="row 4: the file ends after 2 of this row's 3 cells"):
        table_of("child|rt|note\n1|850|\n2|910|\n3|7")


@pytest.mark.parametrize(
    "text",
    [
        "child|rt|note\n1|850|\n2|910|x",
        "child|rt|note\n1|850|\n2|910\n",
        "child|rt|note\n1|850\n2|910",
        "child|rt|\n1|850|\n2|910",
        "child|rt|note\n1|850|\n2|910|\n ",
    ],
)
def test_a_whole_last_row_may_be_short_or_lack_its_line_break(text):
    assert table_of(text).numbers("rt").tolist() == [850, 910]
