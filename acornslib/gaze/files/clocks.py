"""A gaze file's clock: how its times are written, its unit and its rate.

Each trial's clock is checked on its own: one child's file may be in another unit than the rest.
"""

import re

import numpy as np
import pandas as pd

from ...errors import InputError, notify, some_of
from ...files.cells import Table
from ..options import unit_ms
from ..samples import Samples

PEEKBANK_STEP_MS = 25.0  # Peekbank resamples all its data to 40 Hz
_CLOCK_TIME = r"(?:(\d+):)?(\d\d?):(\d\d)(?:[.,](\d+)|:(\d{3}))?"
_UNIT_ENDINGS = {"ms": "ms", "msec": "ms", "us": "us", "µs": "us"}
_UNIT_ENDINGS |= dict.fromkeys(["s", "sec", "secs", "seconds"], "s")
_ENOUGH_STEPS = 8  # to tell one trial's rate
_JUDGED_STEPS = 128  # of each trial; more would only take time
_SLOW_MS = 80  # quicker rows are samples however uneven, as a webcam's are
_FIXATION_MS = 150  # a study whose rows are slower still, and uneven, has no samples


def times_in(table: Table, column: str, unit: str | None) -> np.ndarray:
    """Read a column of numbers, or of clock times such as `00:01:09:250`, which become ms."""
    cells = table.frame[column]
    if cells.dtype.kind in "iuf" or not cells.head(1000).astype(str).str.contains(":").any():
        return table.numbers(column).to_numpy()
    if unit_ms(unit) != 1:
        raise InputError(f"{table.source}: {column} holds clock times, so leave --time-unit unset.")
    labels = table.labels(column, required=False)
    found = pd.Series(labels.categories).str.extract(f"^{_CLOCK_TIME}$")
    hours, minutes, seconds = (found[n].astype(float) for n in range(3))
    fraction = ("0." + found[3].fillna(found[4]).fillna("0")).astype(float)
    ms = 1000 * (3600 * hours.fillna(0) + 60 * minutes + seconds + fraction)
    is_unclear = ms.isna() | (hours.isna() & found[3].isna())  # 01:09 may be hours and minutes
    advice = "Write a clock time as 00:01:09.250 or 00:01:09:250, with ms and not frames."
    is_unclear &= labels.categories != ""
    table.flag_cells(is_unclear.to_numpy()[labels.codes], column, advice)
    return ms.round(6).to_numpy()[labels.codes]


def named_unit(column: str, clock_unit: str | None) -> str | None:
    """Give the unit in which a column's name ends, as `onset_s` and `Duration [ms]` do."""
    ending = re.findall(r"[A-Z]?[a-zµ]+|[A-Z]+|$", column)[-2:][0].lower()
    if ending not in ("frame", "frames"):
        return _UNIT_ENDINGS.get(ending)
    if not str(clock_unit).lower().endswith("fps"):
        raise InputError(f"{column} counts frames, and the clock does not. Give those times in ms.")
    return clock_unit


def rates(trial: np.ndarray, time_ms: np.ndarray, n_trials: int) -> pd.DataFrame:
    """Give each trial's `step_ms`, whether it `is_even`, and its median `wait` for the next row.

    An even clock's step is the mean, since 30 Hz is 33 or 34 ms. A trial with few samples may be
    mostly gaps, so the study's usual step is the most that it gets.
    """
    goes_on, is_early = trial[1:] == trial[:-1], np.ones(len(trial), bool)
    is_early[_JUDGED_STEPS:] = trial[_JUDGED_STEPS:] != trial[:-_JUDGED_STEPS]
    rows = np.flatnonzero(goes_on & is_early[:-1] & (time_ms[1:] > time_ms[:-1]))
    waits, of = pd.Series(time_ms[rows + 1] - time_ms[rows]), trial[rows]

    def for_each_trial(values: pd.Series) -> pd.Series:
        return values.reindex(range(n_trials))

    wait = for_each_trial(waits.groupby(of).quantile(0.5, interpolation="lower"))
    step = for_each_trial(waits.where(waits <= 1.5 * wait.to_numpy()[of]).groupby(of).mean())
    has_few = np.bincount(of, minlength=n_trials) < _ENOUGH_STEPS
    step = step.mask(has_few & ~(step <= 1.5 * step.median()), step.median())
    beat = step.to_numpy()[of]
    off_beat = (waits - beat * (waits / beat).round().clip(lower=1)).abs()
    is_off = off_beat > np.maximum(0.15 * beat, np.minimum(1, beat / 3))  # stamps are whole ms
    is_even = ~(for_each_trial(is_off.groupby(of).mean()) > 0.1)
    is_even[np.unique(trial[1:][goes_on & (time_ms[1:] == time_ms[:-1])])] = False
    step = step.where(is_even | has_few, wait)
    return pd.DataFrame({"step_ms": step, "is_even": is_even | step.isna(), "wait": wait})


def refuse_odd_rates(source: str, column: str, samples: Samples, has_unit: bool) -> None:
    """Gaze is sampled at 1 to 2,500 Hz. Near those ends, the length of a trial tells the unit."""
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


def refuse_looks(source: str, samples: Samples) -> None:
    """Slow and uneven rows are a webcam's samples, unless they look like fixations or changes."""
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
