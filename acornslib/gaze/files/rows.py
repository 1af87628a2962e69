"""Turn a table's rows into samples: each row's place in its trial, and how long it lasts.

Each trial's clock is checked on its own, since one child's file may be in another unit than the
rest. Only the trials that are kept come here, so a trial with a broken clock can be excluded.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import InputError, notify, refuse, some_of
from ...files.series import rates, repeats, strays, waits_of, were_only_shuffled
from ...files.times import named_unit, times_in, unit_ms
from ..samples import Samples
from . import peekbank
from .layouts import GazeTable

_SLOW_MS = 80  # quicker rows are samples however uneven, as a webcam's are
_FIXATION_MS = 150  # a study whose rows are slower still, and uneven, has no samples
_SESSIONS = "If trials' names come again in a later session, give --columns session:NAME."
_GOES_BACK = (
    f"The clock goes back. {_SESSIONS} If the clock starts anew in each trial, give --columns "
    "trial:NAME. If the rows are only out of order, sort them by time."
)


def _refuse_odd_rates(source: str, column: str, samples: Samples, has_unit: bool) -> None:
    """Refuse rates outside 1 to 2,500 Hz. Near those ends, a trial's length tells the unit."""
    extents = samples.extents()
    clocks = samples.clocks.assign(lasts=extents.end - extents.start).dropna(subset="wait")
    if clocks.empty:
        return
    step, lasts = clocks.step_ms, clocks.lasts
    is_by_one = (step == 1).all()
    in_seconds = (step < 0.4) | ((step <= 1) & (lasts < 1000).groupby(clocks.who).transform("all"))
    in_microseconds = (step > 1000) | ((step >= 400) & (lasts > 600_000))
    is_odd = in_seconds | in_microseconds | (is_by_one and "frame" in column.lower())
    quick, slow = clocks.loc[step.idxmin()], clocks.loc[step.idxmax()]
    if slow.step_ms >= 200 * quick.step_ms:
        raise InputError(
            f"{source}: {column} goes in steps of {quick.step_ms:g} for {quick.who}, and of "
            f"{slow.step_ms:g} for {slow.who}. Are their units the same? Give all in one unit."
        )
    if not has_unit and is_odd.any():
        step, lasts, who = clocks[is_odd].iloc[0][["step_ms", "lasts", "who"]]
        unit, name = ("s", "seconds") if step <= 1 else ("us", "microseconds")
        frames = " Does it count frames? Then give their rate: --time-unit 30fps." * bool(step == 1)
        raise InputError(
            f"{source}: if {column} is in ms, samples come at {1000 / step:,.6g} Hz for {who}, and "
            f"a trial lasts {lasts / 1000:,.6g} s.{frames} If it is in {name}, they come at "
            f"{1000 / step / unit_ms(unit):,.6g} Hz: give --time-unit {unit}. To insist on ms, "
            "give --time-unit ms."
        )
    if not has_unit and is_by_one:
        notify(f"{source}: {column} was read as ms. If it counts frames, give --time-unit 30fps.")


def _refuse_looks(source: str, samples: Samples) -> None:
    """Refuse slow and uneven rows that seem to be fixations or changes. Others are a webcam's."""
    clocks = samples.clocks
    if not (is_slow := ~clocks.is_even & (clocks.wait >= _SLOW_MS)).any():
        return
    rows = np.flatnonzero(is_slow.to_numpy()[samples.trial[1:]] & (np.diff(samples.trial) == 0))
    whose = clocks.who.to_numpy()[samples.trial[rows]]
    changes = pd.Series(samples.look[rows] != samples.look[rows + 1]).groupby(whose).mean()
    are_fixations = (is_slow & (clocks.wait >= _FIXATION_MS)).mean() > 0.5
    if are_fixations or changes.max() > 0.8:
        raise InputError(
            f"{source}: the rows of {changes.idxmax()} are not evenly spaced in time, and would "
            "each count as one sample. If a row is a look, name the column of its end or its "
            "duration: --columns end:NAME, or duration:NAME. If it lasts until the next row, give "
            "end:next."
        )
    slow = some_of(list(changes.index), 8)
    notify(f"{source}: the rows of {slow} come slowly and unevenly. Each was read as one sample.")


