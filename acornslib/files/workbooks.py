"""Reads a spreadsheet as a grid of text, as its user sees it."""

import io
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd

from ..errors import InputError, notify, some_of
from .cells import UNREADABLE
from .grids import Grid
from .headers import find_header, header_key

_ERROR = f"{UNREADABLE}an error, such as #REF!. Mend it"
_NOT_COMPUTED = f"{UNREADABLE}a formula that was never computed. Open the file and save it again"

Block = tuple[slice, slice]  # rows and columns, from 0


def _is_uncomputed(cell: ElementTree.Element, has_stand_ins: bool) -> bool:
    if cell.find("{*}f") is None:
        return False
    value = cell.findtext("{*}v")
    if value == "":
        return cell.get("t") != "str"  # a formula that gave "" is marked as text
    return value is None or (has_stand_ins and value == "0")


def _oddities(path: Path, sheet: Any) -> tuple[list[tuple[int, int]], list[Block]]:
    """Give a sheet's uncomputed formulas, and its merged ranges.

    They are read from its XML. openpyxl shows them only if it loads the whole workbook, and it
    cannot load one that links to drawings which are not there, as R's openxlsx writes.
    """
    from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries

    with zipfile.ZipFile(path) as book:
        xml = book.read(sheet._worksheet_path)
        settings = b"".join(book.read(x) for x in book.namelist() if x.endswith("workbook.xml"))
    if not re.search(rb"<(\w+:)?(f|mergeCell)[ >/]", xml):
        return [], []
    # XlsxWriter, and so R's writexl, gives each formula the value 0 and asks Excel to compute it.
    has_stand_ins = bool(re.search(rb'fullCalcOnLoad="(1|true)"', settings))
    uncomputed, merged, row = [], [], 0
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        tag = element.tag.rpartition("}")[2]
        if tag == "mergeCell":
            left, top, right, bottom = range_boundaries(element.attrib["ref"])
            merged.append((slice(top - 1, bottom), slice(left - 1, right)))
        elif tag == "row":
            row, column = int(element.get("r", row + 1)), 0
            for cell in element:
                column = coordinate_to_tuple(ref)[1] if (ref := cell.get("r")) else column + 1
                if _is_uncomputed(cell, has_stand_ins):
                    uncomputed.append((row - 1, column - 1))
            element.clear()
    return uncomputed, merged


def _visible_sheets(path: Path) -> dict[str, pd.DataFrame]:
    is_xlsx = zipfile.is_zipfile(path)
    options = {} if is_xlsx else {"logfile": io.StringIO(), "formatting_info": True}
    sheets = {}
    with pd.ExcelFile(path, engine_kwargs=options) as file:
        for name in file.sheet_names:
            sheet = file.book[name]
            if sheet.sheet_state != "visible" if is_xlsx else sheet.visibility:
                continue
            cells = file.parse(name, header=None, dtype=str, na_filter=False).fillna(_ERROR)
            if is_xlsx:
                uncomputed, merged = _oddities(path, sheet)
            else:
                uncomputed = []
                merged = [(slice(*x[:2]), slice(*x[2:])) for x in sheet.merged_cells]
            for row, column in uncomputed:
                cells.loc[row, column] = _NOT_COMPUTED
            cells = cells.sort_index(kind="stable").sort_index(axis=1, kind="stable").fillna("")
            for rows, columns in merged:
                if (block := cells.iloc[rows, columns]).size:
                    cells.iloc[rows, columns] = block.iat[0, 0]
            if not cells.empty:
                sheets[name] = cells.set_axis(cells.index + 1)
    return sheets


def read_sheets(path: Path, wanted: set[str]) -> Grid:
    """Read the sheet with the best header, and below it every other that has the same one."""
    with warnings.catch_warnings(action="ignore"):  # openpyxl's, about styles
        sheets = _visible_sheets(path)
    if not sheets:
        raise InputError(f"{path} is empty, or all its sheets are hidden.")
    found = {name: find_header(cells, wanted) for name, cells in sheets.items()}
    headers = {
        name: [header_key(cell) for cell in cells.iloc[found[name][1]] if cell.strip()]
        for name, cells in sheets.items()
    }
    best = max(sheets, key=lambda name: found[name][0])

    def is_alike(name: str) -> bool:
        """Tell whether a sheet has the best header. An iChart's frames may go on for longer."""
        pairs = zip(headers[name], headers[best], strict=False)
        same = sorted(headers[name]) == sorted(headers[best]) or all(a == b for a, b in pairs)
        return same and found[name][0] == found[best][0]

    alike = list(filter(is_alike, sheets))
    if others := [repr(name) for name in sheets if name not in alike]:
        read = some_of(list(map(repr, alike)), 5)
        notify(f"{path} has several sheets. Only {read} was read, and not {some_of(others, 5)}.")
    parts, starts, n_rows = [], [], 0
    for name in alike:
        cells = sheets[name].iloc[found[name][1] :]
        parts.append(cells.set_axis(cells.index + n_rows))
        starts.append(f"{name!r} from {n_rows + 1}")
        n_rows += sheets[name].index[-1]
    if len(alike) > 1:
        notify(
            f"{path}: {len(alike)} sheets were read as one. Rows count on: {some_of(starts, 8)}."
        )
    return Grid(pd.concat(parts).fillna("").astype(str))
