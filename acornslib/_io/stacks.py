"""Small text files with one header, read as one table.

A table costs its columns far more than its rows, and an iChart has hundreds of columns. So a file
for each child would otherwise cost as much as the whole study, sixty times over.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..errors import InputError, some_of
from . import grids
from .cells import Table
from .headers import below_header, find_header, header_key, respelt

_SMALL_BYTES = 1_000_000

Stack = dict[Path, list[bytes]]  # each file's lines


def _plain_lines(path: Path) -> list[bytes] | None:
    """Give a small text file's lines, if each is one row and only the first is a header."""
    if path.is_file() and path.stat().st_size < _SMALL_BYTES and not grids.is_workbook(path):
        with suppress(InputError, ValueError, OSError):  # reading it alone will say what is wrong
            lines = grids.as_utf8(path, _SMALL_BYTES).splitlines()
            has_one_header = not any(line.startswith(lines[0][:12]) for line in lines[1:])
            if has_one_header and not any(line.count(b'"') % 2 for line in lines):
                return lines
    return None


def stacks(paths: Iterable[Path], is_wanted: Callable[[bytes], bool]) -> list[Stack]:
    """Group the files that start with the very same line, if that line is wanted."""
    by_header: dict[bytes, Stack] = defaultdict(dict)
    for path in paths:
        if lines := _plain_lines(path):
            by_header[lines[0]][path] = lines
    return [stack for header, stack in by_header.items() if len(stack) > 1 and is_wanted(header)]


def read_stack(
    stack: Stack, known: Sequence[str], hints: Sequence[str]
) -> tuple[Table, np.ndarray, np.ndarray]:
    """Give the table, each row's file and its line there. Its faults name neither."""
    name, files = Path(some_of(list(map(str, stack)), 2)), list(stack.values())
    wanted = set(map(header_key, [*known, *hints]))
    text = b"\n".join([files[0][0], *(line for lines in files for line in lines[1:]), b""])
    grid = grids.read_text(name, text, lambda cells: find_header(cells, wanted)[0])
    if find_header(grid.cells, wanted)[1] or np.argmax(np.asarray(grid.widths)):
        raise InputError(f"{name}: the first line does not head every column.")
    frame = respelt(str(name), below_header(name, grid, wanted), known)
    n_before = np.cumsum([0, *(len(lines) - 1 for lines in files)])
    file = np.searchsorted(n_before[1:] + 1, frame.index)
    return Table(frame, str(name), grid.delimiter), file, frame.index.to_numpy() - n_before[file]
