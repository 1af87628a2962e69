"""A lab's sheet of trials or of children, joined to the looks on the columns that they share.

Such sheets hold birthdays and notes on health. So no notice quotes more of a sheet than the names
by which a row is joined.
"""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from ...errors import InputError, Notice, notify, refuse, some_of
from ...files.cells import MISSING, Origin, same_name
from ...files.headers import find_column
from ...files.stacks import Stack
from ...files.tables import read_table, table_of
from ..options import SampleOptions, Source
from .layouts import DESCRIBING, HINTS, Layout, names_people
from .parts import first_rows, number_groups

_NAMING = ["participant", "child", "session", "trial"]
_MOST_NAMED = 12  # rows


def _comparable(ours: pd.Index, theirs: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """Number two columns' names alike. A spreadsheet saves `007` as `7`, so that is one name."""

    def as_number(name: str) -> str:
        is_number = re.fullmatch(r"\d{1,12}([.,]\d+)?", name)
        return f"{float(name.replace(',', '.')):.15g}" if is_number else name

    names = [[same_name(name) for name in each] for each in (ours, theirs)]
    numbers = [list(map(as_number, each)) for each in names]
    merges_none = all(len(set(a)) == len(set(b)) for a, b in zip(names, numbers, strict=True))
    first, second = numbers if merges_none else names
    codes = pd.factorize(np.array([*first, *second], object))[0]
    return codes[: len(first)], codes[len(first) :]


def _listed(table: Any, positions: Iterable[int], columns: Sequence[str]) -> str:
    """Name some rows by these columns."""

    def name_of(position: int) -> str:
        cells = ", ".join(f"{name} {str(table.frame[name].iloc[position])!r}" for name in columns)
        (file,), (row,) = table.places([position])
        return f"{cells} ({f'{file}, ' * (len(table.files) > 1)}row {row})".strip()

    names = [name_of(x) if n < _MOST_NAMED else "" for n, x in enumerate(positions)]
    return some_of(names, _MOST_NAMED)


class Sheet:
    """A sheet is read when the looks' columns are known, since those tell its header."""

    def __init__(self, source: Source, of: str, known: Sequence[str]) -> None:
        self._source, self._of, self._known = source, of, known
        self._table: Stack | None = None
        self._columns: dict[str, pd.Categorical] = {}
        self._matched: set[int] = set()  # the positions of the rows that have looks
        self._keys: list[str] = []  # the columns that name a row

    def read(self, hints: Sequence[str] = ()) -> Stack:
        if self._table is None:
            if isinstance(self._source, pd.DataFrame):
                table = table_of(self._source, self._known)
                table.source = f"The sheet of {self._of}"
            else:
                path, known, hints = Path(self._source), self._known, [*hints, *HINTS]
                table = read_table(path, required=[], optional=known, hints=hints, is_private=True)
            self._table = Stack.of(table)
        return self._table

    def _column(self, name: str) -> pd.Categorical:
        """Read a column once, for all the files that it serves."""
        if name not in self._columns:
            with warnings.catch_warnings(action="ignore", category=Notice):  # they quote cells
                self._columns[name] = self.read().labels(name, required=False, merge=True)
        return self._columns[name]

    def shared(self, table: Stack, names: Mapping[str, str]) -> dict[str, str]:
        """Give the sheet's column for each of the looks'. It may be headed by a role: `trial`."""
        sheet = self.read(list(table.frame))
        found = {name: find_column(sheet.frame, name) for name in table.frame}
        roles = {role: names[role] for role in [*_NAMING, *DESCRIBING] if role in names}
        for role, name in [*roles.items(), ("child", names["participant"])]:
            theirs = find_column(sheet.frame, role)
            if name in table and not found[name] and theirs not in found.values():
                found[name] = theirs
        return {ours: theirs for ours, theirs in found.items() if theirs}

    def keys(self, shared: Mapping[str, str], names: Mapping[str, str]) -> dict[str, str]:
        """Join on the columns that name a child or a trial, or on all if those leave a choice."""
        naming = {x: shared[x] for x in (names.get(role, "") for role in _NAMING) if x in shared}
        rows = pd.DataFrame({name: self._column(name) for name in naming.values()})
        if naming and not rows.duplicated().any():
            return naming
        return {ours: theirs for ours, theirs in shared.items() if ours != names["excluded"]}

    def _require_children(
        self, table: Stack, keys: Mapping[str, str], names: Mapping[str, str]
    ) -> None:
        """Refuse a join that passes over the sheet's IDs: a child would get another's row."""
        sheet, own = self.read(), names["participant"]
        if {own, names["child"]} & keys.keys() or any(map(names_people, keys)):
            return
        ids = [name for name in sheet.frame if names_people(name)]
        if self._of == "trials":  # a sheet for all children, or the log of the only one
            n_children = len(table.labels(own, required=False).categories)
            ids = [x for x in ids if max(n_children, len(self._column(x).categories)) > 1]
            if not ids:
                return
        raise InputError(
            f"{sheet.source} shares no column of children with {table.source}. Give it one that is "
            f"headed {own!r}." + "".join(f" If {x!r} holds no IDs, head it otherwise." for x in ids)
        )

    def matches(
        self, table: Stack, keys: Mapping[str, str], names: Mapping[str, str]
    ) -> tuple[np.ndarray, pd.DataFrame]:
        """Group the looks' rows by some columns, and pair each `group` with each `row`."""
        self._require_children(table, keys, names)
        sheet, labels = self.read(), [table.labels(name, required=False) for name in keys]
        group = number_groups(np.zeros(len(table.frame), np.int32), *labels)
        first = first_rows(group)
        groups = pd.DataFrame({"group": range(len(first)), "all": 0})
        rows = pd.DataFrame({"row": range(len(sheet.frame)), "all": 0})
        for n, name in enumerate(keys.values()):
            ours, theirs = labels[n], self._column(name)
            our_numbers, their_numbers = _comparable(ours.categories, theirs.categories)
            groups[n], rows[n] = our_numbers[ours.codes[first]], their_numbers[theirs.codes]
        pairs = groups.merge(rows, how="left")[["group", "row"]]
        if len(lacking := first[pairs.group[pairs.row.isna()]]):
            raise InputError(
                f"{sheet.source} has no row for {_listed(table, lacking, list(keys))} of "
                f"{table.source}. The two are joined on {', '.join(keys)}: add the rows, or "
                "rename a column that is not meant for that. To leave one out, give it a row "
                "with yes in a column headed excluded."
            )
        self._keys = list(keys.values())
        self._matched.update(pairs.row)
        return group, pairs

    def _merged(self, table: Stack, rows: np.ndarray, ours: str, theirs: str, role: str) -> Stack:
        """Take a column that both have. Either may exclude a trial; in all else they must agree."""
        sheet = self.read()
        own, other = table.labels(ours, required=False), self._column(theirs)[rows]
        blanks = [*MISSING, *["0", "0.0"] * (role == "age_months")]  # as peyecoder has no age
        is_blank = own.categories.str.lower().isin(blanks)[own.codes]
        says_nothing = other.categories.str.lower().isin(blanks)[other.codes]
        is_taken = is_blank & ~says_nothing
        if role == "excluded":
            is_taken = sheet.flags(theirs)[rows] == 1
            refuse(sheet.faults)
        else:
            our_numbers, their_numbers = _comparable(own.categories, other.categories)
            differs = our_numbers[own.codes] != their_numbers[other.codes]
            if len(wrong := np.flatnonzero(differs & ~is_blank & ~says_nothing)):
                home, name, places = table.origins.get(ours) or (table, ours, np.arange(len(rows)))
                raise InputError(
                    f"{sheet.source} has {_listed(sheet, rows[wrong[:1]], [theirs])} where "
                    f"{home.source} has {_listed(home, places[wrong[:1]], [name])}. Mend one of "
                    "the two, or give the sheet's column another heading."
                )
        if not is_taken.any():
            return table
        both = union_categoricals([own, other])
        return table.with_columns({ours: both[np.arange(len(rows)) + len(rows) * is_taken]})

    def added_to(
        self, table: Stack, rows: np.ndarray, names: Mapping[str, str], keys: Mapping[str, str]
    ) -> Stack:
        """Give each row of the looks the cells of one of the sheet's rows."""
        shared, roles = self.shared(table, names), {name: role for role, name in names.items()}
        for ours, theirs in shared.items():
            if ours not in keys:
                table = self._merged(table, rows, ours, theirs, roles.get(ours, ""))
        new = {name: name for name in self.read().frame if name not in shared.values()}
        if names["trial"] not in table and (heading := find_column(new, "trial")):
            new[names["trial"]] = new.pop(heading)  # whatever this layout calls it
        origins = {ours: Origin(self.read(), theirs, rows) for ours, theirs in new.items()}
        table = table.with_columns({x: self._column(theirs)[rows] for x, theirs in new.items()})
        return replace(table, origins=table.origins | origins)

    def joined(self, table: Stack, names: Mapping[str, str]) -> Stack:
        """Add the sheet's columns to each row of the looks."""
        keys, sheet = self.keys(self.shared(table, names), names), self.read()
        if not keys:
            raise InputError(
                f"{sheet.source} shares no column with {table.source}, so the two cannot be "
                f"joined. Give it one that is headed {names['participant']!r} or 'trial'."
            )
        group, pairs = self.matches(table, keys, names)
        twice = pairs[pairs.group.duplicated(keep=False)].groupby("group").row
        refuse(
            f"{sheet.source}: {_listed(sheet, [rows.iloc[0]], list(keys.values()))} stands "
            f"again in row {sheet.frame.index[rows.iloc[1]]}. Keep one, or add a column that "
            f"tells them apart and that {table.source} has too."
            for _, rows in twice
        )
        rows = pairs.row.to_numpy(np.min_scalar_type(len(sheet.frame)))[group]
        return self.added_to(table, rows, names, keys)

    def notify_of_unused(self) -> None:
        sheet = self.read()
        if unused := sorted(set(range(len(sheet.frame))) - self._matched):
            notify(f"{sheet.source}: no looks match {_listed(sheet, unused, self._keys)}.")


class Sheets(NamedTuple):
    """The children's sheet comes first: it may name the order by which the trials' is joined."""

    participants: Sheet | None
    trials: Sheet | None

    def joined(self, table: Stack, layout: Layout, options: SampleOptions) -> Stack:
        for sheet in filter(None, self):
            table = sheet.joined(table, layout.columns_in(table, options))
        return table
