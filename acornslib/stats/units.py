"""What counts once in a test, and whether the test is paired. Every analysis decides it here."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from .._io import parameters as p
from .._io.cells import same_name
from .._io.names import tidied
from .._io.tables import column_names
from ..errors import InputError, notify, refuse, some_of, suggest

LEAST_PAIRED = 0.2  # of the units must have both levels, for a test to be paired unasked
NO_SPREAD = 1e-9  # a standard deviation below this share of the values is rounding

Over = str | Sequence[str] | None


def _is_blank(cells: pd.Series) -> pd.Series:
    return cells.isna() | (cells == "")


def with_units(table: pd.DataFrame, over: Over, *others: str) -> tuple[pd.DataFrame, list[str]]:
    """Give the table with tidy names, and the columns that name a unit.

    Unless told, that is the child, or else the participant. A table with no `seed` is told nothing
    by that default.
    """
    column_names(table, others)
    if over is None or (over == "seed" and "seed" not in table):
        if "child" in table and not _is_blank(table.child).all():
            if "participant" in table and (is_blank := _is_blank(table.child)).any():
                names = table.child.astype(str).mask(is_blank, table.participant.astype(str))
                table = table.assign(child=names)
            has_labs = "dataset" in table and not _is_blank(table.dataset).any()
            over = ["dataset", "child"] if has_labs and "dataset" not in others else "child"
        elif "participant" in table or (over is None and "seed" not in table):
            over = "participant"
        elif over is None:
            raise InputError("There is no participant. For a model: --unit seed, or over='seed'.")
    if not (over := column_names(table, over)):
        raise InputError("over must name the unit that is sampled, such as seed or participant.")
    table = tidied(table, dict.fromkeys([*over, *others]))
    if "participant" in over and "child" in table and "child" not in over:
        visits = table[~_is_blank(table.child)].groupby("child").participant.nunique()
        if n := (visits > 1).sum():
            notify(
                f"{n:,} children have several visits, and each visit counts as another child, "
                "which makes a test too sure. To count a child once, take child as the unit."
            )
    return table, over


def require_units(table: pd.DataFrame, over: Sequence[str]) -> None:
    refuse(f"Some rows have no {n}, and so no unit." for n in over if _is_blank(table[n]).any())


def with_levels(table: pd.DataFrame, name: str, levels: Any) -> tuple[pd.DataFrame, list[Any]]:
    """Keep the rows of two levels, and spell those as the table does: `"20"` may be a number.

    `1A+1B` pools two values into one level, unless it is a value itself.
    """
    found = table[name].dropna().unique().tolist()
    spellings = {same_name(x): x for x in found}

    def values_of(level: Any) -> list[Any]:
        is_one = level in found or same_name(level) in spellings
        parts = [level] if is_one else [x.strip() for x in str(level).split("+")]
        return [x if x in found else spellings.get(same_name(x), x) for x in parts]

    is_list = not isinstance(levels, str) and pd.api.types.is_list_like(levels)
    pools = [values_of(level) for level in levels] if is_list else []
    values = [value for pool in pools for value in pool]
    if len(pools) != 2 or len(set(values)) < len(values):
        raise InputError(f"levels is {levels!r}, but must be two different values of {name}.")
    refuse(f"{name} is never {x!r}. {suggest(x, found)}" for x in values if x not in found)
    table = table[table[name].isin(values)]
    if len(values) == 2:
        return table, values
    pooled = ["+".join(map(str, pool)) for pool in pools]
    level_of = {value: level for level, pool in zip(pooled, pools, strict=True) for value in pool}
    return table.assign(**{name: table[name].astype(object).map(level_of)}), pooled


class Sides(NamedTuple):
    """The two conditions' values that enter a test, indexed by unit."""

    first: Any
    second: Any
    test: str  # "paired" or "Welch"
    left_out: pd.Index


def sides_of(first: Any, second: Any, paired: bool | None) -> Sides:
    """A few shared names do not make a study paired, nor can they stand in both groups."""
    paired = p.checked("paired", paired, p.optional(p.flag))
    both, either = first.index.intersection(second.index), first.index.union(second.index)
    if paired is False:
        return Sides(first, second, "Welch", both[:0])
    is_nested = len(both) == min(len(first), len(second))  # so no second group would be left
    if paired or (len(both) and (is_nested or len(both) >= LEAST_PAIRED * len(either))):
        return Sides(first.loc[both], second.loc[both], "paired", either.difference(both))
    return Sides(first.drop(both), second.drop(both), "Welch", both)


def notify_of_left_out(tests: Sequence[Sides], between: str) -> None:
    def left_out(test: str) -> list[str]:
        units = dict.fromkeys(x for each in tests if each.test == test for x in each.left_out)
        return [" ".join(map(str, x)) if isinstance(x, tuple) else str(x) for x in units]

    if units := left_out("paired"):
        notify(f"{len(units):,} units have only one level of {between}, and are left out.")
    if units := left_out("Welch"):
        notify(
            f"Under a fifth of the units have both levels of {between}, so the test is of two "
            f"groups, without them: {some_of(units, 8)}. To settle it, give --paired or --unpaired "
            "(paired, in Python or a chapter)."
        )


def notify_of_shared_names(table: pd.DataFrame, between: str, over: list[str]) -> None:
    """Say what a unit's two levels may really be: two children, or two visits."""
    units = table.groupby(over, observed=True)
    has_both = units[between].nunique() > 1

    def n_apart(column: str) -> int:
        """Count the units whose two levels never share a value of a column."""
        if column not in table or column in over or column == between:
            return 0
        shared = table.groupby([*over, column], observed=True)[between].nunique() > 1
        return int((has_both & ~shared.groupby(over, observed=True).any()).sum())

    n_files = has_both.sum() if between == "file" else n_apart("file")
    if n_files:
        notify(
            f"{n_files:,} IDs recur across files, with one level of {between} in each, and were "
            "taken for the same children. If each file numbers its own, give --unpaired "
            "(paired=False, in Python or a chapter)."
        )
    if "child" in over and (n_visits := n_apart("participant")):
        notify(f"For {n_visits:,} children, the two levels of {between} are different visits.")


def varies(*groups: pd.Series) -> bool:
    return any(each.std() > NO_SPREAD * max(1e-3, each.abs().max()) for each in groups)