@dataclass
class Rows:
    """Reads a table with a row for each sample or look, once each row's trial is known."""

    table: GazeTable
    trial: np.ndarray
    looks_of: Callable[[np.ndarray], np.ndarray]  # each row's look, given which rows are kept
    whose: pd.Series  # each trial's participant
    is_cut: bool = False  # from a whole session, by a sheet's onsets

    def samples_of(self, is_kept: np.ndarray) -> Samples:
        samples, names = self._in_order(self._as_given(is_kept)), self.table.roles
        column, until = names["time"], names.get("end") or names.get("duration")
        if until and until != "next":
            return self._as_looks(samples, until)
        if samples.length is None:
            measured = rates(samples.trial, samples.time_ms, len(samples.clocks))
            samples = samples._replace(clocks=samples.clocks.join(measured))
        else:
            samples = self._as_runs(samples)
        advice = f"That time occurs twice in one trial. Do two trials share a name? {_SESSIONS}"
        wait = None if "length" in names else samples.clocks.wait  # Peekbank's grid has no jitter
        self._refuse(repeats(samples.trial, samples.time_ms, wait), column, advice)
        if until:
            notify(f"{self.table.source}: each trial's last row was taken to mark its end.")
            length = np.nan_to_num(waits_of(samples.trial, samples.time_ms))
            return self._as_looks(samples._replace(length=length), until)
        _refuse_odd_rates(self.table.source, column, samples, bool(self.table.options.time_unit))
        _refuse_looks(self.table.source, samples)
        return samples

    def _refuse(self, rows: np.ndarray, column: str, advice: str) -> None:
        """Refuse some samples, by position or by mask, at the table's rows that they came from."""
        if len(rows := np.flatnonzero(rows) if rows.dtype == bool else rows):
            is_wrong = np.zeros(len(self.trial), bool)
            is_wrong[np.flatnonzero(self._is_kept[self.trial])[self._order][rows]] = True
            self.table.flag_cells(is_wrong, column, advice)
        refuse(self.table.faults)

    def _lengths(self, time_ms: np.ndarray) -> np.ndarray | None:
        """Give each look's length in ms, or each run's number of samples."""
        names, unit = self.table.roles, self.table.options.time_unit
        end, duration = names.get("end"), names.get("duration")
        if end and duration:
            raise InputError("Name the column of a look's end or that of its duration, not both.")
        if (column := end or duration) and column != "next":
            own, clocks = (named_unit(x, unit) for x in (column, names["time"]))
            unit = own if own and own != clocks else unit
            given = times_in(self.table, column, unit) * unit_ms(unit)
            return (given - time_ms if end else given).round(6)
        return self.table.numbers(names["length"]).to_numpy() if self.table.has("length") else None

    def _as_given(self, is_kept: np.ndarray) -> Samples:
        """Give the kept trials' samples in the file's order."""
        self._is_kept, names, time_ms = is_kept, self.table.roles, self.table.times_ms()
        self._order: np.ndarray | slice = slice(None)
        clocks, look = self.whose.to_frame("who"), self.looks_of(is_kept[self.trial])
        samples = Samples(clocks, self.trial, time_ms, look, self._lengths(time_ms)).select(is_kept)
        self._refuse(~np.isfinite(samples.time_ms), names["time"], "It needs a time.")
        if not self.is_cut:
            advice = "It lies within another trial, or at its edge. Is its name or child mistyped?"
            self._refuse(
                strays(samples.trial, samples.time_ms), names["trial"], f"{advice} {_SESSIONS}"
            )
        return samples

    def _in_order(self, samples: Samples) -> Samples:
        """Sort by trial. Sort by time too, where that cannot hide two trials of one name."""
        if (samples.trial[1:] < samples.trial[:-1]).any():
            self._order = np.argsort(samples.trial, kind="stable")
            samples = samples.of_rows(self._order)
        trial, time_ms = samples.trial, samples.time_ms
        goes_back = 1 + np.flatnonzero((trial[1:] == trial[:-1]) & (time_ms[1:] < time_ms[:-1]))
        if not len(goes_back):
            return samples
        in_order = samples.of_rows(by_time := np.lexsort((time_ms, trial)))
        # Two such trials would show by looks that overlap, or on Peekbank's grid of times.
        if samples.length is None and "length" not in self.table.roles:
            if not were_only_shuffled(trial, in_order.time_ms, len(goes_back)):
                self._refuse(goes_back, self.table.roles["time"], _GOES_BACK)
            notify(f"{self.table.source}: the rows are in no order, and were sorted by time.")
        self._order = np.arange(len(trial))[self._order][by_time]
        return in_order

    def _as_runs(self, samples: Samples) -> Samples:
        """Find the step of Peekbank's run-length form, in which a row counts several samples."""
        length, column = np.asarray(samples.length), self.table.roles["length"]
        self._refuse(~(length >= 1) | (length % 1 != 0), column, "It must count samples.")
        steps, who = waits_of(samples.trial, samples.time_ms) / length, samples.clocks.who
        usual = pd.Series(steps).groupby(who.to_numpy()[samples.trial]).median()
        step = who.map(usual.where(usual > 0)).astype(float)
        step = step.fillna(step.median()).fillna(peekbank.STEP_MS)
        clocks = samples.clocks.assign(step_ms=step, wait=step, is_even=True)
        samples = samples._replace(clocks=clocks)
        overlaps = (steps > 0) & (steps < 0.9 * samples.steps())
        self._refuse(overlaps, column, "It runs into the next look.")
        return samples

    def _as_looks(self, samples: Samples, column: str) -> Samples:
        """Count each look as a sample for each of its ms."""
        length, waits = np.asarray(samples.length), waits_of(samples.trial, samples.time_ms)
        self._refuse(~(length >= 0), column, "A look must end after it starts.")
        self._refuse(length > waits + 1, column, f"It runs into the next look. {_SESSIONS}")
        has_unit = self.table.options.time_unit
        if not has_unit and not 20 <= (usual := np.median(length[length > 0])) <= 20_000:
            raise InputError(
                f"{self.table.source}: in ms, a look would last {usual:g}. Say what the unit is: "
                "--time-unit s, ms, us or 30fps."
            )
        clocks = samples.clocks.assign(step_ms=1.0, is_even=True)
        return samples._replace(clocks=clocks, length=np.fmin(length, waits))
