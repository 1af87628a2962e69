"""A spreadsheet becomes a grid of text, as its user sees it."""

import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import InputError, notify, some_of
from .cells import UNREADABLE
from .grids import Grid
from .headers import find_header, header_key

_ERROR = f"{UNREADABLE}an error, such as #REF!. Mend it"
_NOT_COMPUTED = f"{UNREADABLE}a formula that was never computed. Open the file and save it again"

Block = tuple[slice, slice]  # rows and columns, from 0


def _holds(path: Path, tag: bytes) -> bool:
    """Most workbooks have no formula and no merged cell, and are spared a second reading."""
    with zipfile.ZipFile(path) as book:
        sheets = (book.read(name) for name in book.namelist() if "worksheets/" in name)
        return any(re.search(rb"<(\w+:)?%b[ >/]" % tag, sheet) for sheet in sheets)


def _never_computed(path: Path, sheet: Any) -> Iterator[tuple[int, int]]:
    import openpyxl

    with path.open("rb") as file:
        written = openpyxl.load_workbook(file, read_only=True)[sheet.title]
        formulas = [x for x in itertools.chain.from_iterable(written.rows) if x.data_type == "f"]
    for formula in formulas:
        cell = sheet.cell(formula.row, formula.column)
        if cell.value is None and cell.data_type == "n":  # one that gave "" is marked as text
            yield formula.row - 1, formula.column - 1


def _merged(sheet: Any) -> list[Block]:
    if hasattr(sheet, "visibility"):  # xlrd's
        return [(slice(*each[:2]), slice(*each[2:])) for each in sheet.merged_cells]
    ranges = sheet.merged_cells.ranges if hasattr(sheet, "merged_cells") else []
    return [(slice(x.min_row - 1, x.max_row), slice(x.min_col - 1, x.max_col)) for x in ranges]


def _visible_sheets(path: Path) -> dict[str, pd.DataFrame]:
    is_xlsx = zipfile.is_zipfile(path)
    has_formulas = is_xlsx and _holds(path, b"f")
    options: dict[str, Any] = {"logfile": io.StringIO(), "formatting_info": True}
    if is_xlsx:
        options = {"read_only": not (has_formulas or _holds(path, b"mergeCell"))}
    sheets = {}
    with pd.ExcelFile(path, engine_kwargs=options) as file:
        for name in file.sheet_names:
            sheet = file.book[name]
            if sheet.sheet_state != "visible" if is_xlsx else sheet.visibility:
                continue
            cells = file.parse(name, header=None, dtype=str, na_filter=False).fillna(_ERROR)
            for row, column in _never_computed(path, sheet) if has_formulas else ():
                cells.loc[row, column] = _NOT_COMPUTED
            cells = cells.sort_index(kind="stable").sort_index(axis=1, kind="stable").fillna("")
            for rows, columns in _merged(sheet):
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
        """An iChart's frames may go on for longer in one sheet."""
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
