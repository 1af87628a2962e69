"""Looking-while-listening files become samples of gaze, each with its trial, time and look."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._io import parameters as p
from .._io.cells import MISSING, Table
from .._io.download import Source, fetch
from .._io.files import StrPath
from .._io.tables import find_column, read_table, require_columns
from ..errors import InputError, notify, refuse, some_of
from .looks import LOOKS, classify
from .times import UNITS_MS, read_times

TRIAL = ["participant", "trial", "item"]
MAX_SAMPLES = 50_000_000
NAMED = {  # Ferguson, Graf & Waxman (2014), as the eyetrackingR package has them
    "eyetrackingr:word_recognition": Source(
        "eyetrackingr/word_recognition.rda",
        "https://raw.githubusercontent.com/jwdink/eyetrackingR/"
        "de7e8efda3d4d81e32de2d2a44268ba96cf6947a/data/word_recognition.rda",
        "83eb1a1983880118462963c2a70339c3000aa1eabd32c08aa0ac7245948c0438",
    )
}
_HEAD_ROWS, _MANY_VALUES = 1000, 20
_NEEDED = ["participant", "trial", "time"]
_PEEKBANK = dict(zip(_NEEDED, ["administration_id", "trial_id", "t_norm"], strict=True))
_EYETRACKINGR = dict(zip(_NEEDED, ["ParticipantName", "Trial", "TimeFromTrialOnset"], strict=True))
_SHARED = {"aoi": "aoi", "track_loss": "TrackLoss", "target": "Target", "item": "item"}
_KEPT = {"distractor": "Distractor", "excluded": "excluded"}  # these also travel on, as spelt


class Samples(NamedTuple):
    """A row of the file stands for `length` samples, which are `step_ms` apart."""

    trials: pd.DataFrame  # a row a trial: its names, and the columns that are constant within it
    trial: np.ndarray  # each row's position in `trials`
    time_ms: np.ndarray
    look: np.ndarray  # each row's position in `LOOKS`
    length: np.ndarray | None = None  # None if each row is one sample
    step_ms: float = 0.0
    is_excluded: np.ndarray | bool = False  # for each trial: whether the lab excluded it


def _read_layout(path: StrPath, renamed: Mapping[str, str]) -> tuple[Table, dict[str, str]]:
    """Return the table, and the column for each role that its layout has."""
    p.refuse_unknown(renamed, _PEEKBANK | _SHARED | _KEPT, "role for a column")
    usual = [*_EYETRACKINGR.values(), *_PEEKBANK.values(), *_SHARED.values(), "length"]
    table = read_table(path, required=[], optional=[*usual, *renamed.values()])
    is_peekbank = "t_norm" in table or "administration_id" in table
    kept = {role: find_column(table.frame, name) or name for role, name in _KEPT.items()}
    names = (_PEEKBANK if is_peekbank else _EYETRACKINGR) | _SHARED | kept | dict(renamed)
    needed = dict.fromkeys([*_NEEDED, *renamed, *["aoi"] * is_peekbank])
    if len(absent := [role for role in _NEEDED if names[role] not in table]) > 1:
        raise InputError(
            f"{table.source} is in neither eyetrackingR's layout "
            f"({', '.join(_EYETRACKINGR.values())}) nor Peekbank's ({', '.join(_PEEKBANK.values())}"
            f", aoi). Name your own columns: --columns {','.join(f'{r}:NAME' for r in absent)}. "
            f"It has {some_of(list(table.frame), 6)}."
        )
    require_columns(table, [names[role] for role in needed])
    if is_peekbank:  # its labels say which picture is the target
        names = {role: name for role, name in names.items() if role not in ("target", "distractor")}
        names["length"] = "length"
    return table, names


def _number_groups(first: np.ndarray, second: pd.Categorical) -> np.ndarray:
    """Number the pairs of two columns in the order in which they first occur."""
    pairs = first.astype(np.int64) * len(second.categories) + second.codes
    return pd.factorize(pairs)[0].astype(np.int32)


def _first_rows(trial: np.ndarray) -> np.ndarray:
    """Trials are numbered as they occur, so each starts where the highest number so far rises."""
    highest = np.maximum.accumulate(trial)
    return np.searchsorted(highest, np.arange(highest[-1] + 1))


def _value_of_each_trial(table: Table, column: str, trial: np.ndarray) -> tuple[np.ndarray, int]:
    """Return a row of each trial that holds its value, and the number of trials in which it varies.

    An empty cell says nothing, so it is no second value.
    """
    labels, rows = table.labels(column, required=False), _first_rows(trial)
    is_filled = ~labels.categories.str.lower().isin(MISSING)[labels.codes]
    if not is_filled.all():
        rows[trial[is_filled]] = np.flatnonzero(is_filled)
    differs = is_filled & (labels.codes[rows][trial] != labels.codes)
    return rows, len(pd.unique(trial[differs]))


def _constant_columns(table: Table, names: list[str], trial: np.ndarray) -> dict[str, pd.Series]:
    """Keep the columns that describe trials. One that nearly does may hold a slip, so say so."""
    columns, n_trials = {}, trial.max() + 1
    for name in names:
        head = table.frame[name].head(_HEAD_ROWS)
        if head.groupby(trial[:_HEAD_ROWS]).nunique().max() > _MANY_VALUES:
            continue  # such as a coordinate, which is slow to go through
        rows, n_varying = _value_of_each_trial(table, name, trial)
        if not n_varying:
            columns[name] = table.as_given(name, rows).reset_index(drop=True)
        elif n_varying <= n_trials / 4:
            notify(f"{table.source}: {name} varies within {n_varying} trials, and was left out.")
    return columns


def _excluded_trials(table: Table, column: str, trial: np.ndarray) -> np.ndarray:
    flags, is_excluded = table.flags(column), np.zeros(trial.max() + 1, bool)
    is_excluded[trial[flags == 1]] = True
    advice = "Other rows of its trial say TRUE. To leave out single samples, use TrackLoss."
    table.flag_cells((flags == 0) & is_excluded[trial], column, advice)
    return is_excluded


def read_samples(
    path: StrPath,
    onset_ms: float,
    targets: Mapping[str, str] | None,
    columns: Mapping[str, str] | None,
    codes: Mapping[str, str] | None,
    time_unit: str | None,
    keep_excluded: bool,
) -> Samples:
    def mapping(name: str, given: Mapping[str, str] | None, convert: p.Converter) -> dict[str, str]:
        return dict(p.checked(name, given or None, p.optional(p.pairs(convert))) or ())

    onset_ms = p.checked("onset_ms", onset_ms, p.number())
    time_unit = p.checked("time_unit", time_unit, p.optional(p.one_of(*UNITS_MS)))
    keep_excluded = p.checked("keep_excluded", keep_excluded, p.flag)
    targets, columns = mapping("targets", targets, p.text), mapping("columns", columns, p.text)
    codes = mapping("codes", codes, lambda look: p.one_of(*LOOKS)(p.text(look).lower()))
    table, names = _read_layout(fetch(NAMED[str(path)]) if str(path) in NAMED else path, columns)

    labels = {"participant": table.labels(names["participant"], merge=True)}
    labels["trial"] = labels["item"] = table.labels(names["trial"])
    trial = _number_groups(labels["participant"].codes, labels["trial"])
    time_ms, length, step_ms = read_times(table, names, trial, time_unit)
    time_ms -= onset_ms
    if names["item"] in table:
        labels["item"] = table.labels(names["item"], merge=True)
        trial = _number_groups(trial, labels["item"])
    look = classify(
        table, names, labels["item"], trial, targets if "target" in names else {}, codes
    )
    is_excluded = False if keep_excluded else _excluded_trials(table, names["excluded"], trial)
    refuse(table.faults)

    first = _first_rows(trial)
    trials = {name: pd.Series(each[first]).astype(str) for name, each in labels.items()}
    own = {names[role] for role in names if role not in _KEPT} | {*TRIAL, "time_ms", "look"}
    own |= {"Target", "length", "keyword", "candidates"}
    others = [name for name in table.frame if name not in own and not name.startswith("act_")]
    trials |= _constant_columns(table, others, trial)
    return Samples(pd.DataFrame(trials), trial, time_ms, look, length, step_ms, is_excluded)


def read_looks(
    path: StrPath,
    *,
    onset_ms: float,
    targets: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    codes: Mapping[str, str] | None = None,
    time_unit: str | None = None,
    keep_excluded: bool = False,
) -> pd.DataFrame:
    """Read gaze sample by sample, for time courses or several windows. See `read_gaze`.

    Returns:
        `participant, trial, item, time_ms` (from the word's onset), `look` (`target`,
        `distractor`, `other` or `missing`), and the file's columns that are constant within trials.
        Text is categorical.
    """
    samples = read_samples(path, onset_ms, targets, columns, codes, time_unit, keep_excluded)
    trial, time_ms, look = samples.trial, samples.time_ms, samples.look
    if samples.length is not None:
        if samples.length.sum() > MAX_SAMPLES:
            raise InputError(f"{path} expands to over {MAX_SAMPLES:,} samples. Split it.")
        length = samples.length.astype(int)
        trial, time_ms, look = (np.repeat(each, length) for each in (trial, time_ms, look))
        within = np.arange(length.sum()) - np.repeat(length.cumsum() - length, length)
        time_ms += samples.step_ms * within
    if n_excluded := np.sum(samples.is_excluded):
        notify(f"{path}: {n_excluded} trials are marked excluded, and were left out.")
        kept = ~np.asarray(samples.is_excluded)[trial]
        trial, time_ms, look = trial[kept], time_ms[kept], look[kept]
    text = samples.trials.select_dtypes("str").columns
    trials = samples.trials.astype(dict.fromkeys(text, "category"))
    rows = pd.DataFrame({name: trials[name].array.take(trial) for name in trials}, copy=False)
    rows.insert(len(TRIAL), "time_ms", time_ms)
    rows.insert(len(TRIAL) + 1, "look", pd.Categorical.from_codes(look, LOOKS))
    return rows
