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
from .samples import LOOKS, TRIAL, read_looks


def count_looks(samples: pd.DataFrame, *, window_ms: Sequence[float]) -> pd.DataFrame:
    """Count the samples of `read_looks` within a window, and give the columns of `read_gaze`.

    No trial is excluded. Before you score them, drop those in which `act_target` and
    `act_distractor` are both 0: they would count as undecided.
    """
    column_names(samples, [*TRIAL, "time_ms", "look"])
    start, end = p.checked("window_ms", window_ms, p.several(p.number(), length=2))
    inside = (samples.time_ms >= start) & (samples.time_ms < end)
    if not inside.any():
        raise InputError(
            f"No sample lies from {start:g} to {end:g} ms after the word's onset: they run from "
            f"{samples.time_ms.min():g} to {samples.time_ms.max():g}. The window counts from "
            "the onset, and all times are in ms."
        )
    trial = samples.groupby(TRIAL, sort=False).ngroup()
    n = {look: np.bincount(trial, inside & (samples.look == look)) for look in LOOKS}
    trials = samples[~trial.duplicated()].drop(columns=["time_ms", "look"]).reset_index(drop=True)
    return trials.assign(
        keyword="target",
        candidates="target|distractor",
        act_target=n["target"],
        act_distractor=n["distractor"],
        track_loss=n["missing"] / np.maximum(sum(n.values()), 1),
    )


def usable(trials: pd.DataFrame, max_track_loss: float = 1.0) -> pd.Series:
    return (trials.act_target + trials.act_distractor > 0) & (trials.track_loss <= max_track_loss)


def read_gaze(
    path: StrPath,
    *,
    onset_ms: float,
    window_ms: Sequence[float],
    targets: Mapping[str, str] | None = None,
    max_track_loss: float = 1.0,
    columns: Mapping[str, str] | None = None,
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
            `track_loss`, `target`.

    Returns:
        One row for each usable trial, with `participant, trial, item`, the file's columns that are
        constant within trials, `keyword, candidates, act_target, act_distractor, track_loss`.
        `attrs` counts the excluded trials.
    """
    max_track_loss = p.checked("max_track_loss", max_track_loss, p.number(0, 1))
    window_ms = p.checked("window_ms", window_ms, p.several(p.number(), length=2))
    samples = read_looks(path, onset_ms=onset_ms, targets=targets, columns=columns)
    trials = count_looks(samples, window_ms=window_ms)
    kept = trials[usable(trials, max_track_loss)].reset_index(drop=True)
    n_empty = int((~usable(trials)).sum())
    n_lossy = len(trials) - len(kept) - n_empty
    report = (
        f"{path}: of {len(trials)} trials, {n_empty} were excluded for having no look at either "
        f"picture, and {n_lossy} for track loss."
    )
    if kept.empty:
        raise InputError(report)
    if n_empty or n_lossy:
        notify(report)
    kept.attrs = {
        "onset_ms": float(onset_ms),
        "window_ms": window_ms,
        "max_track_loss": max_track_loss,
        "n_excluded_no_looks": n_empty,
        "n_excluded_track_loss": n_lossy,
    }
    return kept
