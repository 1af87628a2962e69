"""Looks become an activations table, with one row for each trial.

The two activations are the samples spent on the target and on the distractor within a window.
A trial with no sample on either is excluded and counted: it is not a response of any kind.
"""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from .._io import parameters as p
from .._io.tables import column_names
from ..errors import InputError, notify
from .looks import DISTRACTOR, LOOKS, NO_DATA, TARGET
from .samples import TRIAL, Samples
from .sources import Gaze, name_of, read_samples

MAX_SAMPLES = 50_000_000
MAX_BINS = 2000
MAX_ROWS = 20_000_000  # of trials times bins


def _counts(samples: Samples, start: float, end: float) -> dict[str, np.ndarray]:
    inside = np.subtract(samples.n_before(end), samples.n_before(start), dtype=float)
    rows = np.flatnonzero(inside > 0)
    cell = samples.trial[rows].astype(np.int64) * len(LOOKS) + samples.look[rows]
    n = np.bincount(cell, inside[rows], len(samples.trials) * len(LOOKS)).reshape(-1, len(LOOKS))
    return {
        "act_target": n[:, TARGET].astype(float),
        "act_distractor": n[:, DISTRACTOR].astype(float),
        "track_loss": n[:, NO_DATA] / np.maximum(n.sum(axis=1), 1),
        "n_samples": n.sum(axis=1),
    }


def _first_looks(samples: Samples) -> dict[str, np.ndarray | pd.Series]:
    """Find where each trial's gaze is at the onset, and when it first reaches the target."""
    n_early, n_trials = samples.n_before(0), len(samples.trials)
    time_ms = samples.time_ms
    if samples.length is None:
        is_late = ~n_early
    else:
        is_late, time_ms = n_early < samples.length, time_ms + samples.step_ms * n_early

    def earliest(rows: np.ndarray) -> np.ndarray:
        times = np.full(n_trials, np.inf)
        np.minimum.at(times, samples.trial[rows], time_ms[rows])
        return times

    is_first = is_late & (time_ms == earliest(is_late)[samples.trial])
    first = np.full(n_trials, NO_DATA)
    first[samples.trial[is_first]] = samples.look[is_first]
    on_target = earliest(is_late & (samples.look == TARGET))
    has_shifted = (first == DISTRACTOR) & np.isfinite(on_target)
    return {
        "first_look": pd.Series(np.array(LOOKS)[first], dtype=str),
        "rt_ms": np.where(has_shifted, on_target, np.nan).round(6),
    }


def _count(samples: Samples, start: float, end: float) -> pd.DataFrame:
    counts = _counts(samples, start, end)
    if not counts.pop("n_samples").any():
        first_ms, last_ms = samples.span_ms
        raise InputError(
            f"No sample lies from {start:g} to {end:g} ms after the word's onset: they run from "
            f"{first_ms:g} to {last_ms:g}. The window counts from the onset, and all times are in "
            "ms."
        )
    first_looks = _first_looks(samples)
    if taken := [name for name in first_looks if name in samples.trials]:
        notify(f"Your columns {', '.join(taken)} were given the suffix _given: ours share names.")
    trials = samples.trials.rename(columns={name: f"{name}_given" for name in taken})
    return trials.assign(keyword="target", candidates="target|distractor", **counts, **first_looks)


def _bin_edges(start: float, end: float, bin_ms: float, n_trials: int) -> list[float]:
    bin_ms = p.checked("bin_ms", bin_ms, p.number(1, 60_000))
    n_bins = int(np.ceil(round((end - start) / bin_ms, 6)))
    if n_bins > MAX_BINS or n_bins * n_trials > MAX_ROWS:
        raise InputError(
            f"{n_trials:,} trials in {n_bins:,} bins are over the limit of {MAX_BINS:,} bins, and "
            f"{MAX_ROWS:,} rows. Widen bin_ms, or shorten the window."
        )
    return [*(start + bin_ms * np.arange(n_bins)), end]


