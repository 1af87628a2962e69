"""Finds a table's header in a grid of text, and matches names however they are spelt."""

import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..errors import InputError, notify, refuse, some_of
from . import frames
from .cells import MAX_ALIKE, fold

if TYPE_CHECKING:
    from .grids import Grid

_HEADER_WITHIN = 50  # rows
_NEARBY = 20  # rows, which show how long the next should be
_MANY_UNNAMED = 4  # columns; more are no stray cells
_GUARDED = "^ ?'('*[ \t\r\n]*[-=+@])"  # as `as_csv` keeps text from being a formula


@functools.lru_cache(4096, typed=True)  # every name is held against every column
def _spaced_key(name: object) -> str:
    """Fold a name, with `_` between its words. A hyphen before a number stays, as in `F-33`."""
    spaced = re.sub(r"(?<=[^\W\d])-(?=[^\W\d])", " ", unicodedata.normalize("NFC", str(name)))
    return re.sub(r"[\s._]+", "_", spaced.strip()).casefold()


@functools.lru_cache(4096, typed=True)
def header_key(name: object) -> str:
    """Return what `TrackLoss` and `track.loss` share. A unit stays apart: `ends` is not `end_s`."""
    return re.sub(r"_(?!.$)", "", _spaced_key(name))


def find_column(columns: Iterable[Any], name: str) -> str | None:
    """Return the column that a name means, preferring the one that is spelt most like it."""
    columns = list(columns)
    for key in (str, _spaced_key, header_key):
        if found := [column for column in columns if key(column) == key(name)]:
            return found[0]
    return None


def find_header(grid: pd.DataFrame, wanted: set[str]) -> tuple[int, int]:
    """Return how many wanted names the best of the first rows holds, and its position."""
    rows = grid.head(_HEADER_WITHIN).to_numpy().tolist()
    found = [len(wanted & set(map(header_key, row))) for row in rows]
    return (max(found), found.index(max(found))) if found else (0, 0)


def _rows_like(body: pd.DataFrame, cells: Sequence[str]) -> pd.Index:
    """Find the rows that hold just these cells. Each column narrows the search."""
    alike = np.ones(len(body), bool)
    for position, cell in enumerate(cells):
        if alike.any():
            column = body[position] if position == 0 else body[position][alike]
            alike[np.flatnonzero(alike)] = (column.str.strip() == cell).to_numpy()
    return body.index[alike]


def header_rows(grid: pd.DataFrame, wanted: set[str]) -> dict[int, list[str]]:
    """Find the header wherever it stands, by position. Its other names may differ further down."""
    at = find_header(grid, wanted)[1]
    header = [cell.strip() for cell in grid.iloc[at]]
    known = [position for position, name in enumerate(header) if header_key(name) in wanted]
    if len(known) < 2:  # one alone may be a cell's value
        return dict.fromkeys(grid.index.get_indexer(_rows_like(grid, header)).tolist(), header)
    # With \s in it, pandas would match row by row in Python.
    any_spelling = "[ \t._-]*".join(["", *map(re.escape, header_key(header[known[0]])), ""])
    rows = np.flatnonzero(grid[known[0]].str.fullmatch(any_spelling, case=False))
    names = {header_key(header[position]) for position in known}
    return {at: header} | {
        int(row): [cell.strip() for cell in cells]
        for row, cells in zip(rows, grid.iloc[rows].to_numpy().tolist(), strict=True)
        if row > at and len(names & set(map(header_key, cells))) >= 2
    }


def _refuse_unnamed(path: Path, cells: pd.DataFrame) -> None:
    filled = [cells[column][cells[column].str.strip() != ""] for column in cells]
    filled = [column for column in filled if len(column)]
    if len(filled) > _MANY_UNNAMED:
        raise InputError(
            f"{path}, row {filled[0].index[0]}: {len(filled)} columns hold data and have no "
            f"heading, from column {filled[0].name + 1} on. {frames.ADVICE}"
        )
    refuse(
        f"{path}, row {n}: {cell!r} stands in a column with no name. Give it a heading; or is "
        "there a decimal comma, or a comma in a cell without quotes?"
        for column in filled
        for n, cell in column.head(MAX_ALIKE).items()
    )


def _as_in_first(header: list[str], first: list[str]) -> list[str]:
    """Restore a name that a later header has lost, between two that stand where they stood."""
    restored = list(header)
    for n in range(1, len(header) - 1):
        if not header[n] and all(header[m] == first[m] != "" for m in (n - 1, n + 1)):
            restored[n] = first[n]
    return restored


