"""Tables with a row for each sample: eyetrackingR's layout, Peekbank's, and `read_looks`'s."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from .._io.cells import Table
from .._io.headers import find_column
from .._io.tables import require_columns
from ..errors import InputError, notify, refuse, some_of
from .areas import classify
from .samples import ABOUT, Samples, constant_columns, first_rows, number_groups
from .times import read_times

_NEEDED = ["participant", "trial", "time"]
_PEEKBANK = dict(zip(_NEEDED, ["administration_id", "trial_id", "t_norm"], strict=True))
_EYETRACKINGR = dict(zip(_NEEDED, ["ParticipantName", "Trial", "TimeFromTrialOnset"], strict=True))
_OURS = {"participant": "participant", "trial": "Trial", "time": "time_ms", "aoi": "look"}
_SHARED = {"aoi": "aoi", "track_loss": "TrackLoss", "target": "Target", "item": "item"}
# These also travel on, as spelt.
_KEPT = {"distractor": "Distractor", "excluded": "excluded", **{name: name for name in ABOUT}}
_PEEKBANK_KEPT = {"child": "subject_id", "dataset": "dataset_name", "age_months": "age"}

ROLES = [*_NEEDED, *_SHARED, *_KEPT, "end", "duration"]
COLUMNS = [*_EYETRACKINGR.values(), *_PEEKBANK.values(), *_SHARED.values(), "length"]
HINTS = [*_OURS.values(), *_KEPT.values()]


def _find_layout(table: Table, renamed: Mapping[str, str]) -> dict[str, str]:
    """Return the column for each role that the table's layout has."""

    def as_spelt(names: Mapping[str, str]) -> dict[str, str]:
        found = {role: find_column(table.frame, name) for role, name in names.items()}
        return {role: name for role, name in found.items() if name is not None}

    is_peekbank = "t_norm" in table or "administration_id" in table
    names = _SHARED | _KEPT
    if is_peekbank:
        names |= _PEEKBANK | as_spelt(_PEEKBANK_KEPT)
    else:
        names |= _EYETRACKINGR
        if "TimeFromTrialOnset" not in table and len(as_spelt(_OURS)) == len(_OURS):
            names |= as_spelt(_OURS)
    names |= as_spelt(_KEPT) | dict(renamed)
    if len(absent := [role for role in _NEEDED if names[role] not in table]) > 1:
        raise InputError(
            f"{table.source} is not in eyetrackingR's layout ({', '.join(_EYETRACKINGR.values())})"
            f", Peekbank's ({', '.join(_PEEKBANK.values())}, aoi) or an iChart's (Sub Num, Tr Num)"
            f". Name your own columns: --columns {','.join(f'{r}:NAME' for r in absent)}. "
            f"It has {some_of(list(table.frame), 6)}."
        )
    needed = dict.fromkeys([*_NEEDED, *renamed, *["aoi"] * is_peekbank])
    require_columns(
        table, [names[role] for role in needed if (role, names[role]) != ("end", "next")]
    )
    if is_peekbank:  # its labels say which picture is the target
        names = {role: name for role, name in names.items() if role not in ("target", "distractor")}
        names["length"] = "length"
    return names


def _without_events(table: Table, names: Mapping[str, str]) -> Table:
    """Drop the rows in which a tracker notes an event, and says nothing of the eyes."""
    events = [x for name in ("Event", "Message") if (x := find_column(table.frame, name))]
    areas = [
        names[role] for role in ("aoi", "target", "distractor") if names.get(role, "") in table
    ]
    if not events or not areas:
        return table
    areas = areas[:1] if names["aoi"] in table else areas
    is_event = np.any([table.labels(x, required=False) != "" for x in events], axis=0)
    is_event &= np.all([table.labels(x, required=False) == "" for x in areas], axis=0)
    if is_event.all() or not is_event.any():
        return table
    notify(
        f"{table.source}: {is_event.sum():,} rows note an event and no look, and are no samples."
    )
    return Table(table.frame[~is_event], table.source, table.delimiter)


def _excluded_trials(table: Table, column: str, trial: np.ndarray) -> np.ndarray:
    flags, is_excluded = table.flags(column), np.zeros(trial.max() + 1, bool)
    is_excluded[trial[flags == 1]] = True
    advice = "Other rows of its trial say TRUE. To leave out single samples, use TrackLoss."
    table.flag_cells((flags == 0) & is_excluded[trial], column, advice)
    return is_excluded


def _under_our_names(
    names: Mapping[str, str], carried: Mapping[str, pd.Series]
) -> dict[str, pd.Series]:
    """Repeat the child, dataset, age and condition under the names that every source gives them."""
    about = {}
    for role in (role for role in ABOUT if names[role] in carried):
        column = carried[names[role]]
        if role == "age_months" and column.dtype.kind not in "iuf":
            continue  # such as "young" and "old"
        about[role] = column
    return about


def read_tracked(
    table: Table,
    targets: Mapping[str, str],
    columns: Mapping[str, str],
    codes: Mapping[str, str],
    time_unit: str | None,
    keep_excluded: bool,
) -> Samples:
    names = _find_layout(table, columns)
    table = _without_events(table, names)
    labels = {"participant": table.labels(names["participant"], merge=True)}
    labels["trial"] = labels["item"] = table.labels(names["trial"], merge=True)
    trial = number_groups(labels["participant"].codes, labels["trial"])
    time_ms, length, step_ms = read_times(table, names, trial, time_unit)
    if names["item"] in table:
        labels["item"] = table.labels(names["item"], merge=True)
        trial = number_groups(trial, labels["item"])
    look = classify(
        table, names, labels["item"], trial, targets if "target" in names else {}, codes
    )
    is_excluded = False if keep_excluded else _excluded_trials(table, names["excluded"], trial)
    refuse(table.faults)

    first = first_rows(trial)
    trials = {name: pd.Series(each[first]).astype(str) for name, each in labels.items()}
    used = {"Target", "length", *(names[role] for role in names if role not in _KEPT)}
    carried = constant_columns(table, used, trial, needed=[names["condition"], names["child"]])
    refuse(table.faults)
    trials |= carried | _under_our_names(names, carried)
    return Samples(pd.DataFrame(trials), trial, time_ms, look, length, step_ms, is_excluded)