def _in_bins(samples: Samples, trials: pd.DataFrame, edges: Sequence[float]) -> pd.DataFrame:
    """Give a row for each trial and bin. `trials` is indexed by position in `samples.trials`."""
    bins = []
    for start, end in itertools.pairwise(edges):
        counts = pd.DataFrame(_counts(samples, start, end)).loc[trials.index]
        has_a_look = counts.act_target + counts.act_distractor > 0
        bins.append(counts[has_a_look].drop(columns="n_samples").assign(time_ms=(start + end) / 2))
    counts = pd.concat(bins).sort_index(kind="stable")
    return trials.loc[counts.index].assign(**{name: counts[name].to_numpy() for name in counts})


def _window(window_ms: Sequence[float]) -> tuple[float, float]:
    start, end = p.checked("window_ms", window_ms, p.several(p.number(), length=2))
    if start >= end:
        raise InputError(f"window_ms runs from {start:g} to {end:g}. It must end after it starts.")
    return start, end


def read_gaze(
    path: Gaze,
    *,
    onset_ms: float,
    window_ms: Sequence[float],
    targets: Mapping[str, str] | None = None,
    max_track_loss: float = 1.0,
    columns: Mapping[str, str] | None = None,
    codes: Mapping[str, str] | None = None,
    time_unit: str | None = None,
    keep_excluded: bool = False,
    bin_ms: float | None = None,
) -> pd.DataFrame:
    """Read looking-while-listening data into trials, for `score` and `compare`.

    Args:
        path: A file or a DataFrame in eyetrackingR's, Peekbank's, iCoder's or peyecoder's layout,
            or in that of `read_looks`. Or a name, which downloads its data: `peekbank:NAME`,
            `peekbank` for all 44 datasets, or `eyetrackingr:word_recognition`. Or a list of these.
        onset_ms: When the word starts, on the file's clock. In Peekbank and hand-coded files it
            is 0.
        window_ms: Start (included) and end (not included), counted from the onset.
        targets: For eyetrackingR's layout with no `Target` column: the picture that each item
            names.
        max_track_loss: Exclude trials that lose a larger share of the window's samples.
        columns: Your own column names, by role: `participant`, `trial`, `item`, `time`, `aoi`,
            `track_loss`, `target`, `distractor`, `excluded`, `child`, `dataset`, `age_months`,
            `condition`.
        codes: What labels of your own mean: `target`, `distractor`, `other` or `missing`.
        time_unit: The unit of the file's clock: `s`, `ms` or `us`. If unset it is ms, and a
            sampling rate that no study has is an error. The onset and the window are always in ms.
        keep_excluded: Keep the trials that the lab excluded.
        bin_ms: Cut each usable trial's window into bins this long, for `time_course`. There is
            then a row for each bin with a look at either picture, and `time_ms` is its middle.

    Returns:
        A row for each usable trial, with `participant, trial, item`; `child, dataset, age_months,
        condition` where the source has them, and its other columns that are constant within
        trials; `keyword, candidates, act_target, act_distractor, track_loss`; `first_look`, at the
        first sample from the onset on; and `rt_ms`, which is the time of the first sample on the
        target if that look was at the distractor. `attrs` counts the excluded trials.

    >>> looks = pd.DataFrame({"participant": "anna", "trial": 1, "time_ms": [0, 100, 200, 300]})
    >>> looks["look"] = ["distractor", "missing", "target", "target"]
    >>> read_gaze(looks, onset_ms=0, window_ms=(0, 400)).iloc[:, -5:]
       act_target  act_distractor  track_loss  first_look  rt_ms
    0         2.0             1.0        0.25  distractor  200.0
    """
    max_track_loss = p.checked("max_track_loss", max_track_loss, p.number(0, 1))
    window_ms = _window(window_ms)
    samples = read_samples(path, onset_ms, targets, columns, codes, time_unit, keep_excluded)
    edges = None if bin_ms is None else _bin_edges(*window_ms, bin_ms, len(samples.trials))
    trials = _count(samples, *window_ms)
    allowed = trials[~np.broadcast_to(samples.is_excluded, len(trials))]
    with_looks = allowed[allowed.act_target + allowed.act_distractor > 0]
    kept = with_looks[with_looks.track_loss <= max_track_loss]
    n_marked, n_empty = len(trials) - len(allowed), len(allowed) - len(with_looks)
    n_lossy = len(with_looks) - len(kept)
    report = (
        f"{name_of(path)}: of {len(trials)} trials, {n_empty} were excluded for having no look at "
        f"either picture, and {n_lossy} for track loss."
    )
    if n_marked:
        report += f" The lab itself marks {n_marked} as excluded; --keep-excluded keeps those."
    if kept.empty:
        raise InputError(report)
    if len(kept) < len(trials):
        notify(report)
    kept = (_in_bins(samples, kept, edges) if edges else kept).reset_index(drop=True)
    kept.attrs = {
        "onset_ms": float(onset_ms),
        "window_ms": window_ms,
        "span_ms": samples.span_ms,
        "max_track_loss": max_track_loss,
        "n_recorded": len(trials),
        "n_excluded_by_lab": n_marked,
        "n_excluded_no_looks": n_empty,
        "n_excluded_track_loss": n_lossy,
    }
    return kept


