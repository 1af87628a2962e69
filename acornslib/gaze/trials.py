"""Files to tables in one call, each a thin wrapper of `Looks`."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from .._io import parameters as p
from .._io.tables import column_names
from ..errors import notify, refuse
from .looking import Looks, bins_of, checked_window, counted, exclusions, making_room, usable
from .looks import LOOKS
from .rules import Rule, Rules, apply_rule, find_rules
from .samples import ABOUT, TRIAL, Samples
from .sources import Gaze, name_of, read_samples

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
    for span in [window] if bin_ms is None else bins_of(window, bin_ms, len(looks)):
        rows = slice(None) if bin_ms is None else (table.time_ms == sum(span) / 2).to_numpy()
        for name, rule in rules.items():
            scores[name][rows] = apply_rule(name, rule, looks, span)[table.index[rows]]
    for name in (name for name in scores if np.isnan(scores[name]).all()):
        notify(f"The rule {name} scores no trial from {window[0]:g} to {window[1]:g} ms.")
    return making_room(table, list(rules)).assign(**scores)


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
    rules: Rules | None = None,
    theta_abs: float = 0.7,
    keep_notes: Sequence[str] | None = None,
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
            `condition`. Where a row is a look, `end` or `duration`; `end` may be `next`.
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
    checked_window(window_ms)
    functions = find_rules(rules, theta_abs) if rules else {}
    refuse(
        f"The table has a column {name!r} of its own. Give your rule another name."
        for name in functions
        if name in _OUR_COLUMNS or name.startswith("act_")
    )
    samples = read_samples(
        path, onset_ms, targets, columns, codes, time_unit, keep_excluded, keep_notes
    )
    looks = Looks(samples, name_of(path), max_track_loss)
    table = usable(looks, window_ms, bin_ms, max_track_loss)
    if any(n for name, n in table.attrs.items() if name.startswith("n_excluded")):
        notify(exclusions(name_of(path), table.attrs))
    table.attrs = {"onset_ms": float(onset_ms), **table.attrs}
    return _with_scores(table, looks, functions, bin_ms).reset_index(drop=True)


def read_looks(
    path: Gaze,
    *,
    onset_ms: float,
    targets: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    codes: Mapping[str, str] | None = None,
    time_unit: str | None = None,
    keep_excluded: bool = False,
    keep_notes: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Read gaze sample by sample, to edit it. See `read_gaze`.

    Returns:
        `participant, trial, item, time_ms` (from the word's onset), `look` (`target`,
        `distractor`, `other` or `missing`), and the file's columns that are constant within trials.
        Text is categorical.
    """
    return Looks.read(
        path,
        onset_ms=onset_ms,
        targets=targets,
        columns=columns,
        codes=codes,
        time_unit=time_unit,
        keep_excluded=keep_excluded,
        keep_notes=keep_notes,
    ).samples()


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
    return counted(Looks(rows, "The DataFrame"), checked_window(window_ms))
