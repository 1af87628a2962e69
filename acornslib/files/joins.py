"""Join a user's sheet to a long table, so that a fault still names the sheet's own row.

A sheet may hold birthdays, or notes on health. So no notice quotes more of it than the names by
which a row is joined.
"""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from ..errors import InputError, Notice, refuse, some_of
from .cells import MISSING, Origin
from .disk import StrPath
from .groups import AnyStack, first_rows, number_groups
from .identifiers import numbered_alike
from .stacks import Stack
from .tables import read_table, table_of

_MOST_NAMED = 12  # rows


def _listed(table: Any, positions: Iterable[int], columns: Iterable[str]) -> str:
    """Name some rows by these columns."""

    def name_of(position: int) -> str:
        cells = ", ".join(f"{name} {str(table.frame[name].iloc[position])!r}" for name in columns)
        (file,), (row,) = table.places([position])
        return f"{cells} ({f'{file}, ' * (len(table.files) > 1)}row {row})".strip()

    names = [name_of(x) if n < _MOST_NAMED else "" for n, x in enumerate(positions)]
    return some_of(names, _MOST_NAMED)


class Sheet:
    """Joins one sheet to any number of tables, and keeps track of the rows that were used.

    `keys` map a table's columns to the sheet's. `rows` hold a position in the sheet for each row of
    the table.

    Args:
        source: A file, or a DataFrame.
        of: What its rows are, such as `trials`.
        known: The columns that must not stand twice, however they are spelt.
        advice: What else a user can do about a row that the sheet lacks.
    """

    def __init__(
        self, source: StrPath | pd.DataFrame, of: str, known: Sequence[str], advice: str
    ) -> None:
        self._source, self.of, self._known, self._advice = source, of, known, advice
        self._table: Stack | None = None
        self._columns: dict[str, pd.Categorical] = {}
        self._matched: set[int] = set()  # the positions of the rows that were used
        self._keys: list[str] = []  # the columns that name a row

    def read(self, hints: Sequence[str] = ()) -> Stack:
        """Give the sheet's cells. The first call reads them, and its `hints` find the header."""
        if self._table is None:
            if isinstance(self._source, pd.DataFrame):
                table = table_of(self._source, self._known)
                table.source = f"The sheet of {self.of}"
            else:
                path, known = Path(self._source), self._known
                table = read_table(path, required=[], optional=known, hints=hints, is_private=True)
            self._table = Stack.of(table)
        return self._table

    def column(self, name: str) -> pd.Categorical:
        """Read a column once, for all the tables that it serves."""
        if name not in self._columns:
            with warnings.catch_warnings(action="ignore", category=Notice):  # they quote cells
                self._columns[name] = self.read().labels(name, required=False, merge=True)
        return self._columns[name]

    def matches(self, table: Stack, keys: Mapping[str, str]) -> tuple[np.ndarray, pd.DataFrame]:
        """Group a table's rows by the keys, and pair each `group` with each `row` that fits it."""
        sheet, labels = self.read(), [table.labels(name, required=False) for name in keys]
        group = number_groups(np.zeros(len(table.frame), np.int32), *labels)
        first = first_rows(group)
        groups = pd.DataFrame({"group": range(len(first)), "all": 0})
        rows = pd.DataFrame({"row": range(len(sheet.frame)), "all": 0})
        for n, name in enumerate(keys.values()):
            ours, theirs = labels[n], self.column(name)
            our_numbers, their_numbers = numbered_alike(ours.categories, theirs.categories)
            groups[n], rows[n] = our_numbers[ours.codes[first]], their_numbers[theirs.codes]
        pairs = groups.merge(rows, how="left")[["group", "row"]]
        if len(lacking := first[pairs.group[pairs.row.isna()]]):
            raise InputError(
                f"{sheet.source} has no row for {_listed(table, lacking, keys)} of "
                f"{table.source}. The two are joined on {', '.join(keys)}: add the rows, or "
                f"rename a column that is not meant for that. {self._advice}"
            )
        self._keys = list(keys.values())
        self._matched.update(pairs.row)
        return group, pairs

    def rows_for(self, table: Stack, keys: Mapping[str, str]) -> np.ndarray:
        """Find the one row of the sheet that fits each row of a table."""
        sheet, (group, pairs) = self.read(), self.matches(table, keys)
        twice = pairs[pairs.group.duplicated(keep=False)].groupby("group").row
        refuse(
            f"{sheet.source}: {_listed(sheet, [rows.iloc[0]], keys.values())} stands "
            f"again in row {sheet.frame.index[rows.iloc[1]]}. Keep one, or add a column that "
            f"tells them apart and that {table.source} has too."
            for _, rows in twice
        )
        return pairs.row.to_numpy(np.min_scalar_type(len(sheet.frame)))[group]

    def add(self, table: AnyStack, rows: np.ndarray, columns: Mapping[str, str]) -> AnyStack:
        """Add some of the sheet's columns to a table, each under the name that maps to it."""
        origins = {ours: Origin(self.read(), theirs, rows) for ours, theirs in columns.items()}
        table = table.with_columns({x: self.column(theirs)[rows] for x, theirs in columns.items()})
        return replace(table, origins=table.origins | origins)

    def overwrite(
        self, table: AnyStack, rows: np.ndarray, ours: str, theirs: str, is_taken: np.ndarray
    ) -> AnyStack:
        """Take the sheet's cells in some rows of a column that both have."""
        if not is_taken.any():
            return table
        both = union_categoricals([table.labels(ours, required=False), self.column(theirs)[rows]])
        return table.with_columns({ours: both[np.arange(len(rows)) + len(rows) * is_taken]})

    def fill_in(
        self, table: AnyStack, rows: np.ndarray, ours: str, theirs: str, unset: Sequence[str] = ()
    ) -> AnyStack:
        """Fill a column's cells that are empty or `unset`. In the rest, the two must agree."""
        own, other = table.labels(ours, required=False), self.column(theirs)[rows]
        is_blank, says_nothing = (
            x.categories.str.lower().isin([*MISSING, *unset])[x.codes] for x in (own, other)
        )
        our_numbers, their_numbers = numbered_alike(own.categories, other.categories)
        differs = our_numbers[own.codes] != their_numbers[other.codes]
        if len(wrong := np.flatnonzero(differs & ~is_blank & ~says_nothing)):
            sheet = self.read()
            home, name, places = table.origins.get(ours) or (table, ours, np.arange(len(rows)))
            raise InputError(
                f"{sheet.source} has {_listed(sheet, rows[wrong[:1]], [theirs])} where "
                f"{home.source} has {_listed(home, places[wrong[:1]], [name])}. Mend one of "
                "the two, or give the sheet's column another heading."
            )
        return self.overwrite(table, rows, ours, theirs, is_blank & ~says_nothing)

    def unused(self) -> str:
        """Name the rows that fitted no table."""
        sheet = self.read()
        return _listed(sheet, sorted(set(range(len(sheet.frame))) - self._matched), self._keys)
