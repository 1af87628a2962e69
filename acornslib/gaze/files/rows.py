"""From a table's rows to samples in order: each row's place in its trial, and how long it lasts.

Only the trials that are kept come here, so a trial with a broken clock can be excluded.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import InputError, notify, refuse
from ...files.stacks import Stack
from ..options import unit_ms
from ..samples import Samples
from .clocks import PEEKBANK_STEP_MS, named_unit, rates, refuse_looks, refuse_odd_rates, times_in

_MOST_REPEATED = 0.75  # of a trial's times; more is no jitter, but a second copy
_FEW_ROWS = 3  # an aborted trial has more
_SESSIONS = "If trials' names come again in a later session, give --columns session:NAME."


def _strays(samples: Samples) -> np.ndarray:
    """Find the rows that bear one trial's name and lie on another's clock, in the file's order."""
    trial, time_ms = samples.trial, samples.time_ms
    starts = np.flatnonzero(np.append(True, trial[1:] != trial[:-1]))
    if len(starts) > len(trial) / 2:  # the file is sorted by time, and not by trial
        return starts[:0]
    sizes = np.diff(starts, append=len(trial))
    first, last = pd.Series(time_ms[starts]), pd.Series(time_ms[starts + sizes - 1])
    wait, resumes = first - last.shift(), first.groupby(trial[starts]).shift(-1)
    is_within_another = (wait > 0) & (last < resumes.shift())
    runs_on = (wait > 0) & (wait <= 1.5 * ((last - first) / (sizes - 1)).median())
    is_tiny = np.bincount(trial[starts], sizes)[trial[starts]] <= min(
        _FEW_ROWS, np.median(sizes) / 10
    )
    is_at_an_edge = is_tiny & (runs_on | runs_on.shift(-1, fill_value=False))
    return starts[is_within_another | is_at_an_edge]


def _repeats(samples: Samples, may_jitter: bool) -> np.ndarray:
    """Find repeated times, other than by jitter or on a clock of whole ms that is too coarse."""
    trial, time_ms, n_trials = samples.trial, samples.time_ms, len(samples.clocks)
    rows = 1 + np.flatnonzero((time_ms[1:] == time_ms[:-1]) & (trial[1:] == trial[:-1]))
    if not may_jitter:
        return rows
    n_times = np.diff(samples.bounds()) - np.bincount(trial[rows], minlength=n_trials)
    n_repeated = np.bincount(trial[rows[np.diff(rows, prepend=-1) > 1]], minlength=n_trials)
    is_copy = (n_repeated > _MOST_REPEATED * n_times) & (samples.clocks.wait != 1).to_numpy()
    return rows[is_copy[trial[rows]]]


def _waits(samples: Samples) -> np.ndarray:
    """Give each row's time until the next of its trial."""
    goes_on = np.diff(samples.trial, append=-1) == 0
    return np.where(goes_on, np.diff(samples.time_ms, append=np.nan), np.nan)


def _are_only_shuffled(samples: Samples) -> bool:
    """Tell whether time goes back far more often than at a new session, and sorts to even steps."""
    n_back, n_trials = (_waits(samples) < 0).sum(), len(samples.clocks)
    if n_back <= max(len(samples.trial) / 4, n_trials):
        return False
    in_order = samples.of_rows(np.lexsort((samples.time_ms, samples.trial)))
    in_order = in_order._replace(clocks=rates(in_order.trial, in_order.time_ms, n_trials))
    skips = _waits(in_order) > 1.5 * in_order.steps()  # every other one does, in two sessions
    return bool(in_order.clocks.is_even.all() and skips.mean() < 1 / 3)


