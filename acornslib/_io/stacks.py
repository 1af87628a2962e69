"""Several files with one header as one table, whose faults still name their own file and row.

A table costs its columns and each step of its reading far more than its rows. So a file for each
child would otherwise cost several times as much as the same study in one file.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from ..errors import InputError, some_of
from .cells import Table
from .tables import MAX_ROWS

_TELLING_ROWS = 200


@dataclass
class Stack(Table):
    """The rows of one file or more. Each file's rows are numbered on from its offset."""

    files: list[str] = field(default_factory=list)
    offsets: list[int] = field(default_factory=lambda: [0])

    @classmethod
    def of(cls, table: Table) -> Self:
        kept = {name: getattr(table, name) for name in Table.__dataclass_fields__}
        return cls(**kept, files=[table.source])

    def file_of(self, positions: Any = slice(None)) -> np.ndarray:
        """Give the position in `files` of each of some rows."""
        rows = self.frame.index[positions]
        if len(self.files) == 1:  # the rows of a DataFrame need not be numbers
            return np.zeros(len(rows), np.int8)
        return (np.searchsorted(self.offsets, rows) - 1).astype(np.int32)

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


def _joined(parts: list[pd.Series]) -> Any:
    if all(part.dtype == "category" for part in parts):
        return union_categoricals(parts)
    return pd.concat(parts, ignore_index=True).array


def stacked(tables: list[Stack]) -> Stack:
    """Put files, or pieces of a file, below each other, with the columns that all of them have.

    It empties the list, so that each column is held twice only while it is joined.
    """
    if len(tables) == 1:
        return tables.pop()
    files: list[str] = []
    offsets: list[int] = []
    rows: list[pd.Index] = []
    for table in tables:
        if (
            not files
            or table.source != files[-1]
            or table.frame.index[0] <= rows[-1][-1] - offsets[-1]
        ):
            files.append(table.source)
            offsets.append(rows[-1][-1] if rows else 0)
        rows.append(table.frame.index + offsets[-1])
    if sum(map(len, rows)) > MAX_ROWS:
        raise InputError(f"{some_of(files, 2)}: over {MAX_ROWS:,} rows cannot be read as one.")
    shared: Sequence[str] = [x for x in tables[0].frame if all(x in each for each in tables)]
    columns = {name: _joined([each.frame.pop(name) for each in tables]) for name in shared}
    frame = pd.DataFrame(columns, rows[0].append(rows[1:]), copy=False)
    whole = replace(tables[0], frame=frame, source=some_of(files, 2), files=files, offsets=offsets)
    tables.clear()
    return whole
