"""Reads many tables in batches of a handy size: it cuts a long file, and joins small ones."""

import codecs
import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError, some_of
from . import grids
from .cells import Table
from .disk import StrPath
from .download import Source, fetch
from .headers import below_header, find_header, header_key, header_rows, respelt
from .stacks import Stack
from .tables import MAX_ROWS, read_table, reading, table_of

PIECE_BYTES = 32_000_000
MAX_BYTES = 10_000_000_000
_SMALL_BYTES = 1_000_000


def is_long(path: Path) -> bool:
    """Tell whether a file is worth reading in pieces, and is text with a byte for a line's end."""
    if not path.is_file() or path.stat().st_size < 4 * PIECE_BYTES:
        return False
    with path.open("rb") as file:
        start = file.read(100_000)
    return b"\n" in start and b"\0" not in start


def _pieces(path: Path) -> Iterator[bytes]:
    """Yield a file's pieces as UTF-8. Each ends with a line, outside any quotation."""
    with path.open("rb") as file:
        while piece := file.read(PIECE_BYTES) + file.readline():
            n_quotes, more = piece.count(b'"'), list[bytes]()
            while n_quotes % 2 and len(more) < 1000 and (line := file.readline()):
                n_quotes += line.count(b'"')
                more.append(line)
            yield grids.decoded(path, b"".join([piece, *more]).removeprefix(codecs.BOM_UTF8))


def read_long(path: Path, known: Sequence[str], hints: Sequence[str]) -> Iterator[Table]:
    """Read each piece below the latest header. Its rows keep their numbers in the file."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes. Split it.")
    wanted, header, n_before = set(map(header_key, [*known, *hints])), b"", 0
    for piece in _pieces(path):
        with reading(path):
            grid = grids.read_text(path, header + piece, wanted)
            grid.cells.index += n_before
            frame = respelt(str(path), below_header(path, grid, wanted), known)
        latest, line = max(header_rows(grid.cells, wanted)), io.StringIO()
        cells = grid.cells.iloc[latest, : None if grid.widths is None else grid.widths[latest]]
        csv.writer(line, delimiter=grid.delimiter).writerow(cells)
        header, n_before = line.getvalue().encode(), grid.cells.index[-1] - 1
        if n_before > MAX_ROWS:
            raise InputError(f"{path} has over {MAX_ROWS:,} rows. Split it.")
        yield Table(frame, str(path), grid.delimiter)


def plain_lines(path: Path, may_join: Callable[[list[str]], bool]) -> list[bytes]:
    """Give a small text file's lines, if `may_join` accepts its header and each row is a line."""
    if path.is_file() and path.stat().st_size < _SMALL_BYTES and not grids.is_workbook(path):
        with suppress(InputError, ValueError, OSError):  # reading it alone will say what is wrong
            text = grids.as_utf8(path, _SMALL_BYTES)
            header, *rows = text.splitlines()
            if not may_join(re.split('[\t,;"]', header.decode())):
                return []
            has_one_header = not any(row.startswith(header[:12]) for row in rows)
            has_whole_rows = not any(line.count(b'"') % 2 for line in [header, *rows])
            is_closed = text.endswith((b"\n", b"\r"))  # or else it may have been cut off
            if rows and has_one_header and has_whole_rows and is_closed:
                return [header, *rows]
    return []


def read_together(
    files: Sequence[tuple[object, list[bytes]]], known: Sequence[str], hints: Sequence[str]
) -> Stack | None:
    """Read the `plain_lines` of files with one header. Give None if a file needs reading alone."""
    names, lines = [str(path) for path, _ in files], [each for _, each in files]
    name, wanted = Path(some_of(names, 2)), set(map(header_key, [*known, *hints]))
    later = (line for each in lines[1:] for line in [b"", *each[1:]])  # rows keep their numbers
    with suppress(ValueError):
        text = b"\n".join([*lines[0], *later, b""])
        grid = grids.read_text(name, text, wanted)
        if find_header(grid.cells, wanted)[1] or np.argmax(np.asarray(grid.widths)):
            return None  # the first line does not head every column
        frame = respelt(str(name), below_header(name, grid, wanted), known)
        offsets = np.cumsum([0, *map(len, lines[:-1])]).tolist()
        stack = Stack(frame, str(name), grid.delimiter, files=names, offsets=offsets)
        return stack if len(np.unique(stack.file_of())) == len(files) else None
    return None


def read_tables(
    sources: Sequence[StrPath | pd.DataFrame],
    downloads: Mapping[str, Source],
    known: Sequence[str],
    hints: Sequence[str],
    may_join: Callable[[list[str]], bool],
) -> Iterator[tuple[Table, bool]]:
    """Give each table, and whether it is a file's. A long file comes in pieces.

    Args:
        sources: Files, DataFrames, and names of `downloads`.
        known: As `optional` in `read_table`.
        hints: As in `read_table`.
        may_join: Tells from their headings whether small files may be read as one `Stack`.
    """

    def lines_of(source: StrPath | pd.DataFrame) -> list[bytes]:
        is_one_of_many = len(sources) > 1 and not isinstance(source, pd.DataFrame)
        return plain_lines(Path(source), may_join) if is_one_of_many else []

    def read_alone(source: StrPath) -> Iterator[Table]:
        if download := downloads.get(str(source)):
            yield from (replace(x, source=str(source)) for x in read_alone(fetch(download)))
        elif is_long(Path(source)):
            yield from read_long(Path(source), known, hints)
        else:
            yield read_table(source, required=[], optional=known, hints=hints)

    texts = ((source, lines_of(source)) for source in sources)
    for header, alike in itertools.groupby(texts, lambda text: text[1][:1]):
        files = list(alike)
        if header and (together := read_together(files, known, hints)):
            yield together, True
            continue
        for source, _ in files:
            if isinstance(source, pd.DataFrame):
                yield table_of(source, known), False
            else:
                yield from ((table, True) for table in read_alone(source))
