"""A long text file, read a piece at a time and kept in few bytes.

As text, a tracker's samples take several times their file's size. So each piece is read as any
table is, and then its numbers are kept as numbers, and its labels as categories.
"""

import codecs
import csv
import io
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import pandas as pd
from pandas.api.types import union_categoricals

from ..errors import InputError, refuse
from . import grids
from .cells import Table
from .headers import below_header, find_header, header_key, header_rows, respelt
from .tables import MAX_ROWS, reading

PIECE_BYTES = 32_000_000
MAX_BYTES = 10_000_000_000
_ROWS_A_VALUE = 20  # a column with fewer says something of each sample, and not of its trial


def is_long(path: Path) -> bool:
    """Tell whether a file is worth reading in pieces, and is text with a byte for a line's end."""
    if not path.is_file() or path.stat().st_size < 4 * PIECE_BYTES:
        return False
    with path.open("rb") as file:
        start = file.read(100_000)
    return b"\n" in start and b"\0" not in start


def _pieces(path: Path) -> Iterator[bytes]:
    """End each piece with a line, outside any quotation."""
    with path.open("rb") as file:
        while piece := file.read(PIECE_BYTES) + file.readline():
            n_quotes, more = piece.count(b'"'), list[bytes]()
            while n_quotes % 2 and len(more) < 1000 and (line := file.readline()):
                n_quotes += line.count(b'"')
                more.append(line)
            yield grids.decoded(path, b"".join([piece, *more]).removeprefix(codecs.BOM_UTF8))


def _tables(path: Path, known: Sequence[str], hints: Sequence[str]) -> Iterator[Table]:
    """Each piece is read below the latest header, and its rows keep their numbers in the file."""
    wanted, header, n_before = set(map(header_key, [*known, *hints])), b"", 0
    for piece in _pieces(path):
        grid = grids.read_text(path, header + piece, lambda cells: find_header(cells, wanted)[0])
        grid.cells.index += n_before
        frame = respelt(str(path), below_header(path, grid, wanted), known)
        yield Table(frame, str(path), grid.delimiter)
        latest, line = max(header_rows(grid.cells, wanted)), io.StringIO()
        cells = grid.cells.iloc[latest, : None if grid.widths is None else grid.widths[latest]]
        csv.writer(line, delimiter=grid.delimiter).writerow(cells)
        header, n_before = line.getvalue().encode(), grid.cells.index[-1] - 1


def read_long(
    path: Path, known: Sequence[str], hints: Sequence[str], numbers: Collection[str]
) -> Table:
    """Read as `read_table` does, less the unknown columns that change from sample to sample."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes. Split it.")
    wanted, numeric = set(map(header_key, [*known, *hints])), set(map(header_key, numbers))
    columns: dict[str, list[pd.Series]] = {}
    rows: list[pd.Index] = []
    with reading(path):
        for table in _tables(path, known, hints):
            frame = table.frame
            if not rows:
                most = len(frame) / _ROWS_A_VALUE
                kept = (x for x in frame if header_key(x) in wanted or frame[x].nunique() <= most)
                columns = {name: [] for name in kept}
            refuse(f"{path}: a later header lacks {x!r}." for x in columns if x not in frame)
            for name, parts in columns.items():
                is_numeric = header_key(name) in numeric
                parts.append(table.numbers(name) if is_numeric else frame[name].astype("category"))
            refuse(table.faults)
            rows.append(frame.index)
            if sum(map(len, rows)) > MAX_ROWS:
                raise InputError(f"{path} has over {MAX_ROWS:,} rows. Split it.")

    def joined(parts: list[pd.Series]) -> pd.Categorical | pd.api.extensions.ExtensionArray:
        if parts[0].dtype == "category":
            return union_categoricals(parts)
        return pd.concat(parts, ignore_index=True).array

    whole = {name: joined(columns.pop(name)) for name in list(columns)}
    index = rows[0].append(rows[1:])
    return Table(pd.DataFrame(whole, index, copy=False), str(path), table.delimiter)