@dataclass
class Rows:
    """A table with a row for each sample or look, once each row's trial is known."""

    table: Stack
    names: Mapping[str, str]
    unit: str | None
    trial: np.ndarray
    looks_of: Callable[[np.ndarray], np.ndarray]  # each row's look, given which rows are kept
    whose: pd.Series  # each trial's participant
    is_cut: bool = False  # from a whole session, by a sheet's onsets

    def samples_of(self, is_kept: np.ndarray) -> Samples:
        samples = self._in_order(is_kept)
        column, until = self.names["time"], self.names.get("end") or self.names.get("duration")
        if until and until != "next":
            return self._as_looks(samples, until)
        if samples.length is None:
            measured = rates(samples.trial, samples.time_ms, len(samples.clocks))
            samples = samples._replace(clocks=samples.clocks.join(measured))
        else:
            samples = self._as_runs(samples)
        may_jitter = "length" not in self.names
        advice = f"That time occurs twice in one trial. Do two trials share a name? {_SESSIONS}"
        self._refuse(_repeats(samples, may_jitter), column, advice)
        if until:
            notify(f"{self.table.source}: each trial's last row was taken to mark its end.")
            return self._as_looks(samples._replace(length=np.nan_to_num(_waits(samples))), until)
        refuse_odd_rates(self.table.source, column, samples, self.unit is not None)
        refuse_looks(self.table.source, samples)
        return samples

    def _refuse(self, rows: np.ndarray, column: str, advice: str) -> None:
        """Refuse some of the samples, by position, at the table's rows that they came from."""
        if len(rows):
            is_wrong = np.zeros(len(self.trial), bool)
            is_wrong[np.flatnonzero(self._is_kept[self.trial])[self._order][rows]] = True
            self.table.flag_cells(is_wrong, column, advice)
        refuse(self.table.faults)

    def _lengths(self, time_ms: np.ndarray) -> np.ndarray | None:
        """Give each look's length in ms, or each run's number of samples."""
        end, duration = self.names.get("end"), self.names.get("duration")
        if end and duration:
            raise InputError("Name the column of a look's end or that of its duration, not both.")
        if (column := end or duration) and column != "next":
            own, clocks = (named_unit(x, self.unit) for x in (column, self.names["time"]))
            unit = own if own and own != clocks else self.unit
            given = times_in(self.table, column, unit) * unit_ms(unit)
            return (given - time_ms if end else given).round(6)
        if self.names.get("length", "") in self.table:
            return self.table.numbers(self.names["length"]).to_numpy()
        return None

    def _in_order(self, is_kept: np.ndarray) -> Samples:
        self._is_kept, column = is_kept, self.names["time"]
        self._order: np.ndarray | slice = slice(None)
        time_ms = times_in(self.table, column, self.unit)
        if unit_ms(self.unit) != 1:
            time_ms = (time_ms * unit_ms(self.unit)).round(6)
        clocks, look = self.whose.to_frame("who"), self.looks_of(is_kept[self.trial])
        samples = Samples(clocks, self.trial, time_ms, look, self._lengths(time_ms))
        samples = samples.select(is_kept)
        self._refuse(np.flatnonzero(~np.isfinite(samples.time_ms)), column, "It needs a time.")
        if not self.is_cut:
            advice = "It lies within another trial, or at its edge. Is its name or child mistyped?"
            self._refuse(_strays(samples), self.names["trial"], f"{advice} {_SESSIONS}")
        trial, time_ms = samples.trial, samples.time_ms
        goes_back = (trial[1:] == trial[:-1]) & (time_ms[1:] < time_ms[:-1])
        if not (goes_back | (trial[1:] < trial[:-1])).any():
            return samples
        # Two trials of one name would show by looks that overlap, or on Peekbank's grid of times.
        may_be_sorted = samples.length is not None or "length" in self.names
        self._order = np.lexsort((time_ms, trial) if may_be_sorted else (trial,))
        samples = samples.of_rows(self._order)
        if _are_only_shuffled(samples):
            notify(f"{self.table.source}: the rows are in no order, and were sorted by time.")
            return samples.of_rows(np.lexsort((samples.time_ms, samples.trial)))
        self._refuse(
            1 + np.flatnonzero(_waits(samples) < 0),
            column,
            f"The clock goes back. {_SESSIONS} If the clock starts anew in each trial, give "
            "--columns trial:NAME. If the rows are only out of order, sort them by time.",
        )
        return samples

    def _as_runs(self, samples: Samples) -> Samples:
        """Find the step of Peekbank's run-length form, in which a row counts several samples."""
        length, column = np.asarray(samples.length), self.names["length"]
        is_no_count = ~(length >= 1) | (length % 1 != 0)
        self._refuse(np.flatnonzero(is_no_count), column, "It must count samples.")
        steps, who = _waits(samples) / length, samples.clocks.who
        usual = pd.Series(steps).groupby(who.to_numpy()[samples.trial]).median()
        step = who.map(usual.where(usual > 0)).astype(float)
        step = step.fillna(step.median()).fillna(PEEKBANK_STEP_MS)
        clocks = samples.clocks.assign(step_ms=step, wait=step, is_even=True)
        samples = samples._replace(clocks=clocks)
        overlaps = (steps > 0) & (steps < 0.9 * samples.steps())
        self._refuse(np.flatnonzero(overlaps), column, "It runs into the next look.")
        return samples

    def _as_looks(self, samples: Samples, column: str) -> Samples:
        """Count each look as a sample for each of its ms."""
        length, waits = np.asarray(samples.length), _waits(samples)
        self._refuse(np.flatnonzero(~(length >= 0)), column, "A look must end after it starts.")
        advice = f"It runs into the next look. {_SESSIONS}"
        self._refuse(np.flatnonzero(length > waits + 1), column, advice)
        if not self.unit and not 20 <= (usual := np.median(length[length > 0])) <= 20_000:
            raise InputError(
                f"{self.table.source}: in ms, a look would last {usual:g}. Say what the unit is: "
                "--time-unit s, ms, us or 30fps."
            )
        clocks = samples.clocks.assign(step_ms=1.0, is_even=True)
        return samples._replace(clocks=clocks, length=np.fmin(length, waits))
