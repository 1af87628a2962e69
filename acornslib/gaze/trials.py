"""Files to tables in one call, each a thin wrapper of `Looks`."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from .._io import parameters as p
from .._io.names import making_room
from .._io.tables import column_names
from ..errors import notify, refuse
from .files.labels import LOOKS
from .files.sources import Gaze, name_of, read_samples
from .looks import Looks, binned, checked_window, counted, trial_table
from .options import Exclude, Reading, SheetSource
from .rules import Rule, Rules, apply_rule, find_rules
from .samples import ABOUT, TRIAL, Samples

_OUR_COLUMNS = [
    *TRIAL,
    *ABOUT,
    "keyword",
    "candidates",
    "track_loss",
    "time_ms",
    "first_look",
    "rt_ms",
]


def _with_scores(
    table: pd.DataFrame, looks: Looks, rules: Mapping[str, Rule], bin_ms: float | None
) -> pd.DataFrame:
    """Add a column for each rule. A row that is a bin has that bin for its window."""
    window = table.attrs["window_ms"]
    scores = {name: np.full(len(table), np.nan) for name in rules}
    for each, span in [(looks, window)] if bin_ms is None else binned(looks, window, bin_ms):
        rows = slice(None) if bin_ms is None else (table.time_ms == sum(span) / 2).to_numpy()
        for name, rule in rules.items():
            scores[name][rows] = apply_rule(name, rule, each, span)[table.index[rows]]
    for name in (name for name in scores if np.isnan(scores[name]).all()):
        notify(f"The rule {name} scores no trial from {window[0]:g} to {window[1]:g} ms.")
    return making_room(table, list(rules)).assign(**scores)


def read_gaze(
    path: Gaze,
    *,
    onset_ms: float | str,
    window_ms: Sequence[float],
    targets: Mapping[str, str] | None = None,
    max_track_loss: float = 1.0,
    columns: Mapping[str, str] | None = None,
    codes: Mapping[str, str] | None = None,
    time_unit: str | None = None,
    keep_excluded: bool = False,
    bin_ms: float | None = None,
    rules: Rules | None = None,
    theta_abs: float = 0.7,
    keep_notes: Sequence[str] | None = None,
    trials: SheetSource | None = None,
    participants: SheetSource | None = None,
    areas: Mapping[str, Sequence[float]] | None = None,
    lost: float | Sequence[float] | None = None,
    mirror: bool = False,
    exclude: Exclude | None = None,
    min_trials: int = 1,
    include_end: bool = False,
) -> pd.DataFrame:
    """Read looking-while-listening data into trials, for `score` and `compare`.

    Args:
        path: A file or a DataFrame in eyetrackingR's, Peekbank's, iCoder's or peyecoder's layout,
            or in that of `read_looks`. Or a name, which downloads its data: `peekbank:NAME`,
            `peekbank` for all 44 datasets, `eyetrackingr:word_recognition` or
            `datawiz:pomper_saffran_2016`. Or a list of these.
        onset_ms: When the word starts, on the file's clock. In Peekbank and hand-coded files it
            is 0. Or the name of a column, of the looks or of `trials`, with each trial's own.
        window_ms: Start and end, counted from the onset. See `include_end`.
        targets: For eyetrackingR's layout with no `Target` column: the picture that each item
            names.
        max_track_loss: Exclude trials that lose a larger share of the window's samples.
        columns: Your own column names, by role: `participant`, `trial`, `item`, `time`, `aoi`,
            `track_loss`, `target`, `distractor`, `excluded`, `child`, `dataset`, `age_months`,
            `condition`. Where a row is a look, `end` or `duration`; `end` may be `next`. For
            coordinates, `x` and `y`, each with one column or one for each eye: `LeftX+RightX`.
        codes: What labels of your own mean: `target`, `distractor`, `other` or `missing`.
        time_unit: The unit of the file's clock: `s`, `ms`, `us`, or a rate such as `30fps`. If
            unset it is ms, and a sampling rate that no study has is an error. The onset and the
            window are always in ms.
        keep_excluded: Keep the trials that the lab excluded.
        bin_ms: Cut each usable trial's window into bins this long, for `time_course`. There is
            then a row for each bin with a look at either picture, and `time_ms` is its middle.
        rules: Add a column of scores for each of these, as `score_trials` takes them.
        theta_abs: The share of looking that the rule `threshold` needs.
        keep_notes: Prescreening notes that exclude no trial.
        trials: A sheet of trials, as a file or a DataFrame, joined on the columns that it shares
            with the looks. If they have no column for the trial, its onsets cut them into trials.
        participants: A sheet of children, joined in the same way.
        areas: For coordinates: each picture's name, with two corners, `(x0, y0, x1, y1)`.
        lost: The tracker's value for no eye, such as -1. An empty cell is that too.
        mirror: Swap the looks left and right, for coders who faced the child.
        exclude: Leave out the trials with some value: `["include=no"]`, or `{"include": "no"}`.
        min_trials: Exclude a child from a condition in which she has fewer usable trials.
        include_end: Count the sample that lies on the window's end.

    Returns:
        A row for each usable trial, with `participant, trial, item`; `child, dataset, age_months,
        condition` where the source has them, and its other columns that are constant within
        trials; `keyword, candidates, act_target, act_distractor, track_loss`; `first_look`, at the
        first sample from the onset on; and `rt_ms, shift_ms, gap_ms`, as in `Looks.reactions`.
        `attrs` counts the excluded trials.

    >>> looks = pd.DataFrame({"participant": "anna", "trial": 1, "time_ms": [0, 100, 200, 300]})
    >>> looks["look"] = ["distractor", "missing", "target", "target"]
    >>> read_gaze(looks, onset_ms=0, window_ms=(0, 400)).iloc[:, -7:]
       act_target  act_distractor  track_loss  first_look  rt_ms  shift_ms  gap_ms
    0         2.0             1.0        0.25  distractor  200.0     100.0   100.0
    """
    reading = Reading.among(locals())
    checked_window(window_ms)
    functions = find_rules(rules, theta_abs) if rules else {}
    refuse(
        f"The table has a column {name!r} of its own. Give your rule another name."
        for name in functions
        if name in _OUR_COLUMNS or name.startswith("act_")
    )
    looks = Looks(read_samples(path, reading), name_of(path), reading)
    table = trial_table(looks, window_ms, bin_ms, None, says_exclusions=True)
    table.attrs = {"onset_ms": reading.onset_ms, **table.attrs}
    return _with_scores(table, looks, functions, bin_ms).reset_index(drop=True)


def read_looks(
    path: Gaze,
    *,
    onset_ms: float | str,
    targets: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    codes: Mapping[str, str] | None = None,
    time_unit: str | None = None,
    keep_excluded: bool = False,
    keep_notes: Sequence[str] | None = None,
    trials: SheetSource | None = None,
    participants: SheetSource | None = None,
    areas: Mapping[str, Sequence[float]] | None = None,
    lost: float | Sequence[float] | None = None,
    mirror: bool = False,
    exclude: Exclude | None = None,
) -> pd.DataFrame:
    """Read gaze sample by sample, to edit it. See `read_gaze`.

    Returns:
        `participant, trial, item, time_ms` (from the word's onset), `look` (`target`,
        `distractor`, `other` or `missing`), and the file's columns that are constant within trials.
        Text is categorical.
    """
    return Looks.read(**locals()).samples()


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
    rows = Samples(trials, trial.to_numpy(), samples.time_ms.to_numpy(), look)
    return counted(Looks(rows, "The DataFrame", Reading()), checked_window(window_ms))
