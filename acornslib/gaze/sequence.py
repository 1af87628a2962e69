"""Find lost time, unbroken looks and reaction times in the order of a trial's samples."""

import numpy as np
import pandas as pd

from .options import LOOKS
from .samples import DISTRACTOR, NO_DATA, TARGET, Samples

_LONGEST_STEPS, _LONGEST_MS = 3, 100  # a sample on an uneven clock lasts up to the longer of these
_JITTER = 0.1  # steps


def reach_ms(samples: Samples) -> np.ndarray:
    """Give the longest time that one sample of each trial stands for."""
    step, is_even = samples.clocks.step_ms, samples.clocks.is_even
    return np.where(is_even, step, np.maximum(_LONGEST_STEPS * step, _LONGEST_MS))


def timeline(samples: Samples) -> Samples:
    """Let each sample on an uneven clock last until the next, as a look in steps of 1 ms.

    Every trial's samples then measure time, as those on an even clock do already.
    """
    is_even = samples.clocks.is_even.to_numpy()
    if is_even.all():
        return samples
    rows = np.flatnonzero(~is_even[samples.trial])
    steps, later = samples.steps(rows), np.minimum(rows + 1, len(samples.trial) - 1)
    is_last = (later == rows) | (samples.trial[later] != samples.trial[rows])
    waits = np.where(is_last, steps, samples.time_ms[later] - samples.time_ms[rows])
    length = np.ones(len(samples.trial)) if samples.length is None else samples.length.astype(float)
    length[rows] = np.minimum(waits, reach_ms(samples)[samples.trial[rows]])
    clocks = samples.clocks.assign(step_ms=samples.clocks.step_ms.where(is_even, 1.0))
    return samples._replace(clocks=clocks, length=length)


def _has_gap_after(samples: Samples) -> np.ndarray:
    """Tell which rows end their trial, or are followed by over half a step with no sample."""
    is_gap = np.diff(samples.trial, append=np.int32(-1)) != 0
    latest = samples.ends() + samples.steps() / 2
    is_gap[:-1] |= ~(samples.time_ms[1:] <= latest[:-1])
    return is_gap


def _ends(samples: Samples, rows: np.ndarray, is_gap: np.ndarray) -> np.ndarray:
    """Give the end of each of some rows, which is the next one's start unless a gap follows."""
    later = np.minimum(rows + 1, len(samples.trial) - 1)
    return np.where(is_gap[rows], samples.ends(rows), samples.time_ms[later])


def spans(samples: Samples, studies: np.ndarray) -> pd.DataFrame:
    """Give the `start` and `end` of each trial's samples, and when its span `opens` and `closes`.

    Its span is the one that most trials of its study reach, unless its end was stated.
    """
    own = samples.extents()
    each, stated = own.groupby(studies[own.index]), samples.clocks.end_ms[own.index]
    opens = each.start.transform("quantile", 0.5, interpolation="higher")
    closes = each.end.transform("quantile", 0.5, interpolation="lower")
    return own.assign(opens=opens, closes=stated.where(np.isfinite(stated), closes))


def absences(samples: Samples, spans: pd.DataFrame, least_ms: np.ndarray) -> Samples:
    """Give the samples that trials lack within their spans, as missing.

    At a trial's two ends, a lack of under `least_ms` is only the phase of its clock.
    """
    gaps = np.flatnonzero(_has_gap_after(samples)[:-1] & (np.diff(samples.trial) == 0))
    trials, starts = spans.index.to_numpy(), samples.ends(gaps)
    step = samples.clocks.step_ms.to_numpy()[trials]

    def n_samples(lack_ms: pd.Series) -> np.ndarray:
        is_lack = lack_ms >= (1 - _JITTER) * least_ms[trials]
        return np.where(is_lack, np.floor(lack_ms / step + _JITTER), 0)

    n_before, n_after = n_samples(spans.start - spans.opens), n_samples(spans.closes - spans.end)
    n_within = np.round((samples.time_ms[gaps + 1] - starts) / samples.steps(gaps))
    trial = np.concatenate([trials, samples.trial[gaps], trials])
    time_ms = np.concatenate([spans.start - n_before * step, starts, spans.end])
    length = np.concatenate([n_before, n_within, n_after])
    lost = np.full(len(trial), NO_DATA, np.int8)
    return Samples(samples.clocks, trial, time_ms, lost, length).of_rows(length > 0)


def stretches(samples: Samples) -> pd.DataFrame:
    is_gap = _has_gap_after(samples)
    is_end = is_gap | (np.diff(samples.look, append=-1) != 0)
    first, last = np.flatnonzero(np.roll(is_end, 1)), np.flatnonzero(is_end)
    looks = pd.Categorical.from_codes(samples.look[first], LOOKS)
    times = {"start_ms": samples.time_ms[first], "end_ms": _ends(samples, last, is_gap)}
    return pd.DataFrame({"row": samples.trial[first], "look": looks, **times})


def reactions(samples: Samples, timeline: Samples) -> pd.DataFrame:
    bounds, is_gap, n_early = samples.bounds(), _has_gap_after(timeline), samples.n_before(0)
    is_late = ~n_early if samples.length is None else n_early < samples.length

    def first_rows(is_wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the trials that have such a row, and the first one of each."""
        wanted = np.append(np.flatnonzero(is_wanted), bounds[-1])
        rows = wanted[np.searchsorted(wanted, bounds[:-1])]
        return np.flatnonzero(rows < bounds[1:]), rows[rows < bounds[1:]]

    trials, rows = first_rows(is_late)
    starts_in_time = samples.time_ms[rows] < (1 - _JITTER) * reach_ms(samples)[trials]
    is_seen = starts_in_time | ~is_gap[rows - 1] | (samples.time_ms[rows] <= 0)
    first = np.full(len(samples.clocks), NO_DATA)
    first[trials[is_seen]] = samples.look[rows[is_seen]]

    trials, landing = first_rows(is_late & (samples.look == TARGET))
    trials, landing = (each[first[trials] == DISTRACTOR] for each in (trials, landing))
    on_distractor = np.flatnonzero(is_late & (samples.look == DISTRACTOR))
    leaving = on_distractor[np.searchsorted(on_distractor, landing) - 1]
    times = {"rt_ms": samples.time_ms[landing], "shift_ms": _ends(timeline, leaving, is_gap)}
    found = pd.DataFrame(times, trials, dtype=float).reindex(samples.clocks.index)
    found.insert(0, "first_look", pd.Series(np.array(LOOKS)[first], dtype=str))
    return found.assign(gap_ms=found.rt_ms - found.shift_ms).round(6)
