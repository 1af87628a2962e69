"""A lab's sheet of trials or of children, joined to the looks on the columns that they share.

Such sheets hold birthdays and notes on health, and a report shows notices. So no notice quotes
more of a sheet than the name by which a row is joined.
"""

import functools
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._io.cells import Origin, Table, same_name
from ..._io.headers import find_column
from ..._io.tables import read_table, table_of
from ...errors import InputError, Notice, notify, refuse, some_of
from ..options import SheetSource
from ..samples import first_rows, number_groups

_KEYS = ["participant", "child", "trial", "item"]  # a sheet may head its columns by these roles
_MOST_NAMED = 12  # rows


@functools.lru_cache(16)  # a sheet is joined to one file after another
def _spelt(names: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """Give the names folded, and as numbers: a spreadsheet saves `007` as `7`."""

    def as_number(name: str) -> str:
        is_number = re.fullmatch(r"\d{1,12}([.,]\d+)?", name)
        return f"{float(name.replace(',', '.')):.15g}" if is_number else name

    folded = [same_name(name) for name in names]
    return folded, list(map(as_number, folded))


def _comparable(ours: pd.Index, theirs: pd.Index) -> list[list[str]]:
    """Spell two columns' names alike: as numbers, unless that makes two names one."""
    spellings = [_spelt(tuple(each.tolist())) for each in (ours, theirs)]
    merges_none = all(len(set(names)) == len(set(numbers)) for names, numbers in spellings)
    return [numbers if merges_none else names for names, numbers in spellings]


def _listed(table: Table, positions: Sequence[int], columns: Sequence[str]) -> str:
    """Name some rows by these columns."""

    def name_of(position: int) -> str:
        cells = ", ".join(f"{name} {str(table.frame[name].iloc[position])!r}" for name in columns)
        return f"{cells} (row {table.frame.index[position]})".strip()

    names = [name_of(x) if n < _MOST_NAMED else "" for n, x in enumerate(positions)]
    return some_of(names, _MOST_NAMED)


class Sheet:
    """A sheet is read when the looks' columns are known, since those tell its header."""

    def __init__(self, source: SheetSource, of: str, known: Sequence[str]) -> None:
        self._source, self._of, self._known = source, of, known
        self._table: Table | None = None
        self._columns: dict[str, pd.Categorical] = {}
        self._matched: set[int] = set()  # the positions of the rows that have looks
        self._key: list[str] = []  # the column that names a row

    def read(self, hints: Sequence[str]) -> Table:
        if self._table is None:
            if isinstance(self._source, pd.DataFrame):
                self._table = table_of(self._source, self._known)
                self._table.source = f"The sheet of {self._of}"
            else:
                path, known = Path(self._source), self._known
                self._table = read_table(
                    path, required=[], optional=known, hints=hints, is_private=True
                )
        return self._table

    def shared(self, table: Table, roles: Mapping[str, str]) -> dict[str, str]:
        """Give the sheet's column for each of the looks'. It may use a role's name: `trial`."""
        sheet = self.read([*table.frame, *roles])
        found = {name: find_column(sheet.frame, name) for name in table.frame}
        for role, name in [*roles.items(), ("child", roles["participant"])]:
            if name in table and not found[name] and not find_column(table.frame, role):
                found[name] = find_column(sheet.frame, role)
        return {ours: theirs for ours, theirs in found.items() if theirs}

    def matches(self, table: Table, shared: Mapping[str, str]) -> tuple[np.ndarray, pd.DataFrame]:
        """Group the looks' rows by the shared columns, and pair each `group` with each `row`."""
        sheet, group = self.read([]), np.zeros(len(table.frame), np.int32)
        labels = [table.labels(name, required=False) for name in shared]
        for each in labels:
            group = number_groups(group, each)
        first = first_rows(group)
        groups = pd.DataFrame({"group": range(len(first)), "all": 0})
        rows = pd.DataFrame({"row": range(len(sheet.frame)), "all": 0})
        for n, (ours, name) in enumerate(zip(labels, shared.values(), strict=True)):
            theirs = self._column(name)
            our_keys, their_keys = _comparable(ours.categories, theirs.categories)
            numbers = pd.factorize(np.array([*our_keys, *their_keys], object))[0]
            groups[n] = numbers[ours.codes[first]]
            rows[n] = numbers[len(our_keys) :][theirs.codes[rows.row]]
            rows = rows[rows[n].isin(groups[n])]  # one child's file needs little of the sheet
        pairs = groups.merge(rows, how="left")[["group", "row"]]
        if len(lacking := first[pairs.group[pairs.row.isna()]]):
            raise InputError(
                f"{sheet.source} has no row for {_listed(table, list(lacking), list(shared))} of "
                f"{table.source}. The two are joined on {', '.join(shared)}: add the rows, or "
                "rename a column that is not meant for that. To leave some out, mark them in a "
                "column, and give --exclude COLUMN=VALUE."
            )
        self._key = list(shared.values())[:1]
        self._matched.update(pairs.row)
        return group, pairs

    def _column(self, name: str) -> pd.Categorical:
        """Read a column once, for all the files that it serves."""
        if name not in self._columns:
            with warnings.catch_warnings(action="ignore", category=Notice):  # they quote cells
                self._columns[name] = self.read([]).labels(name, required=False, merge=True)
        return self._columns[name]

    def added_to(self, table: Table, rows: np.ndarray, names: Mapping[str, str]) -> Table:
        """Give each row of the looks the cells of one of the sheet's. `names` maps ours to its."""
        frame = table.frame.assign(**{x: self._column(name)[rows] for x, name in names.items()})
        origins = {x: Origin(self.read([]), name, rows) for x, name in names.items()}
        return Table(frame, table.source, table.delimiter, origins=table.origins | origins)

    def others(self, shared: Mapping[str, str]) -> dict[str, str]:
        return {name: name for name in self.read([]).frame if name not in shared.values()}

    def joined(self, table: Table, roles: Mapping[str, str]) -> Table:
        """Add the sheet's columns to each row of the looks."""
        shared, sheet = self.shared(table, roles), self.read([])
        if not shared:
            like = [x for x in map(roles.get, ("participant", "trial")) if x and x in table]
            raise InputError(
                f"{sheet.source} shares no column with {table.source}, so the two cannot be "
                f"joined. Give it one that is headed {' or '.join(map(repr, like))}."
            )
        group, pairs = self.matches(table, shared)
        twice = pairs[pairs.group.duplicated(keep=False)].groupby("group").row
        refuse(
            f"{sheet.source}: {_listed(sheet, [rows.iloc[0]], list(shared.values()))} stands "
            f"again in row {sheet.frame.index[rows.iloc[1]]}. Keep one, or add a column that "
            f"tells them apart and that {table.source} has too."
            for _, rows in twice
        )
        return self.added_to(table, pairs.row.to_numpy(np.int32)[group], self.others(shared))

    def notify_of_unused(self) -> None:
        sheet = self.read([])
        if unused := sorted(set(range(len(sheet.frame))) - self._matched):
            notify(f"{sheet.source}: no looks match {_listed(sheet, unused, self._key)}.")


class Sheets(NamedTuple):
    participants: Sheet | None
    trials: Sheet | None

    def joined(self, table: Table, roles: Mapping[str, str]) -> Table:
        """The children's comes first: it may name the order by which the trials' is joined."""
        keys = {role: roles[role] for role in _KEYS if role in roles}
        for sheet in filter(None, self):
            table = sheet.joined(table, keys)
        return table
