"""Files to tables in one call, each a thin wrapper of `Looks`."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..errors import InputError, notify, refuse
from ..files.names import making_room
from .files.recording import read_recording
from .looks import Looks, binned, trial_table
from .options import Gaze, SampleOptions, TableOptions, taking
from .rules import Rule, apply_rule, find_rules
from .samples import ABOUT, TRIAL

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
