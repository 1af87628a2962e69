"""Hold what every reader of gaze gives: samples, each with its trial, its time and its look."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .options import LOOKS

TRIAL = ["participant", "trial", "item"]
ABOUT = ["child", "dataset", "age_months", "condition"]  # where a source has them
TARGET, DISTRACTOR, OTHER, NO_DATA = range(len(LOOKS))


class Samples(NamedTuple):
    """Holds rows in the order of trials and times. A row is `length` samples, a step apart.

    `clocks` has a row for each trial. Beside `step_ms`, it says whether the steps are even, and
    when the trial ends. That `end_ms` is infinite where the samples themselves end the trial, and
    NaN where they run on into the next trial.
    """

    clocks: pd.DataFrame
    trial: np.ndarray  # each row's position in `clocks`
    time_ms: np.ndarray
    look: np.ndarray  # each row's position in `LOOKS`
    length: np.ndarray | None = None  # None if each row is one sample

    def steps(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.clocks.step_ms.to_numpy()[self.trial[rows]]

    def ends(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Give the time at which the last sample of each of some rows is over."""
        n_samples = 1 if self.length is None else self.length[rows]
        return self.time_ms[rows] + self.steps(rows) * n_samples

    def span_ms(self) -> tuple[float, float]:
        """Give the times of the earliest and the latest sample."""
        if not len(self.trial):
            return np.nan, np.nan
        latest = self.time_ms if self.length is None else self.ends() - self.steps()
        return float(self.time_ms.min()), float(np.nanmax(latest))

    def bounds(self) -> np.ndarray:
        """Give each trial's first row, and then the number of rows."""
        return np.searchsorted(self.trial, np.arange(len(self.clocks) + 1, dtype=self.trial.dtype))

    def extents(self) -> pd.DataFrame:
        """Give the `start` and the `end` of each trial that has samples."""
        bounds = self.bounds()
        trials = np.flatnonzero(np.diff(bounds))
        first, last = bounds[trials], bounds[trials + 1] - 1
        return pd.DataFrame({"start": self.time_ms[first], "end": self.ends(last)}, trials)

    def n_before(self, time_ms: float | np.ndarray) -> np.ndarray:
        """Count each row's samples before a time. A long look is never expanded."""
        if self.length is None:
            return self.time_ms < time_ms
        n_steps = np.round((time_ms - self.time_ms) / self.steps(), 6)
        return np.clip(np.ceil(n_steps), 0, self.length)

    def counts(self, start: float, end: float) -> np.ndarray:
        """Count the samples within a window, trials x looks."""
        rows = np.flatnonzero(self.n_before(end) > self.n_before(start))
        inside = self.of_rows(rows)
        n_inside = np.subtract(inside.n_before(end), inside.n_before(start), dtype=float)
        cell = inside.trial.astype(np.int64) * len(LOOKS) + inside.look
        n = np.bincount(cell, n_inside, len(self.clocks) * len(LOOKS))
        return n.astype(float).reshape(-1, len(LOOKS))

    def of_rows(self, rows: np.ndarray | slice) -> "Samples":
        length = None if self.length is None else self.length[rows]
        return Samples(self.clocks, self.trial[rows], self.time_ms[rows], self.look[rows], length)

    def select(self, is_kept: np.ndarray) -> "Samples":
        """Keep some trials, and number them anew."""
        if is_kept.all():
            return self
        kept, numbers = self.of_rows(is_kept[self.trial]), is_kept.cumsum(dtype=np.int32) - 1
        clocks = self.clocks[is_kept].reset_index(drop=True)
        return kept._replace(clocks=clocks, trial=numbers[kept.trial])

    def expanded(self) -> "Samples":
        """Give a row for each single sample."""
        if self.length is None:
            return self
        length = np.ceil(self.length).astype(int)
        each = self.of_rows(np.repeat(np.arange(len(length)), length))
        within = np.arange(length.sum()) - np.repeat(length.cumsum() - length, length)
        return each._replace(time_ms=each.time_ms + each.steps() * within, length=None)


def joined(parts: Sequence[Samples]) -> Samples:
    """Put several sources' samples one after another."""
    if len(parts) == 1:
        return parts[0]
    offsets = np.cumsum([0, *(len(part.clocks) for part in parts[:-1])]).tolist()
    samples = Samples(
        pd.concat([part.clocks for part in parts], ignore_index=True),
        np.concatenate([part.trial + n for part, n in zip(parts, offsets, strict=True)]),
        np.concatenate([part.time_ms for part in parts]),
        np.concatenate([part.look for part in parts]),
    )
    if all(part.length is None for part in parts):
        return samples
    lengths = [np.ones(len(x.trial)) if x.length is None else x.length for x in parts]
    return samples._replace(length=np.concatenate(lengths))