def _named(
    path: Path, source: "Grid", at: int, header: list[str], body: pd.DataFrame
) -> pd.DataFrame:
    """Name some rows' columns by the header at a position, and keep the rows that hold data."""
    widths = source.widths
    if len(blank := _rows_like(body, [""] * len(header))):
        body = body.drop(index=blank)

    def holds_row_numbers(column: int) -> bool:
        return column == 0 and body[0].str.strip().str.isdigit().all()

    positions = body.index - source.cells.index[0]
    if widths is not None and len(body) and (widths[positions] == widths[at] + 1).all():
        is_trailing_comma = (body[widths[at]].str.strip() == "").all() and not source.has_quoted_one
        if not is_trailing_comma and holds_row_numbers(0) and body[0].is_unique:
            header = ["", *header[:-1]]  # R's write.table gives its row numbers no header
    header = frames.with_all_frames(header)
    unnamed = [n for n, name in enumerate(header) if not name and not holds_row_numbers(n)]
    _refuse_unnamed(path, body[unnamed])
    for column in body:
        if body[column].str.startswith(("'", " '")).any():
            body[column] = body[column].str.replace(_GUARDED, r"\1", regex=True)
    header = [re.sub(_GUARDED, r"\1", name) for name in header]
    return body.set_axis(header, axis=1).loc[:, [bool(name) for name in header]]


def _stacked(path: Path, sections: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Join sections by their columns' names. A column that a section lacks is empty there."""
    spellings: dict[str, str] = {}
    for section in sections:
        keys = [_spaced_key(name) for name in section.columns]
        spellings = dict(zip(keys, section.columns, strict=True)) | spellings
        section.columns = [spellings[key] for key in keys]
        _refuse_twins(str(path), section)
    return pd.concat(sections).fillna("").sort_index(kind="stable")


def _refuse_cut_off(path: Path, source: "Grid") -> None:
    """Refuse a last row that has no line break, and fewer cells than any of those before it."""
    if not source.is_open or source.widths is None:
        return
    grid, width = source.cells, source.widths[-1]
    before = [n for n in source.widths[-1 - _NEARBY : -1] if n > 1]
    is_short = before and width < min(before) and "".join(grid.iloc[-1]).strip()
    if is_short and (grid.iloc[:, width:] != "").any(axis=None):
        raise InputError(
            f"{path}, row {grid.index[-1]}: the file ends after {width} of this row's "
            f"{min(before)} cells. Was it cut off? Copy or export it again. If the row is whole, "
            "end it with a line break."
        )


def below_header(path: Path, source: "Grid", wanted: set[str]) -> pd.DataFrame:
    """Turn a grid into a table. Where the header stands again, it names the rows below it."""
    grid = source.cells
    if not any((grid[column] != "").any() for column in grid):
        raise InputError(f"{path} is empty.")
    _refuse_cut_off(path, source)
    headers = header_rows(grid, wanted)
    at, *later = headers
    if later and not frames.has_frames(headers[at]):  # an iChart has a header for each child
        rows = some_of([str(grid.index[position]) for position in later], 5)
        notify(f"{path}: the header, repeated in rows {rows}, was not taken for data.")
    if not later:
        return _named(path, source, at, headers[at], grid.iloc[at + 1 :])
    longest = max(headers.values(), key=lambda header: sum(map(bool, header)))
    alike: dict[tuple[str, ...], list[range]] = defaultdict(list)  # the rows below each header
    for start, end in zip(headers, [*later, len(grid)], strict=True):
        header = frames.continued(_as_in_first(headers[start], headers[at]), longest)
        alike[tuple(header)].append(range(start + 1, end))
    sections = []
    for names, ranges in alike.items():
        start, body = ranges[0].start - 1, grid.iloc[np.concatenate(ranges).astype(int)]
        sections.append(_named(path, source, start, list(names), body))
        lacking = wanted - set(map(header_key, names))
        if lost := [name for name in headers[at] if header_key(name) in lacking]:
            notify(
                f"{path}: the header in row {grid.index[start]} lacks {', '.join(lost)}, which is "
                f"empty in the {len(sections[-1]):,} rows that it heads."
            )
    return _stacked(path, sections) if len(sections) > 1 else sections[0]


def _refuse_twins(source: str, frame: pd.DataFrame) -> None:
    twins = frame.columns[frame.columns.duplicated()]
    refuse(f"{source} has two columns named {name!r}." for name in twins)


def respelt(source: str, frame: pd.DataFrame, known: Sequence[str]) -> pd.DataFrame:
    """Give known columns our spelling. Beside `TrackLoss`, a `Track_Loss` keeps its own.

    So does a `Condition` that says the same as the `condition` beside it.
    """
    frame = frame.set_axis([str(name).strip() for name in frame.columns], axis=1)
    _refuse_twins(source, frame)

    def is_a_copy(column: str, name: str) -> bool:
        if column == name or name not in frame:
            return False
        pairs = frame[[column, name]].drop_duplicates().astype(str).fillna("").map(fold)
        return (pairs[column] == pairs[name]).all()

    spellings = {}
    for name in known:
        if (found := find_column(frame, name)) is not None:
            spellings[_spaced_key(found)] = name
    names = {column: spellings.get(_spaced_key(column), column) for column in frame}
    frame.columns = [old if is_a_copy(old, new) else new for old, new in names.items()]
    _refuse_twins(source, frame)
    return frame
