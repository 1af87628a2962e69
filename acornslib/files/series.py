"""Examine the clocks of the many time series in one long table.

`series` numbers each row's series from 0, and `time_ms` gives the row's time. The rows are sorted
by series, unless a function says otherwise.
"""

import numpy as np
import pandas as pd

_ENOUGH_STEPS = 8  # to tell one series' rate
_JUDGED_STEPS = 128  # of each series; more would only take time
_MOST_REPEATED = 0.75  # of a series' times; more is no jitter, but a second copy
_FEW_ROWS = 3  # a series that was aborted has more


def waits_of(series: np.ndarray, time_ms: np.ndarray) -> np.ndarray:
    """Give each row's time until the next of its series."""
    return np.where(np.diff(series, append=-1) == 0, np.diff(time_ms, append=np.nan), np.nan)


def rates(series: np.ndarray, time_ms: np.ndarray, n_series: int) -> pd.DataFrame:
    """Give each series' `step_ms`, whether it `is_even`, and its median `wait` for the next row.

    An even clock's step is the mean, since 30 Hz is 33 or 34 ms. A series with few samples may be
    mostly gaps, so the table's usual step is the most that it gets.
    """
    goes_on, is_early = series[1:] == series[:-1], np.ones(len(series), bool)
    is_early[_JUDGED_STEPS:] = series[_JUDGED_STEPS:] != series[:-_JUDGED_STEPS]
    rows = np.flatnonzero(goes_on & is_early[:-1] & (time_ms[1:] > time_ms[:-1]))
    waits, of = pd.Series(time_ms[rows + 1] - time_ms[rows]), series[rows]

    def for_each(values: pd.Series) -> pd.Series:
        return values.reindex(range(n_series))

    wait = for_each(waits.groupby(of).quantile(0.5, interpolation="lower"))
    step = for_each(waits.where(waits <= 1.5 * wait.to_numpy()[of]).groupby(of).mean())
    has_few = np.bincount(of, minlength=n_series) < _ENOUGH_STEPS
    step = step.mask(has_few & ~(step <= 1.5 * step.median()), step.median())
    beat = step.to_numpy()[of]
    off_beat = (waits - beat * (waits / beat).round().clip(lower=1)).abs()
    is_off = off_beat > np.maximum(0.15 * beat, np.minimum(1, beat / 3))  # stamps are whole ms
    is_even = ~(for_each(is_off.groupby(of).mean()) > 0.1)
    is_even[np.unique(series[1:][goes_on & (time_ms[1:] == time_ms[:-1])])] = False
    step = step.where(is_even | has_few, wait)
    return pd.DataFrame({"step_ms": step, "is_even": is_even | step.isna(), "wait": wait})


def strays(series: np.ndarray, time_ms: np.ndarray) -> np.ndarray:
    """Find the rows that bear one series' name and lie on another's clock, in the file's order."""
    starts = np.flatnonzero(np.append(True, series[1:] != series[:-1]))
    if len(starts) > len(series) / 2:  # the file is sorted by time, and not by series
        return starts[:0]
    sizes, of = np.diff(starts, append=len(series)), series[starts]
    first, last = pd.Series(time_ms[starts]), pd.Series(time_ms[starts + sizes - 1])
    wait, resumes = first - last.shift(), first.groupby(of).shift(-1)
    is_within_another = (wait > 0) & (last < resumes.shift())
    runs_on = (wait > 0) & (wait <= 1.5 * ((last - first) / (sizes - 1)).median())
    is_tiny = np.bincount(of, sizes)[of] <= min(_FEW_ROWS, np.median(sizes) / 10)
    is_at_an_edge = is_tiny & (runs_on | runs_on.shift(-1, fill_value=False))
    return starts[is_within_another | is_at_an_edge]


def repeats(series: np.ndarray, time_ms: np.ndarray, wait: pd.Series | None) -> np.ndarray:
    """Find the rows that repeat a time.

    Given each series' usual `wait`, it passes over jitter, and over a clock of whole ms that is
    too coarse for its rows.
    """
    rows = 1 + np.flatnonzero((time_ms[1:] == time_ms[:-1]) & (series[1:] == series[:-1]))
    if wait is None or not len(rows):
        return rows
    n_rows = np.diff(np.searchsorted(series, np.arange(len(wait) + 1, dtype=series.dtype)))
    n_times = n_rows - np.bincount(series[rows], minlength=len(wait))
    n_repeated = np.bincount(series[rows[np.diff(rows, prepend=-1) > 1]], minlength=len(wait))
    is_copy = (n_repeated > _MOST_REPEATED * n_times) & (wait != 1).to_numpy()
    return rows[is_copy[series[rows]]]


def were_only_shuffled(series: np.ndarray, time_ms: np.ndarray, n_back: int) -> bool:
    """Tell whether some sorted rows had been shuffled, and are not two series of one name.

    Their time went back `n_back` times. That must be often, and the sorted steps must be even.
    """
    n_series = int(series[-1]) + 1
    if n_back <= max(len(series) / 4, n_series):
        return False
    clocks = rates(series, time_ms, n_series)
    skips = waits_of(series, time_ms) > 1.5 * clocks.step_ms.to_numpy()[series]
    return bool(clocks.is_even.all() and skips.mean() < 1 / 3)  # in two series, every other skips
