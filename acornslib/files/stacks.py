"""Joins files with like columns into one table, whose faults still name their own file and row.

A table costs its columns and each step of its reading far more than its rows. So a file for each
child would otherwise cost several times as much as the same study in one file.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from ..errors import some_of
from .cells import Table
from .headers import find_column

_TELLING_ROWS = 200
_ROWS_AT_ONCE = 1_000_000


@dataclass
class Stack(Table):
    """Holds the rows of one file or more, numbered on from file to file."""

    files: list[str] = field(default_factory=list)
    offsets: list[int] = field(
        default_factory=list
    )  # by how much each one's row numbers have risen

    @classmethod
    def of(cls, table: Table, **more: Any) -> Self:
        """Take a table or another stack. `more` gives the fields of a subclass."""
        kept = {each.name: getattr(table, each.name) for each in fields(table)}
        kept.setdefault("files", [table.source])
        return cls(**kept, **more)

    def file_of(self, positions: Any = slice(None)) -> np.ndarray:
        """Give the position in `files` of each of some rows."""
        rows = self.frame.index[positions]
        if len(self.files) == 1:  # the rows of a DataFrame need not be numbers
            return np.zeros(len(rows), np.int8)
        files = np.zeros(len(rows), np.min_scalar_type(-len(self.files)))
        for at in range(0, len(rows), _ROWS_AT_ONCE):
            some = slice(at, at + _ROWS_AT_ONCE)
            files[some] = np.searchsorted(self.offsets, rows[some]) - 1
        return files

    def places(self, positions: Any) -> tuple[np.ndarray, pd.Index]:
        """Give the file that each of some rows is from, and its number there."""
        file, rows = self.file_of(positions), self.frame.index[positions]
        if len(self.files) > 1:
            rows = rows - np.take(self.offsets, file)
        return np.array(self.files, object)[file], rows

    def fault(self, row: Any, message: str) -> None:
        source = self.source
        if row is not None and len(self.files) > 1:
            file = np.searchsorted(self.offsets, row) - 1
            source, row = self.files[file], row - self.offsets[file]
        Table(self.frame, source, faults=self.faults).fault(row, message)

    def without(self, columns: Sequence[str]) -> Self:
        """Drop some columns. Their first cells still show what the file's decimal mark is."""
        heads = (self.frame[name].head(_TELLING_ROWS) for name in columns)
        copies = (pd.Series(head.tolist(), dtype=str) for head in heads if head.dtype == "str")
        converted = [*self.converted, *copies]  # a view would keep the whole column in memory
        return replace(self, frame=self.frame.drop(columns=columns), converted=converted)

    def with_columns(self, columns: dict[str, Any]) -> Self:
        return replace(self, frame=self.frame.assign(**columns))

    def take(self, positions: np.ndarray) -> Self:
        """Keep some rows, which may be repeated."""
        origins = {n: x._replace(positions=x.positions[positions]) for n, x in self.origins.items()}
        return replace(self, frame=self.frame.iloc[positions], origins=origins)


def _joined(tables: Sequence[Stack], column: str) -> Any:
    """Take a column out of each table, however it is headed. One that lacks it has empty cells."""
    parts = []
    for frame in (table.frame for table in tables):
        name = find_column(frame, column)
        empty = pd.Categorical.from_codes(np.zeros(len(frame), np.int8), pd.Index([""], dtype=str))
        parts.append(pd.Series(empty) if name is None else frame.pop(name))
    if all(part.dtype == "category" for part in parts):
        return union_categoricals(parts)
    return pd.concat(parts, ignore_index=True).array


def stacked(tables: list[Stack]) -> Stack:
    """Put files, or pieces of a file, below each other.

    It empties the list, so that each column is held twice only while it is joined.
    """
    if len(tables) == 1:
        return tables.pop()
    files, offsets, rows = list[str](), list[int](), list[pd.Index]()
    for table in tables:
        own, last = table.frame.index, rows[-1][-1] if rows else 0
        is_next_piece = files[-1:] == [table.source] and own[0] + offsets[-1] > last
        if not is_next_piece:
            files.append(table.source)
            offsets.append(last)
        rows.append(own + offsets[-1])
    columns: dict[str, Any] = {}
    for table in tables:  # each gives the columns that no earlier one had
        columns |= {name: _joined(tables, name) for name in list(table.frame)}
    frame = pd.DataFrame(columns, rows[0].append(rows[1:]), copy=False)
    whole = replace(tables[0], frame=frame, source=some_of(files, 2), files=files, offsets=offsets)
    tables.clear()
    return whole
