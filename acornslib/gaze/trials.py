"""Files to tables in one call, each a thin wrapper of `Looks`."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ..checks import refuse_unknown
from ..errors import InputError, notify, refuse
from ..files.names import making_room
from ..files.tables import column_names
from .files.clocks import rates
from .files.recording import Recording, read_recording
from .looks import Looks, binned, checked_window, counted, trial_table
from .options import LOOKS, Gaze, Reading, SampleOptions, TableOptions, taking
from .rules import Rule, apply_rule, find_rules
from .samples import ABOUT, TRIAL, Samples

_OUR_COLUMNS = [*TRIAL, *ABOUT, "keyword", "candidates", "track_loss", "time_ms"]
_OUR_COLUMNS += ["first_look", "rt_ms", "shift_ms", "gap_ms"]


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


def _rules_of(options: TableOptions) -> dict[str, Rule]:
    rules = find_rules(options.rules, options.theta_abs) if options.rules else {}
    refuse(
        f"The table has a column {name!r} of its own. Give your rule another name."
        for name in rules
        if name in _OUR_COLUMNS or name.startswith("act_")
    )
    named = str(options.rules).lower()
    if options.theta_abs != TableOptions.theta_abs and not re.search(
        r"threshold(?! +[\d.])", named
    ):
        raise InputError("--theta-abs is the level of a rule. Give --rule threshold too.")
    has_own_rule = re.search("[:<]", named)  # which may ask for `looks.baseline_ms`
    if options.baseline_ms and "baseline" not in named and not has_own_rule:
        raise InputError("--baseline-ms is the window of a rule. Give --rule baseline too.")
    return rules


@taking(TableOptions)
def read_gaze(path: Gaze, options: TableOptions) -> pd.DataFrame:
    """Read looking-while-listening data into trials, for `score` and `compare`.

    Args:
        path: A file or a DataFrame in eyetrackingR's, Peekbank's, iCoder's or peyecoder's layout,
            or in that of `read_looks`. Or a name, which downloads its data: `peekbank:NAME`,
            `peekbank` for all 44 datasets, `eyetrackingr:word_recognition` or
            `datawiz:pomper_saffran_2016`. Or a list of these.
        (options)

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
    rules, looks = _rules_of(options), Looks(read_recording(path, options), options)
    table = trial_table(looks, options.window_ms, options.bin_ms, None, says_exclusions=True)
    table.attrs = {"onset_ms": options.onset_ms, **table.attrs}
    return _with_scores(table, looks, rules, options.bin_ms).reset_index(drop=True)


@taking(SampleOptions)
def read_looks(path: Gaze, options: SampleOptions) -> pd.DataFrame:
    """Read gaze sample by sample, to edit it. See `read_gaze`.

    Returns:
        `participant, trial, item, time_ms` (from the word's onset), `look` (`target`,
        `distractor`, `other` or `missing`), and the file's columns that are constant within trials.
        Text is categorical.
    """
    return Looks.read(path, **vars(options)).samples()


def count_looks(samples: pd.DataFrame, *, window_ms: Sequence[float]) -> pd.DataFrame:
    """Count the samples of `read_looks` within a window, and give the columns of `read_gaze`.

    No trial is excluded. Before you score them, drop those in which `act_target` and
    `act_distractor` are both 0: they would count as undecided.
    """
    column_names(samples, [*TRIAL, "time_ms", "look"])
    refuse_unknown(samples.look.unique(), LOOKS, "look")
    trial = samples.groupby(TRIAL, sort=False, dropna=False).ngroup()
    trials = samples[~trial.duplicated()].drop(columns=["time_ms", "look"]).reset_index(drop=True)
    trials = trials.astype(dict.fromkeys(trials.select_dtypes("category"), str))
    order, look = np.lexsort((samples.time_ms, trial)), pd.Index(LOOKS).get_indexer(samples.look)
    trial, time_ms = trial.to_numpy()[order], samples.time_ms.to_numpy(float)[order]
    clocks = rates(trial, time_ms, len(trials)).assign(end_ms=np.inf)
    recording = Recording("The DataFrame", trials, Samples(clocks, trial, time_ms, look[order]), [])
    return counted(Looks(recording, Reading(onset_ms=0)), checked_window(window_ms))
