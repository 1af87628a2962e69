"""Read many tables in turn, with little memory for a long file and little time for small ones."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from .cells import Table
from .disk import StrPath
from .download import Source, fetch
from .tables import read_table, table_of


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
    from . import pieces  # its libraries are slow to import

    def is_wanted(header: bytes) -> bool:
        return may_join(re.split('[\t,;"]', header.decode()))

    def lines_of(source: StrPath | pd.DataFrame) -> list[bytes]:
        is_one_of_many = len(sources) > 1 and not isinstance(source, pd.DataFrame)
        return pieces.plain_lines(Path(source), is_wanted) if is_one_of_many else []

    def read_alone(source: StrPath) -> Iterator[Table]:
        if download := downloads.get(str(source)):
            yield from (replace(x, source=str(source)) for x in read_alone(fetch(download)))
        elif pieces.is_long(Path(source)):
            yield from pieces.read_long(Path(source), known, hints)
        else:
            yield read_table(source, required=[], optional=known, hints=hints)

    texts = ((source, lines_of(source)) for source in sources)
    for header, alike in itertools.groupby(texts, lambda text: text[1][:1]):
        files = list(alike)
        if header and (together := pieces.read_together(files, known, hints)):
            yield together, True
            continue
        for source, _ in files:
            if isinstance(source, pd.DataFrame):
                yield table_of(source, known), False
            else:
                yield from ((table, True) for table in read_alone(source))
