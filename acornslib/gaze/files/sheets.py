"""Decide by which columns a lab's sheet of trials or of children is joined to the looks."""

from collections.abc import Container, Mapping, Sequence

import numpy as np
import pandas as pd

from ...errors import InputError, refuse
from ...files.headers import find_column
from ...files.identifiers import names_people
from ...files.joins import Sheet
from ..options import SampleOptions
from .layouts import DESCRIBING, HINTS, GazeTable, known_columns

_NAMING = ["participant", "child", "session", "trial"]
_TO_LEAVE_OUT = "To leave one out, give it a row with yes in a column headed excluded."


def sheets_of(options: SampleOptions) -> list[Sheet]:
    """List the sheets. The children's comes first: it may name the order that each child saw."""
    given = {"participants": options.participants, "trials": options.trials}
    known = known_columns(options)
    return [Sheet(x, of, known, _TO_LEAVE_OUT) for of, x in given.items() if x is not None]


def shared_columns(sheet: Sheet, table: GazeTable) -> dict[str, str]:
    """Give the sheet's column for each of the looks'. It may be headed by a role: `trial`."""
    headings = sheet.read([*table.frame, *HINTS]).frame
    found = {name: find_column(headings, name) for name in table.frame}
    roles = {role: table.roles[role] for role in [*_NAMING, *DESCRIBING] if role in table.roles}
    for role, name in [*roles.items(), ("child", table.roles["participant"])]:
        theirs = find_column(headings, role)
        if name in table and not found[name] and theirs not in found.values():
            found[name] = theirs
    return {ours: theirs for ours, theirs in found.items() if theirs}


def require_children(sheet: Sheet, table: GazeTable, keys: Mapping[str, str]) -> None:
    """Refuse a join that passes over the sheet's IDs: a child would get another's row."""
    own = table.roles["participant"]
    if {own, table.roles["child"]} & keys.keys() or any(map(names_people, keys)):
        return
    ids = [name for name in sheet.read().frame if names_people(name)]
    if sheet.of == "trials":  # a sheet for all children, or the log of the only one
        n_children = len(table.labels(own, required=False).categories)
        ids = [x for x in ids if max(n_children, len(sheet.column(x).categories)) > 1]
        if not ids:
            return
    raise InputError(
        f"{sheet.read().source} shares no column of children with {table.source}. Give it one that "
        f"is headed {own!r}." + "".join(f" If {x!r} holds no IDs, head it otherwise." for x in ids)
    )


def with_cells(
    sheet: Sheet, table: GazeTable, rows: np.ndarray, shared: dict[str, str], keys: Container[str]
) -> GazeTable:
    """Add the cells of some of the sheet's rows to the looks. Either may exclude a trial."""
    roles, cells = table.roles, sheet.read()
    for ours, theirs in shared.items():
        if ours == roles["excluded"]:
            table = sheet.overwrite(table, rows, ours, theirs, cells.flags(theirs)[rows] == 1)
            refuse(cells.faults)
        elif ours not in keys:
            unset = ["0", "0.0"] if ours == roles["age_months"] else []  # as peyecoder has no age
            table = sheet.fill_in(table, rows, ours, theirs, unset)
    new = {name: name for name in cells.frame if name not in shared.values()}
    if not table.has("trial") and (heading := find_column(new, "trial")):
        new[roles["trial"]] = new.pop(heading)  # whatever this layout calls it
    return sheet.add(table, rows, new)


def joined(table: GazeTable, sheets: Sequence[Sheet]) -> GazeTable:
    """Join sheets on the columns that name a child or a trial, or on all if those do not tell."""
    for sheet in sheets:
        shared, roles = shared_columns(sheet, table), table.roles
        keys = {x: shared[x] for x in map(roles.get, _NAMING) if x and x in shared}
        if not keys or pd.DataFrame({x: sheet.column(x) for x in keys.values()}).duplicated().any():
            keys = {ours: theirs for ours, theirs in shared.items() if ours != roles["excluded"]}
        if not keys:
            raise InputError(
                f"{sheet.read().source} shares no column with {table.source}, so the two cannot be "
                f"joined. Give it one that is headed {roles['participant']!r} or 'trial'."
            )
        require_children(sheet, table, keys)
        table = with_cells(sheet, table, sheet.rows_for(table, keys), shared, keys)
    return table
