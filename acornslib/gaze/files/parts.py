"""Describe each trial of a table, so that trials can be excluded before their samples are read.

Each column that has a meaning is taken here, so it has that meaning in every layout.
"""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import InputError, refuse, suggest
from ...files.cells import Table
from ...files.groups import constant_columns, first_rows, number_groups, rows_with_value
from ...files.headers import find_column
from ...files.times import times_in
from ..options import SampleOptions
from ..samples import ABOUT, TRIAL, Samples
from .layouts import FILE, GazeTable, Layout

_NOT_CARRIED = {*TRIAL, "time_ms", "look", "keyword", "candidates", FILE}
_PAUSE_MS = 500


class Part(NamedTuple):
    """Holds one table's trials. `facts` has what the table of trials does not show of each."""

    layout: Layout
    trials: pd.DataFrame
    facts: pd.DataFrame  # source, row, is_excluded; and perhaps session, onset_ms, end_ms and note
    labels: Collection[str]  # those of `codes` that it has
    samples_of: Callable[[np.ndarray], Samples]  # checks the clocks of the trials that are kept


def _excluding(table: GazeTable) -> list[str]:
    """List the columns by which trials are excluded."""
    given = [table.roles["excluded"], *(table.roles.get(x, x) for x, _ in table.options.exclude)]
    return [x for name in given if (x := find_column(table.frame, name))]


def attempts(table: GazeTable, trial: np.ndarray) -> np.ndarray:
    """Tell a trial from its repeat: an excluding column changes where the clock jumps."""
    marks = [table.labels(name, required=False) for name in _excluding(table)]
    if (marked := number_groups(trial, *marks)).max() == trial.max():
        return trial
    order = np.argsort(trial, kind="stable")
    waits = np.diff(table.times_ms()[order])
    is_restart = waits <= 0
    if not {"end", "duration"} & table.roles.keys():  # samples may repeat a time, and never pause
        is_restart = (waits < 0) | (waits > _PAUSE_MS)
    attempt = np.zeros(len(trial), np.int32)
    attempt[order[1:]] = np.cumsum(is_restart & (np.diff(marked[order]) != 0))
    return number_groups(trial, attempt)


def _excluded_trials(table: Table, column: str, trial: np.ndarray) -> np.ndarray:
    flags, is_excluded = table.flags(column), np.zeros(trial.max() + 1, bool)
    is_excluded[trial[flags == 1]] = True
    advice = "Other rows of its trial say TRUE. To leave out single samples, use TrackLoss."
    table.flag_cells((flags == 0) & is_excluded[trial], column, advice)
    return is_excluded


def time_column(table: Table, options: SampleOptions, option: str) -> str:
    """Find the column that `onset_ms` or `end_ms` names."""
    if not (name := find_column(table.frame, given := getattr(options, option))):
        raise InputError(
            f"{option} is {given!r}, but must be a number, or a column with one value for each "
            f"trial of {table.source}. {suggest(given, table.frame)}"
        )
    return name


def described(
    table: GazeTable, trial: np.ndarray, own: Mapping[str, pd.Series], used: Collection[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give a part's `trials` and `facts`. Its reader made the columns `own` out of those `used`."""
    names, options, first = table.roles, table.options, first_rows(trial)
    sources, rows = table.places(first)
    is_excluded = _excluded_trials(table, names["excluded"], trial)
    facts = pd.DataFrame({"source": sources, "row": rows, "is_excluded": is_excluded})
    if "session" in names:
        facts["session"] = np.asarray(table.sessions()[first])
    needed = [names["condition"], names["child"], *_excluding(table)]
    for option in ("onset_ms", "end_ms"):
        if isinstance(getattr(options, option), str):
            needed.append(column := time_column(table, options, option))
            with_value, _ = rows_with_value(table.labels(column, required=False), trial)
            facts[option] = times_in(table.take(with_value), column, None)
    targets = {"Target", names.get("target")} & {*needed}  # they travel on if they exclude
    passed_over = {*used} - targets | _NOT_CARRIED
    others = [x for x in table.frame if x not in passed_over and not x.startswith("act_")]
    carried = constant_columns(table, others, trial, "trial", needed)
    trials = {**own, **{name: x for name, x in carried.items() if name not in own}}
    for role in [*ABOUT, *{"distractor"} & options.columns.keys()]:
        values = None if role in own else carried.get(names[role])
        if values is None:
            continue
        if role != "age_months" or values.dtype.kind in "iuf":
            trials[role] = values
        elif role in options.columns or pd.to_numeric(values, errors="coerce").notna().any():
            table.numbers(names[role])  # to name the faulty cells; words alone are age groups
    refuse(table.faults)
    return pd.DataFrame(trials), facts
