"""Looks become an activations table, with one row for each trial.

The two activations are the samples spent on the target and on the distractor within a window.
A trial with no sample on either is excluded and counted: it is not a response of any kind.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from .._io import parameters as p
from .._io.files import StrPath
from .._io.tables import column_names
from ..errors import InputError, notify
from .looks import LOOKS
from .samples import TRIAL, Samples, read_samples


def _n_inside(samples: Samples, start: float, end: float) -> np.ndarray:
    """Count each row's samples within a window. A long look is never expanded."""
    if samples.length is None:
        return (samples.time_ms >= start) & (samples.time_ms < end)

    def n_before(time_ms: float) -> np.ndarray:
        steps = np.round((time_ms - samples.time_ms) / samples.step_ms, 6)
        return np.clip(np.ceil(steps), 0, samples.length)

    return np.maximum(n_before(end) - n_before(start), 0)


def _count(samples: Samples, window_ms: Sequence[float]) -> pd.DataFrame:
    start, end = p.checked("window_ms", window_ms, p.several(p.number(), length=2))
    inside = _n_inside(samples, start, end)
    if not inside.any():
        last_ms = samples.time_ms
        if samples.length is not None:
            last_ms = last_ms + samples.step_ms * (samples.length - 1)
        raise InputError(
            f"No sample lies from {start:g} to {end:g} ms after the word's onset: they run from "
            f"{samples.time_ms.min():g} to {last_ms.max():g}. The window counts from "
            "the onset, and all times are in ms."
        )
    n = {}
    for position, look in enumerate(LOOKS):
        rows = (samples.look == position) & (inside > 0)
        n[look] = np.bincount(samples.trial[rows], inside[rows], len(samples.trials)).astype(float)
    return samples.trials.assign(
        keyword="target",
        candidates="target|distractor",
        act_target=n["target"],
        act_distractor=n["distractor"],
        track_loss=n["missing"] / np.maximum(sum(n.values()), 1),
    )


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
    return _count(Samples(trials, trial.to_numpy(), samples.time_ms.to_numpy(), look), window_ms)


def read_gaze(
    path: StrPath,
    *,
    onset_ms: float,
    window_ms: Sequence[float],
    targets: Mapping[str, str] | None = None,
    max_track_loss: float = 1.0,
    columns: Mapping[str, str] | None = None,
    codes: Mapping[str, str] | None = None,
    time_unit: str | None = None,
    keep_excluded: bool = False,
) -> pd.DataFrame:
    """Read looking-while-listening data, in eyetrackingR's or Peekbank's layout, for `score`.

    Args:
        path: A table with one row for each sample, or Peekbank's run-length form. The name
            `eyetrackingr:word_recognition` downloads the book's 28 children.
        onset_ms: When the word starts, on the file's clock. In Peekbank it is 0.
        window_ms: Start (included) and end (not included), counted from the onset.
        targets: For eyetrackingR's layout with no `Target` column: the picture that each item
            names.
        max_track_loss: Exclude trials that lose a larger share of the window's samples.
        columns: Your own column names, by role: `participant`, `trial`, `item`, `time`, `aoi`,
            `track_loss`, `target`, `distractor`, `excluded`.
        codes: What labels of your own mean: `target`, `distractor`, `other` or `missing`.
        time_unit: The unit of the file's clock: `s`, `ms` or `us`. If unset it is ms, and a
            sampling rate that no study has is an error. The onset and the window are always in ms.
        keep_excluded: Keep the trials that the column `excluded` marks.

    Returns:
        One row for each usable trial, with `participant, trial, item`, the file's columns that are
        constant within trials, `keyword, candidates, act_target, act_distractor, track_loss`.
        `attrs` counts the excluded trials.
    """
    max_track_loss = p.checked("max_track_loss", max_track_loss, p.number(0, 1))
    window_ms = p.checked("window_ms", window_ms, p.several(p.number(), length=2))
    samples = read_samples(path, onset_ms, targets, columns, codes, time_unit, keep_excluded)
    trials = _count(samples, window_ms)
    allowed = trials[~np.broadcast_to(samples.is_excluded, len(trials))]
    with_looks = allowed[allowed.act_target + allowed.act_distractor > 0]
    kept = with_looks[with_looks.track_loss <= max_track_loss].reset_index(drop=True)
    n_marked, n_empty = len(trials) - len(allowed), len(allowed) - len(with_looks)
    n_lossy = len(with_looks) - len(kept)
    report = (
        f"{path}: of {len(trials)} trials, {n_empty} were excluded for having no look at either "
        f"picture, and {n_lossy} for track loss."
    )
    if n_marked:
        report += f" The file itself marks {n_marked} as excluded; --keep-excluded keeps those."
    if kept.empty:
        raise InputError(report)
    if len(kept) < len(trials):
        notify(report)
    kept.attrs = {
        "onset_ms": float(onset_ms),
        "window_ms": window_ms,
        "max_track_loss": max_track_loss,
        "n_excluded_by_lab": n_marked,
        "n_excluded_no_looks": n_empty,
        "n_excluded_track_loss": n_lossy,
    }
    return kept
