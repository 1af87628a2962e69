"""Workbooks, R's classes and lists: each is read as its user sees it, or refused by name."""

import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

from acornslib import InputError, Notice, read_activations, score, write_table
from acornslib.files.r_files import _Classed, _plain

HEADER = ["speaker", "keyword", "act_a", "act_b"]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def read(book, name="a.xlsx"):
    book.save(name)
    return read_activations(name)


def test_a_merged_cell_fills_its_rows():
    rows = [HEADER, ["anna", "a", 1, 2], [None, "b", 1, 2]]
    book = workbook(one=rows)
    book["one"].merge_cells("A2:A3")
    old = xlwt.Workbook()
    sheet = old.add_sheet("one")
    sheet.write_merge(1, 2, 0, 0, "anna")
    for row, column in np.ndindex(3, 4):
        if column or not row:
            sheet.write(row, column, rows[row][column])
    assert read(book).speaker.tolist() == read(old, "a.xls").speaker.tolist() == ["anna"] * 2


def test_every_visible_sheet_with_the_header_is_read():
    sheets = {name: [["A title"], HEADER, [name, "a", 1, 2]] for name in ("old", "anna", "bram")}
    book = workbook(**sheets, notes=[["Ask", "the lab"]])
    book["old"].sheet_state, book.active = "hidden", 1
    with pytest.warns(Notice) as notices:
        assert read(book).speaker.tolist() == ["anna", "bram"]
    assert "and not 'notes'" in str(notices[0].message)


@pytest.mark.parametrize(("cell", "cause"), [("=1+1", "never computed"), ("#REF!", "an error")])
def test_a_cell_with_no_value_is_refused_if_its_column_is_used(cell, cause):
    with pytest.raises(InputError, match=f"row 2: speaker holds .*{cause}"):
        read(workbook(one=[HEADER, [cell, "a", 1, 2]]))
    with pytest.warns(Notice, match="mine holds .* left out"):
        assert "mine" not in read(workbook(one=[[*HEADER, "mine"], ["anna", "a", 1, 2, cell]]))


def test_rs_classes_are_read_as_r_prints_them_or_named():
    ids = np.array([202403150002, np.iinfo(np.int64).min]).view(float)
    assert _plain(_Classed(ids, {"class": ["integer64"]})).tolist() == [202403150002, pd.NA]
    assert _plain(_Classed(np.array([19797.0]), {"class": ["Date"]})).tolist() == ["2024-03-15"]
    assert _plain(np.ones((2, 1))).shape == (2,)
    assert "class haven_labelled" in _plain(_Classed(ids, {"class": ["haven_labelled", "double"]}))
    assert "a list" in _plain([ids, ids])


def test_a_list_column_is_left_out():
    pd.DataFrame({"keyword": "a", "act_a": 1, "act_b": 2, "mine": [[1, 2]]}).to_parquet("a.parquet")
    with pytest.warns(Notice, match="mine holds lists"):
        assert "mine" not in read_activations("a.parquet")


def test_a_heading_is_no_formula_and_reads_back():
    write_table(pd.DataFrame({"=Note": ["x"], "keyword": "a", "act_a": 1, "act_b": 2}), "a.csv")
    assert pd.read_csv("a.csv").columns[0] == "'=Note"
    assert read_activations("a.csv").columns[0] == "=Note"


def rewritten(book, change):
    """Save a workbook with its XML changed, as another program would have written it."""
    book.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("a.xlsx", "w") as changed:
        for name in plain.namelist():
            changed.writestr(name, change(plain.read(name).decode()))
    return "a.xlsx"


def test_a_link_to_drawings_that_are_not_there_is_no_obstacle():
    book = workbook(one=[HEADER, ["anna", "a", 1, 2], [None, "b", 1, 2]])
    book["one"].merge_cells("A2:A3")
    path = rewritten(book, lambda xml: re.sub('dimension ref="[^"]*', 'dimension ref="A1', xml))
    schemas = "http://schemas.openxmlformats.org"
    with zipfile.ZipFile(path, "a") as file:
        file.writestr(
            "xl/worksheets/_rels/sheet1.xml.rels",
            f'<Relationships xmlns="{schemas}/package/2006/relationships"><Relationship Id="rId1" '
            f'Type="{schemas}/officeDocument/2006/relationships/drawing" '
            'Target="../drawings/drawing1.xml"/></Relationships>',
        )
    assert read_activations(path).speaker.tolist() == ["anna", "anna"]


def with_formula(cell, is_calculated=False):
    def change(xml):
        xml = xml.replace('fullCalcOnLoad="1"', "") if is_calculated else xml
        return re.sub('<c r="E2".*?</c>', f'<c r="E2"{cell}</c>', xml)

    return rewritten(workbook(one=[[*HEADER, "item"], ["anna", "a", 1, 2, "=C2"]]), change)


@pytest.mark.parametrize("cell", [' t="str"><f>C2</f>', "><f>C2</f>", "><f>C2</f><v>0</v>"])
def test_an_uncomputed_formula_is_refused_however_it_was_written(cell):
    with pytest.raises(InputError, match="row 2: item holds a formula that was never computed"):
        read_activations(with_formula(cell))


@pytest.mark.parametrize(
    ("cell", "value"), [(' t="str"><f>C2</f><v></v>', ""), ("><f>C2</f><v>0</v>", "0")]
)
def test_a_formula_may_give_nothing_or_zero(cell, value):
    assert read_activations(with_formula(cell, is_calculated=True))["item"].tolist() == [value]


def test_half_precision_is_read_and_grouped_by():
    rows = {"snr": [5, 10], "act_a": [0.75, 0.5], "act_b": [0.25, 0.5]}
    frame = pd.DataFrame(rows, dtype="float16").assign(keyword="a")
    frame.to_parquet("a.parquet")
    for table in (frame, read_activations("a.parquet")):
        assert score(table, by="snr")[["snr", "fuzzy"]].to_numpy().tolist() == [
            [5, 0.75],
            [10, 0.5],
        ]


def test_a_folders_name_adds_no_column():
    write_table(
        pd.DataFrame({"seed": [7], "keyword": "a", "act_a": 1, "act_b": 2}), "seed=1/a.parquet"
    )
    assert read_activations("seed=1/a.parquet").to_numpy().tolist() == [[7, "a", 1, 2]]
