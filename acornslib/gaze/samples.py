"""What every reader of gaze gives: samples, each with its trial, its time and its look."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from .._io.cells import MISSING, Table, recode, same_name
from .._io.names import stacked
from ..errors import notify
from .files.labels import LOOKS

TRIAL = ["participant", "trial", "item"]
ABOUT = ["child", "dataset", "age_months", "condition"]  # where a source has them
_NOT_CARRIED = {*TRIAL, "time_ms", "look", "keyword", "candidates"}
_HEAD_ROWS, _MANY_VALUES = 1000, 20


class Samples(NamedTuple):
    """A row stands for `length` samples, which are `step_ms` apart."""

    trials: pd.DataFrame  # a row a trial: its names, and the columns that are constant within it
    trial: np.ndarray  # each row's position in `trials`
    time_ms: np.ndarray
    look: np.ndarray  # each row's position in `LOOKS`
    length: np.ndarray | None = None  # None if each row is one sample
    step_ms: np.ndarray | float = 0.0
    is_excluded: np.ndarray | bool = False  # for each trial: whether the lab excluded it
    coding: pd.DataFrame | None = None  # for each hand-coded trial: its `note`, and its `row`

    @property
    def span_ms(self) -> tuple[float, float]:
        """The times of the earliest and the latest sample."""
        if not len(self.trial):
            return np.nan, np.nan
        n_later = 0 if self.length is None else self.length - 1
        return float(self.time_ms.min()), float(np.max(self.time_ms + self.step_ms * n_later))

    def n_before(self, time_ms: float) -> np.ndarray:
        """Count each row's samples before a time. A long look is never expanded."""
        if self.length is None:
            return self.time_ms < time_ms
        steps = np.round((time_ms - self.time_ms) / self.step_ms, 6)
        return np.clip(np.ceil(steps), 0, self.length)

    def counts(self, start: float, end: float) -> np.ndarray:
        """Count the samples within a window, trials x looks."""
        inside = np.subtract(self.n_before(end), self.n_before(start), dtype=float)
        rows = np.flatnonzero(inside > 0)
        cell = self.trial[rows].astype(np.int64) * len(LOOKS) + self.look[rows]
        n = np.bincount(cell, inside[rows], len(self.trials) * len(LOOKS))
        return n.astype(float).reshape(-1, len(LOOKS))

    def select(self, is_kept: np.ndarray) -> Self:
        """Keep some trials, and number them anew."""
        if is_kept.all():
            return self
        rows = is_kept[self.trial]

        def of(values: Any, kept: np.ndarray) -> Any:
            return values[kept] if np.ndim(values) else values

        return self._replace(
            trials=self.trials[is_kept].reset_index(drop=True),
            trial=(is_kept.cumsum(dtype=np.int32) - 1)[self.trial[rows]],
            coding=None if self.coding is None else self.coding[is_kept],
            is_excluded=of(self.is_excluded, is_kept),
            **{x: of(getattr(self, x), rows) for x in ("time_ms", "look", "length", "step_ms")},
        )

    def expanded(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give each single sample's trial, time and look."""
        if self.length is None:
            return self.trial, self.time_ms, self.look
        length = np.ceil(self.length).astype(int)
        trial, time_ms, look, step_ms = (
            np.repeat(np.broadcast_to(each, len(length)), length)
            for each in (self.trial, self.time_ms, self.look, self.step_ms)
        )
        within = np.arange(length.sum()) - np.repeat(length.cumsum() - length, length)
        return trial, time_ms + step_ms * within, look


def joined(parts: Sequence[Samples]) -> Samples:
    """Put several sources' samples one after another."""
    if len(parts) == 1:
        return parts[0]
    n_rows, n_trials = [len(x.trial) for x in parts], [len(x.trials) for x in parts]

    def end_to_end(values: Sequence[np.ndarray | float], sizes: Sequence[int]) -> np.ndarray:
        return np.concatenate(list(map(np.broadcast_to, values, sizes)))

    offsets = np.cumsum([0, *n_trials[:-1]])
    samples = Samples(
        stacked([part.trials for part in parts]),
        np.concatenate([part.trial + n for part, n in zip(parts, offsets, strict=True)]),
        np.concatenate([part.time_ms for part in parts]),
        np.concatenate([part.look for part in parts]),
        is_excluded=end_to_end([part.is_excluded for part in parts], n_trials),
    )
    if all(part.length is None for part in parts):
        return samples
    return samples._replace(
        length=end_to_end([1 if part.length is None else part.length for part in parts], n_rows),
        step_ms=end_to_end([1 if part.length is None else part.step_ms for part in parts], n_rows),
    )


def number_groups(first: np.ndarray, second: pd.Categorical) -> np.ndarray:
    """Number the pairs of two columns in the order in which they first occur."""
    pairs = first.astype(np.int64) * len(second.categories) + second.codes
    return pd.factorize(pairs)[0].astype(np.int32)


def first_rows(trial: np.ndarray) -> np.ndarray:
    """Trials are numbered as they occur, so each starts where the highest number so far rises."""
    highest = np.maximum.accumulate(trial)
    return np.searchsorted(highest, np.arange(highest[-1] + 1))


def rows_with_value(labels: pd.Categorical, trial: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a row of each trial that holds its value, and which rows hold another.

    An empty cell says nothing, so it is no second value.
    """
    rows = first_rows(trial)
    is_filled = ~labels.categories.str.lower().isin(MISSING)[labels.codes]
    if not is_filled.all():
        rows[trial[is_filled]] = np.flatnonzero(is_filled)
    return rows, is_filled & (labels.codes[rows][trial] != labels.codes)


def constant_columns(
    table: Table, used: set[str], trial: np.ndarray, needed: Sequence[str] = ()
) -> dict[str, pd.Series]:
    """Keep the other columns that describe trials. One that nearly does may hold a slip.

    In those that are `needed`, a slip is a fault.
    """
    columns, n_trials = {}, trial.max() + 1
    for name in table.frame.columns.difference([*used, *_NOT_CARRIED], sort=False):
        head = table.frame[name].head(_HEAD_ROWS)
        if name.startswith("act_"):
            continue
        if head.groupby(trial[:_HEAD_ROWS]).nunique().max() > _MANY_VALUES:
            continue  # such as a coordinate, which is slow to go through
        labels = table.labels(name, required=False)
        rows, differs = rows_with_value(recode(labels, labels.categories.map(same_name)), trial)
        if name in needed:
            table.flag_cells(differs, name, "Other rows of its trial say otherwise.")
        if not (n_varying := len(pd.unique(trial[differs]))):
            columns[name] = table.as_given(name, rows).reset_index(drop=True)
        elif name not in needed and n_varying <= n_trials / 4:
            notify(f"{table.source}: {name} varies within {n_varying} trials, and was left out.")
    return columns
