"""Decide which trials are left out, and count each step in trials and in children."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError, notify, some_of, suggest
from ..files.cells import Table
from ..files.excluding import excluded_values
from ..files.headers import find_column
from ..prose import counted
from ..scores.units import unit_names


class Reason(NamedTuple):
    setting: str  # the option behind it, if there is one
    text: str
    is_out: np.ndarray


class Step(NamedTuple):
    """Counts what one reason excluded, as a row of `Looks.exclusions`."""

    reason: str
    n_trials: int
    n_children: int
    n_trials_left: int
    n_children_left: int
    lost: list[str]
    setting: str


def take_steps(
    trials: pd.DataFrame, reasons: Sequence[Reason], earlier: Sequence[Step] = ()
) -> tuple[list[Step], np.ndarray]:
    """Count each trial under the first reason that it has, and tell which trials have none."""
    is_kept, children = np.ones(len(trials), bool), unit_names(trials)
    steps = [*earlier] or [Step("read", 0, 0, len(trials), children.nunique(), [], "")]
    for setting, text, is_out in reasons:
        gone, is_kept = children[is_kept & is_out], is_kept & ~is_out
        left = set(children[is_kept].unique())
        lost = [child for child in gone.unique() if child not in left]
        n_left = int(is_kept.sum())
        steps.append(Step(text, len(gone), gone.nunique(), n_left, len(left), lost, setting))
    return steps, is_kept


def by_columns(
    trials: pd.DataFrame, exclude: Sequence[tuple[str, Any]], aliases: Mapping[str, str]
) -> Iterator[Reason]:
    """Give a reason for each column. `aliases` has our names for a file's own."""
    for name in dict.fromkeys(name for name, _ in exclude):
        column = find_column(trials, name) or aliases.get(find_column(aliases, name) or "")
        if column is None or column not in trials:
            raise InputError(f"exclude names no column: {name!r}. {suggest(name, trials)}")
        # A visit answers to its own name, and to its child's.
        columns = [column, *["child"] * (column == "participant" and "child" in trials)]
        cells = Table(trials, "The trials").labels_of_all(columns).remove_unused_categories()
        values, given = cells.categories, [value for each, value in exclude if each == name]
        is_out = excluded_values(name, values, given)
        is_compared = any(str(value).lstrip().startswith(("<", ">")) for value in given)
        shown = given if is_compared or not is_out.any() else values[is_out]
        text = f"{name} is {' or '.join(str(value).strip() or 'empty' for value in shown)}"
        yield Reason("exclude", text, is_out[cells.codes].reshape(len(columns), -1).any(axis=0))


def too_few(groups: list[pd.Series], reasons: Sequence[Reason], n_needed: int) -> np.ndarray:
    """Find the trials of each group that some reasons leave with too few."""
    is_left = pd.Series(~np.any([reason.is_out for reason in reasons], axis=0), groups[0].index)
    n_left = is_left.groupby(groups, dropna=False).transform("sum")
    return (n_left < n_needed).to_numpy() & (n_needed > 1)


def trials_of(n_trials: int, n_children: int, link: str = "of") -> str:
    return f"{counted(n_trials, 'trial')} {link} {counted(n_children, 'child', 'children')}"


def in_words(name: str, steps: Sequence[Step]) -> str:
    lines = [f"{name}: read {trials_of(steps[0].n_trials_left, steps[0].n_children_left)}."]
    for step in (step for step in steps if step.n_trials):
        lost = f" No trial is left of {some_of(step.lost, 40)}." if step.lost else ""
        lines.append(
            f"  Excluded {trials_of(step.n_trials, step.n_children)}: {step.reason}.{lost} "
            f"That leaves {trials_of(step.n_trials_left, step.n_children_left)}."
        )
    return "\n".join(lines)


def notify_of(name: str, steps: Sequence[Step]) -> None:
    if any(step.n_trials for step in steps):
        notify(in_words(name, steps))
