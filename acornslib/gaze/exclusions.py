"""Which trials are left out, and the count of each step, in trials and in children."""

import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import checks
from ..errors import InputError, notify, some_of, suggest
from ..files.cells import MISSING, TRUTHS, Table, same_name
from ..files.headers import find_column
from ..scores.units import unit_names

BY_LAB = "marked as excluded by the lab"
_SIGNS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_ANSWERS = TRUTHS | {"y": 1.0, "n": 0.0}


class Reason(NamedTuple):
    setting: str  # the option behind it, if there is one
    text: str
    is_out: np.ndarray


class Step(NamedTuple):
    setting: str
    reason: str
    children: pd.Series  # whose each excluded trial is


def steps_of(trials: pd.DataFrame, reasons: Sequence[Reason]) -> tuple[list[Step], np.ndarray]:
    """Count each trial under the first reason that it has, and tell which trials have none."""
    steps, is_kept, children = [], np.ones(len(trials), bool), unit_names(trials)
    for setting, text, is_out in reasons:
        steps.append(Step(setting, text, children[is_kept & is_out]))
        is_kept &= ~is_out
    return steps, is_kept


def _compared(column: str, values: pd.Index, sign: str, limit: str) -> np.ndarray:
    is_blank = values.str.lower().isin(MISSING)
    numbers = pd.to_numeric(values, errors="coerce")
    if len(words := values[numbers.isna() & ~is_blank]):
        raise InputError(f"exclude compares {column} with a number, but it holds {words[0]!r}.")
    if is_blank.any():
        notify(f"{column} is empty in some trials, which {column}{sign}{limit} does not exclude.")
    return _SIGNS[sign](numbers, checks.checked(f"The limit for {column}", limit, checks.number()))


def _refuse_misread(column: str, values: pd.Index, number: float) -> None:
    """papermill's YAML reads 010 as 8 and 1.10 as 1.1, so a number may stand for another name."""
    import yaml

    for name in values[values.str.fullmatch(r"\d[\d_.:]*")]:
        if yaml.safe_load(name) == number and same_name(name).lstrip("0") != f"{number:g}".lstrip(
            "0"
        ):
            raise InputError(
                f"exclude gives {column} the number {number:g}, and that is also how papermill "
                f'reads {name}. Put the value in quotes, as in "{name}".'
            )


def _matched(column: str, values: pd.Index, given: Any) -> np.ndarray:
    """Tell which of a column's values one exclusion means. A name that means none is an error."""
    known, wanted = values.map(same_name), same_name(given)
    if isinstance(given, int | float) and not isinstance(given, bool):
        _refuse_misread(column, values, given)
    is_blank = known.isin(MISSING)
    if not wanted:
        return is_blank
    if wanted in TRUTHS and (known.isin(TRUTHS) | is_blank).all() and not is_blank.all():
        return known.map(TRUTHS) == TRUTHS[wanted]
    if wanted in known:
        return known == wanted
    if found := re.fullmatch(r"([<>]=?) *(.*)", wanted):
        return _compared(column, values, *found.groups())
    if wanted.isdigit() and (is_meant := known.str.lstrip("0") == wanted.lstrip("0")).any():
        return is_meant & ~is_blank
    if len(several := [each for each in str(given).split(",") if each.strip()]) > 1:
        return np.any([_matched(column, values, each) for each in several], axis=0)
    raise InputError(f"exclude: {column} is never {str(given).strip()!r}. {suggest(given, values)}")


def _refuse_other_spellings(column: str, values: pd.Index, is_out: np.ndarray) -> None:
    """Where `no` goes, `N` or `no - fussy` must not stay in silence."""
    words = values.str.lower().str.replace(r"\W.*", "", regex=True)
    if words.isin(["yes", "no", "true", "false"]).any() or {"y", "n"} <= set(words):
        answers = words.map(_ANSWERS)
        meant = answers[is_out & values.str.lower().isin(_ANSWERS)]
        if len(unclear := values[~is_out & answers.isin(meant)]):
            raise InputError(
                f"exclude: {column} holds {some_of(list(map(repr, values)), 20)}. Should "
                f"{some_of(list(map(repr, unclear)), 20)} go too? Then name each as well. If not, "
                "write it so that it does not start like the answer that goes."
            )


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
        is_out = np.any([_matched(name, values, value) for value in given], axis=0)
        _refuse_other_spellings(name, values, is_out)
        is_compared = any(str(value).lstrip().startswith(("<", ">")) for value in given)
        shown = given if is_compared or not is_out.any() else values[is_out]
        text = f"{name} is {' or '.join(str(value).strip() or 'empty' for value in shown)}"
        yield Reason("exclude", text, is_out[cells.codes].reshape(len(columns), -1).any(axis=0))


def too_few(groups: list[pd.Series], is_usable: np.ndarray, n_needed: int) -> np.ndarray:
    """Find the trials of each group that has too few usable ones."""
    n_usable = pd.Series(is_usable, groups[0].index).groupby(groups, dropna=False).transform("sum")
    return (n_usable < n_needed).to_numpy() & (n_needed > 1)


def tally(steps: Sequence[Step], kept: pd.Series) -> pd.DataFrame:
    """Give the table of `Looks.exclusions`. `kept` has the child of each trial that stays."""
    rows, n_trials, left = [], len(kept), set(kept.unique())
    for setting, reason, whose in reversed(steps):
        children = whose.unique().tolist()
        lost = [child for child in children if child not in left]
        rows.append([reason, len(whose), len(children), n_trials, len(left), lost, setting])
        n_trials, left = n_trials + len(whose), left | set(children)
    rows.append(["read", 0, 0, n_trials, len(left), [], ""])
    counted = ["n_trials", "n_children", "n_trials_left", "n_children_left"]
    return pd.DataFrame(rows[::-1], columns=["reason", *counted, "lost", "setting"])


def _counted(n_trials: int, n_children: int) -> str:
    trials = "trial" if n_trials == 1 else "trials"
    return f"{n_trials:,} {trials} of {n_children:,} {'child' if n_children == 1 else 'children'}"


def in_words(name: str, steps: pd.DataFrame) -> str:
    read, *later = steps.itertuples()
    lines = [f"{name}: read {_counted(read.n_trials_left, read.n_children_left)}."]
    for step in (step for step in later if step.n_trials):
        lost = f" No trial is left of {some_of(step.lost, 40)}." if step.lost else ""
        left = _counted(step.n_trials_left, step.n_children_left)
        lines.append(
            f"  Excluded {_counted(step.n_trials, step.n_children)}: {step.reason}.{lost} "
            f"That leaves {left}."
        )
    return "\n".join(lines)