def read_looks(
    path: Gaze,
    *,
    onset_ms: float,
    targets: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    codes: Mapping[str, str] | None = None,
    time_unit: str | None = None,
    keep_excluded: bool = False,
) -> pd.DataFrame:
    """Read gaze sample by sample, to edit it or to count it in many windows. See `read_gaze`.

    Returns:
        `participant, trial, item, time_ms` (from the word's onset), `look` (`target`,
        `distractor`, `other` or `missing`), and the file's columns that are constant within trials.
        Text is categorical.
    """
    samples = read_samples(path, onset_ms, targets, columns, codes, time_unit, keep_excluded)
    trial, time_ms, look = samples.trial, samples.time_ms, samples.look
    if samples.length is not None:
        if samples.length.sum() > MAX_SAMPLES:
            raise InputError(f"{name_of(path)} expands to over {MAX_SAMPLES:,} samples. Split it.")
        length, step_ms = samples.length.astype(int), np.broadcast_to(samples.step_ms, len(trial))
        trial, time_ms, look = (np.repeat(each, length) for each in (trial, time_ms, look))
        within = np.arange(length.sum()) - np.repeat(length.cumsum() - length, length)
        time_ms += np.repeat(step_ms, length) * within
    if n_excluded := np.sum(samples.is_excluded):
        notify(f"{name_of(path)}: {n_excluded} trials are marked excluded, and were left out.")
        kept = ~np.asarray(samples.is_excluded)[trial]
        trial, time_ms, look = trial[kept], time_ms[kept], look[kept]
    text = samples.trials.select_dtypes("str").columns
    trials = samples.trials.astype(dict.fromkeys(text, "category"))
    rows = pd.DataFrame({name: trials[name].array.take(trial) for name in trials}, copy=False)
    rows.insert(len(TRIAL), "time_ms", time_ms)
    rows.insert(len(TRIAL) + 1, "look", pd.Categorical.from_codes(look, LOOKS))
    return rows


def count_looks(samples: pd.DataFrame, *, window_ms: Sequence[float]) -> pd.DataFrame:
    """Count the samples of `read_looks` within a window, and give the columns of `read_gaze`.

    No trial is excluded. Before you score them, drop those in which `act_target` and
    `act_distractor` are both 0: they would count as undecided.
    """
    column_names(samples, [*TRIAL, "time_ms", "look"])
    p.refuse_unknown(samples.look.unique(), LOOKS, "look")
    trial = samples.groupby(TRIAL, sort=False, dropna=False).ngroup()
    trials = samples[~trial.duplicated()].drop(columns=["time_ms", "look"]).reset_index(drop=True)
    trials = trials.astype(dict.fromkeys(trials.select_dtypes("category"), str))
    look = pd.Index(LOOKS).get_indexer(samples.look)
    counted = Samples(trials, trial.to_numpy(), samples.time_ms.to_numpy(), look)
    return _count(counted, *_window(window_ms))
