"""Reads delimited text as a grid of text, indexed by spreadsheet row."""

import codecs
import csv
import gzip
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import csv as arrow_csv

from ..errors import InputError, notify
from .headers import find_header

_HEAD_BYTES = 100_000
_HEAD_LINES = 100
_BLOCK_BYTES = 2**22
_MAX_CELL_BYTES = 2**31 - 1
_UTF16_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE


class Grid(NamedTuple):
    cells: pd.DataFrame
    widths: np.ndarray | None = None  # each row's number of fields, in delimited text
    delimiter: str = ""
    has_quoted_one: bool = False  # a row starts with "1", as R's first row does
    is_open: bool = False  # its last line has no line break


def as_utf8(path: Path, max_bytes: int, is_private: bool = False) -> bytes:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        data = file.read(max_bytes + 1 if isinstance(file, gzip.GzipFile) else -1)
    if len(data) > max_bytes:
        raise InputError(f"{path} unpacks to over {max_bytes:,} bytes. Split it.")
    if not data.removeprefix(codecs.BOM_UTF8):
        raise InputError(f"{path} is empty.")
    return decoded(path, data, is_private)


def decoded(path: Path, data: bytes, is_private: bool = False) -> bytes:
    """Give text as UTF-8. A notice quotes nothing from a file that `is_private`."""
    from bs4 import UnicodeDammit  # slow to import

    # A byte-order mark decides, or else the first encoding that fits. charset_normalizer goes by
    # statistics, and takes short UTF-8 files with phonetic symbols for Windows-1252.
    found = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = found.unicode_markup or "", found.original_encoding or "utf-8"
    if "\0" in text:
        raise ValueError("it is not text")
    if not encoding.startswith("utf"):
        sample = re.search(r"[^,;\t\r\n]{0,20}[^\x00-\x7f][^,;\t\r\n]{0,20}", text[:_HEAD_BYTES])
        example = f", as in {sample[0]!r}" if sample and not is_private else ""
        notify(
            f"{path} is not Unicode, and was read as {encoding}{example}. If that garbles it, save "
            "it as UTF-8."
        )
    return data.removeprefix(codecs.BOM_UTF8) if encoding == "utf-8" else text.encode()


def _columns(
    data: bytes, delimiter: str, width: int, has_quoting: bool = True, block: int = _BLOCK_BYTES
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the cells, and each row's number of fields. Most rows should have `width`."""
    others: dict[int, dict[int, str]] = defaultdict(dict)

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        others[row.actual_columns][row.number] = row.text
        return "skip"

    names = [str(position) for position in range(width)]
    try:
        table = arrow_csv.read_csv(
            pyarrow.py_buffer(data or b"\n"),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=block),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                quote_char=has_quoting and '"',
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pyarrow.large_string()), check_utf8=False
            ),
        )
    except pyarrow.ArrowInvalid:
        if block >= len(data):
            raise
        return _columns(data, delimiter, width, has_quoting, len(data))  # a row outgrew the block
    widths = np.full(len(table) + sum(map(len, others.values())), width, np.int32)
    parts = []
    for n_fields, rows in others.items():
        widths[np.fromiter(rows, int) - 1] = n_fields
        text = "\n".join([*rows.values(), ""]).encode()
        part, _ = _columns(text, delimiter, n_fields, has_quoting)
        parts.append(part.set_axis(list(rows)))
    usual = table.to_pandas().set_axis(range(width), axis=1)
    usual.index = np.flatnonzero(widths == width) + 1 if others else usual.index + 1
    if not others:
        return usual, widths
    parts = sorted([usual, *parts], key=lambda part: part.index[:1].tolist())
    every = range(widths.max(initial=width))
    padded = [part.reindex(columns=every).astype(str).fillna("") for part in parts]
    return pd.concat(padded).sort_index(kind="stable"), widths


def _n_lines(data: bytes) -> int:
    return (data.count(b"\n") or data.count(b"\r")) + (not data.endswith((b"\n", b"\r")))


def _swallows_rows(cells: list[str], lines: list[str], delimiter: str, width: int) -> bool:
    """Tell whether the lines of one row look like rows, joined by two stray quotation marks."""
    if delimiter == "\t":  # a real cell of several lines has tabs only to indent them
        return any(re.search(r"\S\t", cell) and re.search("[\r\n]", cell) for cell in cells)
    return width > 1 and all(line.count(delimiter) == width - 1 for line in lines if line.strip())


def _stray_quote(data: bytes, delimiter: str, width: int) -> int | None:
    """Find the row in which a stray quotation mark opens. Arrow lets it swallow what follows."""
    lines: list[str] = []  # of the row that is being read
    row = 1

    def each_line() -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""):
            lines.append(line)
            yield line

    usual_limit = csv.field_size_limit(_MAX_CELL_BYTES)  # jsPsych puts whole videos in a cell
    try:
        for cells in csv.reader(each_line(), delimiter=delimiter, strict=True):
            if len(lines) > 1 and _swallows_rows(cells, lines, delimiter, width):
                return row
            lines.clear()
            row += 1
    except csv.Error:
        return row
    finally:
        csv.field_size_limit(usual_limit)
    return None


def _without_quoting(path: Path, data: bytes, delimiter: str, row: int) -> Grid:
    """Read a file whose quotation marks are text, as in Common Voice, or else name the row."""
    lines = data.splitlines()
    has_even_lines = len({line.count(b"\t") for line in lines if line.strip()}) == 1
    if delimiter != "\t" or b'"' in lines[0] or not has_even_lines:
        raise InputError(
            f"{path}, row {row}: a quotation mark opens a cell, and does not close it in that row. "
            'Remove it. Or put the whole cell in quotes, and double each " inside it.'
        )
    notify(f"{path}: each line is a whole row, so quotation marks were read as text (row {row}).")
    return Grid(*_columns(data, delimiter, lines[0].count(b"\t") + 1, False), delimiter)


def read_text(path: Path, data: bytes, wanted: set[str]) -> Grid:
    """Read a file's UTF-8 with the delimiter that gives a header the most `wanted` names."""
    lines = data[:_HEAD_BYTES].decode(errors="ignore").encode().splitlines(keepends=True)
    head = b"".join(lines[:_HEAD_LINES])
    heads = {delimiter: _columns(head, delimiter, 1) for delimiter in ",;\t"}
    n_wanted = {d: find_header(cells, wanted)[0] for d, (cells, _) in heads.items()}
    delimiter = max(heads, key=lambda d: (n_wanted[d], head.count(d.encode())))
    width = int(np.bincount(heads[delimiter][1][-20:]).argmax())
    has_quotes = b'"' in data
    if re.search(rb'"(?<= ")', data):  # `ball, "a, b"`: Arrow needs the space gone to see the quote
        quoted = rf'(^|[\r\n{delimiter}]) *("[^"]*(?:""[^"]*)*")'
        data = re.sub(quoted.encode(), rb"\1\2", data)
    if has_quotes and data.count(b'"') % 2 and (row := _stray_quote(data, delimiter, width)):
        return _without_quoting(path, data, delimiter, row)
    grid, widths = _columns(data, delimiter, width)
    has_long_rows = has_quotes and len(grid) < _n_lines(data)
    if has_long_rows and (row := _stray_quote(data, delimiter, int(np.bincount(widths).argmax()))):
        return _without_quoting(path, data, delimiter, row)
    has_quoted_one = any(line.startswith(b'"1"') for line in lines)
    return Grid(grid, widths, delimiter, has_quoted_one, not data.endswith((b"\n", b"\r")))


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        return b"\0" in (start := file.read(512)) and start[:2] not in _UTF16_MARKS
