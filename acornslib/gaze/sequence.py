"""What the order of a trial's samples shows: their rate, unbroken looks, and reaction times."""

import numpy as np
import pandas as pd

from .files.clocks import ENOUGH_STEPS, early_steps, in_order
from .files.labels import DISTRACTOR, LOOKS, NO_DATA, TARGET
from .samples import Samples

_GAP = 1.5  # steps; a longer wait for the next sample is a gap in the record
_JITTERY_GAP = 3.5  # the same, on a clock that stamps up to three samples with one time
_JITTER = 0.1  # steps


def steps_ms(samples: Samples) -> np.ndarray:
    """Give each trial's time from one sample to the next: the mean, since 30 Hz is 33 or 34 ms.

    A trial with few samples may be mostly gaps, so the study's usual step is the most it gets.
    """
    order = in_order(samples.trial, samples.time_ms)
    waits = np.diff(samples.time_ms[order])
    if samples.length is not None:
        waits /= np.maximum(samples.length[order][:-1], 1)
    early = early_steps(samples.trial[order], waits)
    each = early.groupby("trial").step
    usual = each.transform("quantile", 0.5, interpolation="lower")
    measured = early.step.where(early.step <= _GAP * usual).groupby(early.trial).mean()
    typical = measured.median()
    measured = measured.mask((each.size() < ENOUGH_STEPS) & (measured > _GAP * typical))
    steps = measured.reindex(range(len(samples.trials))).to_numpy(copy=True)
    if samples.length is not None:  # a row of several samples has its step already
        is_run = samples.length > 1
        steps[samples.trial[is_run]] = np.broadcast_to(samples.step_ms, len(is_run))[is_run]
    return pd.Series(steps).fillna(pd.Series(steps).median()).to_numpy()


def _longest_waits(samples: Samples, order: slice | np.ndarray, step_ms: np.ndarray) -> np.ndarray:
    """Give the longest time from one of a trial's samples to the next that is no gap."""
    trial, time_ms = samples.trial[order], samples.time_ms[order]
    waits = _GAP * step_ms
    if samples.length is None:
        repeating = trial[1:][(time_ms[1:] == time_ms[:-1]) & (trial[1:] == trial[:-1])]
        waits[repeating] = _JITTERY_GAP * step_ms[repeating]
    return waits


def _ends_of_runs(samples: Samples, order: slice | np.ndarray, step_ms: np.ndarray) -> np.ndarray:
    """Tell which rows, in order, are followed by a gap or end their trial."""
    trial, waits = samples.trial[order], np.diff(samples.time_ms[order], append=np.inf)
    if samples.length is not None:
        waits -= step_ms[trial] * (samples.length[order] - 1)
    is_last = np.diff(trial, append=-1) != 0
    return is_last | ~(waits <= _longest_waits(samples, order, step_ms)[trial])


def absences(samples: Samples, step_ms: np.ndarray) -> Samples:
    """Give the samples that a trial lacks, within the time that its study covers, as missing."""
    if not len(samples.trial) or np.isnan(step_ms).all():
        return Samples(samples.trials, samples.trial[:0], samples.time_ms[:0], samples.look[:0])
    order = in_order(samples.trial, samples.time_ms)
    ends = np.flatnonzero(_ends_of_runs(samples, order, step_ms))
    trial, times = samples.trial[order][ends], samples.time_ms[order]
    step = step_ms[trial]
    start = times[np.append(0, ends[:-1] + 1)]  # of each run of samples with no gap
    end = times[ends] + step * (1 if samples.length is None else samples.length[order][ends])
    is_last = np.append(trial[1:] != trial[:-1], True)
    first, last = np.flatnonzero(np.roll(is_last, 1)), np.flatnonzero(is_last)
    inner = np.flatnonzero(~is_last)

    studies = samples.trials.get("dataset", pd.Series("", samples.trials.index)).fillna("")
    study = studies.to_numpy()[trial[first]]
    opens = pd.Series(start[first]).groupby(study).transform("min").to_numpy()
    closes = pd.Series(end[last]).groupby(study).transform("max").to_numpy()
    n_before = np.floor((start[first] - opens) / step[first] + _JITTER)
    n_after = np.floor((closes - end[last]) / step[last] + _JITTER)
    n_within = np.round((start[inner + 1] - end[inner]) / step[inner])
    rows, n = np.concatenate([first, inner, last]), np.concatenate([n_before, n_within, n_after])
    times = np.concatenate([start[first] - n_before * step[first], end[inner], end[last]])
    rows, times, n = rows[n > 0], times[n > 0], n[n > 0]
    lost = np.full(len(rows), NO_DATA, np.int8)
    return Samples(samples.trials, trial[rows], times, lost, n, step[rows])


def stretches(samples: Samples, step_ms: np.ndarray) -> pd.DataFrame:
    order = in_order(samples.trial, samples.time_ms)
    trial, time_ms, look = samples.trial[order], samples.time_ms[order], samples.look[order]
    is_end = _ends_of_runs(samples, order, step_ms) | (np.diff(look, append=-1) != 0)
    first, last = np.flatnonzero(np.roll(is_end, 1)), np.flatnonzero(is_end)
    n_in_last = 1 if samples.length is None else samples.length[order][last]
    return pd.DataFrame(
        {
            "row": trial[first],
            "look": pd.Categorical.from_codes(look[first], LOOKS),
            "start_ms": time_ms[first],
            "end_ms": time_ms[last] + step_ms[trial[last]] * n_in_last,
        }
    )


def reactions(samples: Samples, step_ms: np.ndarray) -> pd.DataFrame:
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
    last_early = np.full(n_trials, -np.inf)
    is_early = n_early > 0
    n_later = 0 if samples.length is None else n_early - 1
    np.maximum.at(
        last_early, trial[is_early], (samples.time_ms + samples.step_ms * n_later)[is_early]
    )
    seen_at = earliest(is_late)
    longest = _longest_waits(samples, in_order(trial, samples.time_ms), step_ms)
    first[(seen_at >= (1 - _JITTER) * step_ms) & (seen_at - last_early > longest)] = NO_DATA
    landing = earliest(is_late & (look == TARGET))
    is_before = is_late & (look == DISTRACTOR) & (time_ms < landing[trial])
    last_on_distractor = np.full(n_trials, -np.inf)
    np.maximum.at(last_on_distractor, trial[is_before], time_ms[is_before])
    leaving = np.fmin(earliest(is_late & (time_ms > last_on_distractor[trial])), landing)
    has_shifted = (first == DISTRACTOR) & np.isfinite(landing)
    landing, leaving = (np.where(has_shifted, x, np.nan) for x in (landing, leaving))
    times = {"rt_ms": landing, "shift_ms": leaving, "gap_ms": landing - leaving}
    return pd.DataFrame(
        {"first_look": pd.Series(np.array(LOOKS)[first], dtype=str), **times}
    ).round(6)
