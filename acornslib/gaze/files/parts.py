"""What every reader gives: trials to choose among, and a way to the samples of the chosen ones.

Each column that has a meaning is taken here, so it has that meaning in every layout.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import InputError, notify, refuse, suggest
from ...files.cells import MISSING, Table, recode, same_name
from ...files.headers import find_column
from ...files.stacks import Stack
from ..options import SampleOptions, unit_ms
from ..samples import ABOUT, TRIAL, Samples
from .clocks import times_in
from .layouts import FILE, Layout

_NOT_CARRIED = {*TRIAL, "time_ms", "look", "keyword", "candidates", FILE}
_PAUSE_MS = 500
_HEAD_ROWS, _MANY_VALUES = 1000, 20


class Part(NamedTuple):
    """The trials of one table. `facts` has what the table of trials does not show of each."""

    layout: Layout
    trials: pd.DataFrame
    facts: pd.DataFrame  # source, row, is_excluded; and perhaps session, onset_ms, end_ms and note
    labels: Collection[str]  # those of `codes` that it has
    samples_of: Callable[[np.ndarray], Samples]  # checks the clocks of the trials that are kept


def number_groups(first: np.ndarray, *others: pd.Categorical | np.ndarray) -> np.ndarray:
    """Number the combinations of some columns in the order in which they first occur."""
    columns = [first, *(x.codes if isinstance(x, pd.Categorical) else x for x in others)]
    is_new = np.append(True, np.any([each[1:] != each[:-1] for each in columns], axis=0))
    starts = np.flatnonzero(is_new)  # runs of like rows are far fewer than rows
    numbers = np.zeros(len(starts), np.int64)
    for codes in (each[starts] for each in columns):
        numbers = pd.factorize(numbers * (int(codes.max()) + 1) + codes)[0]
    return np.repeat(numbers.astype(np.int32), np.diff(starts, append=len(first)))


def first_rows(trial: np.ndarray) -> np.ndarray:
    """Trials are numbered as they occur, so each starts where the highest number so far rises."""
    highest = np.maximum.accumulate(trial)
    return np.searchsorted(highest, np.arange(highest[-1] + 1, dtype=trial.dtype))


def rows_with_value(labels: pd.Categorical, trial: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a row of each trial that holds its value, and which rows hold another.

    An empty cell says nothing, so it is no second value.
    """
    rows = first_rows(trial)
    is_filled = ~labels.categories.str.lower().isin(MISSING)[labels.codes]
    if not is_filled.all():
        rows[trial[is_filled]] = np.flatnonzero(is_filled)
    return rows, is_filled & (labels.codes[rows][trial] != labels.codes)


def identifiers(table: Table, column: str) -> pd.Categorical:
    """Read names of children or trials. Some programs save a column of whole numbers as `7.0`."""
    labels = table.labels(column, merge=True)
    if labels.categories.str.fullmatch(r"\d+(\.0+)?").all():
        return recode(labels, labels.categories.str.replace(r"\.0+$", "", regex=True))
    return labels


def with_files(table: Stack, column: str, names: Sequence[str]) -> Stack:
    """Add a column that gives each row one of `names`, which has a name for each file."""
    numbers = pd.Categorical.from_codes(table.file_of(), range(len(names)))
    return table.with_columns({column: recode(numbers, names)})


def sessions(table: Stack, names: Mapping[str, str]) -> pd.Categorical:
    """Give each row's session, which is the same for all unless the user names its column."""
    return table.labels(names.get("session", ""), required="session" in names, merge=True)


def _excluding(table: Table, names: Mapping[str, str], options: SampleOptions) -> list[str]:
    """List the columns by which trials are excluded."""
    given = (names.get(name, name) for name, _ in options.exclude)
    return [x for name in [names["excluded"], *given] if (x := find_column(table.frame, name))]


def attempts(
    table: Table, names: Mapping[str, str], trial: np.ndarray, options: SampleOptions
) -> np.ndarray:
    """Tell a trial from its repeat: an excluding column changes where the clock jumps."""
    marks = [table.labels(name, required=False) for name in _excluding(table, names, options)]
    if (marked := number_groups(trial, *marks)).max() == trial.max():
        return trial
    order = np.argsort(trial, kind="stable")
    waits = np.diff(times_in(table, names["time"], options.time_unit)[order])
    waits *= unit_ms(options.time_unit)
    is_restart = waits <= 0
    if not {"end", "duration"} & names.keys():  # samples may repeat a time, and never pause
        is_restart = (waits < 0) | (waits > _PAUSE_MS)
    attempt = np.zeros(len(trial), np.int32)
    attempt[order[1:]] = np.cumsum(is_restart & (np.diff(marked[order]) != 0))
    return number_groups(trial, attempt)


def _constant_columns(
    table: Table, used: Collection[str], trial: np.ndarray, needed: Collection[str]
) -> dict[str, pd.Series]:
    """Keep the other columns that describe trials. One that nearly does may hold a slip.

    In those that are `needed`, a slip is a fault. In the rest, it empties its trial's cell.
    """
    columns, n_trials = {}, trial.max() + 1
    for name in table.frame.columns.difference([*used, *_NOT_CARRIED], sort=False):
        head = table.frame[name].head(_HEAD_ROWS)
        is_of_samples = head.groupby(trial[:_HEAD_ROWS]).nunique().max() > _MANY_VALUES
        if name.startswith("act_") or (is_of_samples and name not in needed):
            continue  # such as a coordinate, which is slow to go through
        labels = table.labels(name, required=False)
        rows, differs = rows_with_value(recode(labels, labels.categories.map(same_name)), trial)
        if name in needed:
            advice = "Other rows of its trial say otherwise. It needs one value for each trial."
            table.flag_cells(differs, name, advice)
        elif len(varying := np.unique(trial[differs])) > n_trials / 4:
            continue
        elif len(varying):
            where = f"{len(varying)} trials, and is empty there"
            notify(f"{table.source}: {name} varies within {where}.")
        values = table.as_given(name, rows).reset_index(drop=True)
        columns[name] = values.mask(values.index.isin(trial[differs])) if differs.any() else values
    return columns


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
    table: Stack,
    names: Mapping[str, str],
    trial: np.ndarray,
    own: Mapping[str, pd.Series],
    used: Collection[str],
    options: SampleOptions,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give a part's `trials` and `facts`. Its reader made the columns `own` out of those `used`."""
    first = first_rows(trial)
    sources, rows = table.places(first)
    is_excluded = _excluded_trials(table, names["excluded"], trial)
    facts = pd.DataFrame({"source": sources, "row": rows, "is_excluded": is_excluded})
    if "session" in names:
        facts["session"] = np.asarray(sessions(table, names)[first])
    needed = [names["condition"], names["child"], *_excluding(table, names, options)]
    for option in ("onset_ms", "end_ms"):
        if isinstance(getattr(options, option), str):
            needed.append(column := time_column(table, options, option))
            with_value, _ = rows_with_value(table.labels(column, required=False), trial)
            facts[option] = times_in(table.take(with_value), column, None)
    targets = {"Target", names.get("target")} & {*needed}  # they travel on if they exclude
    carried = _constant_columns(table, {*used} - targets, trial, needed)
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
