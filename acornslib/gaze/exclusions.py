"""Which trials are left out, and the count of each step, in trials and in children."""

import difflib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._io.cells import MISSING, TRUTHS, Table, same_name
from .._io.headers import find_column
from ..errors import InputError, notify, some_of, suggest

BY_LAB = "marked as excluded by the lab"
NO_LOOK = "no look at either picture in the window"


class Step(NamedTuple):
    reason: str
    children: pd.Series  # whose each excluded trial is


def children_of(trials: pd.DataFrame) -> pd.Series:
    """Name each trial's child, or else its participant. Two datasets share no children."""
    names = trials.participant.astype(str)
    if "child" in trials:
        own = trials.child.astype(str).fillna("").str.removesuffix(".0")
        names = own.where(own != "", names)
    if "dataset" in trials and trials.dataset.nunique() > 1:
        return trials.dataset.astype(str).fillna("") + ": " + names
    return names


def _is_value(cells: pd.Categorical, column: str, value: str) -> np.ndarray:
    """Match as names do. In a column of yes and no, `no` is also `FALSE` and `0`."""
    known, wanted = cells.categories.map(same_name), same_name(value)
    is_blank = known.isin(MISSING)
    if wanted in TRUTHS and (known.isin(TRUTHS) | is_blank).all():
        return (known.map(TRUTHS) == TRUTHS[wanted])[cells.codes]
    is_meant = is_blank if not wanted else known == wanted
    if not is_meant.any() and wanted.isdigit():
        is_meant = known.str.lstrip("0") == wanted.lstrip("0")
    if not is_meant.any():
        if not wanted.isdigit() and difflib.get_close_matches(wanted, known, cutoff=0.65):
            raise InputError(f"{column} is never {value!r}. {suggest(value, cells.categories)}")
        notify(f"{column} is never {value!r}, so that excludes no trial.")
    return np.asarray(is_meant)[cells.codes]


def by_columns(
    trials: pd.DataFrame, exclude: Sequence[tuple[str, str]], aliases: dict[str, str]
) -> Iterator[tuple[str, np.ndarray]]:
    """Give a step for each column. `aliases` has our names for those that were renamed."""
    for name in dict.fromkeys(name for name, _ in exclude):
        column = find_column(trials, name) or aliases.get(find_column(aliases, name) or "")
        if column is None or column not in trials:
            raise InputError(f"exclude names no column: {name!r}. {suggest(name, trials)}")
        cells = Table(trials, "The trials").labels(column, required=False)
        values = [value for each, value in exclude if each == name]
        is_out = np.any([_is_value(cells, name, value) for value in values], axis=0)
        found = list(cells[is_out].unique()) if len(values) == 1 else []
        shown = [x or "empty" for x in (found if len(found) == 1 else values)]
        yield f"{name} is {' or '.join(shown)}", is_out


def too_few(trials: pd.DataFrame, is_usable: np.ndarray, min_trials: int) -> np.ndarray:
    """Find the trials of a child who has too few usable ones in their condition."""
    cells = [children_of(trials), *([trials.condition] if "condition" in trials else [])]
    n_usable = pd.Series(is_usable, trials.index).groupby(cells, dropna=False).transform("sum")
    return (n_usable < min_trials).to_numpy()


def tally(steps: Sequence[Step], kept: pd.Series) -> pd.DataFrame:
    """Give the table of `Looks.exclusions`. `kept` has the child of each trial that stays."""
    rows, left = [], kept
    for reason, children in reversed(steps):
        lost = children[~children.isin(left)].unique().tolist()
        rows.append([reason, len(children), children.nunique(), len(left), left.nunique(), lost])
        left = pd.concat([left, children])
    rows.append(["read", 0, 0, len(left), left.nunique(), []])
    columns = ["reason", "n_trials", "n_children", "n_trials_left", "n_children_left", "lost"]
    return pd.DataFrame(rows[::-1], columns=columns)


def _counted(n_trials: int, n_children: int) -> str:
    trials = "trial" if n_trials == 1 else "trials"
    return f"{n_trials:,} {trials} of {n_children:,} {'child' if n_children == 1 else 'children'}"


def in_words(name: str, steps: pd.DataFrame) -> str:
    read, *later = steps.itertuples()
    lines = [f"{name}: read {_counted(read.n_trials_left, read.n_children_left)}."]
    for step in (step for step in later if step.n_trials):
        lost = f" No trial is left of {some_of(step.lost, 40)}." if step.lost else ""
        lines.append(
            f"  Excluded {_counted(step.n_trials, step.n_children)}: {step.reason}."
            f"{lost} That leaves "
            f"{_counted(step.n_trials_left, step.n_children_left)}."
        )
    return "\n".join(lines)
