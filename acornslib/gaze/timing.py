"""What the order of a trial's samples shows: their rate, unbroken looks, and reaction times."""

import numpy as np
import pandas as pd

from .looks import DISTRACTOR, LOOKS, NO_DATA, TARGET
from .samples import Samples

_GAP = 1.5  # steps; a longer wait for the next sample is a gap in the record


def _in_order(samples: Samples) -> pd.DataFrame:
    length = 1 if samples.length is None else samples.length
    rows = {"row": samples.trial, "start_ms": samples.time_ms, "look": samples.look, "n": length}
    order = np.lexsort((samples.time_ms, samples.trial))
    return pd.DataFrame(rows).iloc[order].reset_index(drop=True)


def steps_ms(samples: Samples) -> np.ndarray:
    """Give each trial's time from one sample to the next: the mean, since 30 Hz is 33 or 34 ms."""
    rows = _in_order(samples)
    waits = -rows.groupby("row").start_ms.diff(-1) / rows.n
    is_regular = waits <= _GAP * waits.groupby(rows.row).transform("median")
    measured = waits.where(is_regular).groupby(rows.row).mean()
    steps = measured.reindex(range(len(samples.trials))).to_numpy(copy=True)
    if samples.length is not None:  # a row of several samples has its step already
        is_run = samples.length > 1
        steps[samples.trial[is_run]] = np.broadcast_to(samples.step_ms, len(is_run))[is_run]
    return pd.Series(steps).fillna(pd.Series(steps).median()).to_numpy()


def stretches(samples: Samples, step_ms: np.ndarray) -> pd.DataFrame:
    rows = _in_order(samples)
    step = step_ms[rows.row]
    rows["end_ms"] = rows.start_ms + step * rows.n
    before = rows.shift()
    follows = rows.start_ms - before.end_ms <= (_GAP - 1) * step
    goes_on = follows & (rows.row == before.row) & (rows.look == before.look)
    first = rows[~goes_on].reset_index(drop=True)
    return first[["row", "look", "start_ms"]].assign(
        look=pd.Categorical.from_codes(first.look, LOOKS),
        end_ms=rows.end_ms[~goes_on.shift(-1, fill_value=False)].to_numpy(),
    )


def reactions(samples: Samples) -> pd.DataFrame:
    n_early, n_trials = samples.n_before(0), len(samples.trials)
    trial, look, time_ms = samples.trial, samples.look, samples.time_ms
    if samples.length is None:
        is_late = ~n_early
    else:
        is_late, time_ms = n_early < samples.length, time_ms + samples.step_ms * n_early

    def earliest(rows: np.ndarray) -> np.ndarray:
        times = np.full(n_trials, np.inf)
        np.minimum.at(times, trial[rows], time_ms[rows])
        return times

    is_first = is_late & (time_ms == earliest(is_late)[trial])
    first = np.full(n_trials, NO_DATA)
    first[trial[is_first]] = look[is_first]
    landing = earliest(is_late & (look == TARGET))
    is_before = is_late & (look == DISTRACTOR) & (time_ms < landing[trial])
    last_on_distractor = np.full(n_trials, -np.inf)
    np.maximum.at(last_on_distractor, trial[is_before], time_ms[is_before])
    leaving = earliest(is_late & (time_ms > last_on_distractor[trial]))
    has_shifted = (first == DISTRACTOR) & np.isfinite(landing)
    return pd.DataFrame(
        {
            "first_look": pd.Series(np.array(LOOKS)[first], dtype=str),
            "rt_ms": np.where(has_shifted, landing, np.nan).round(6),
            "shift_ms": np.where(has_shifted, leaving, np.nan).round(6),
        }
    )
