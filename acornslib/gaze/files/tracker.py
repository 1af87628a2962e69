"""Tables with a row for each sample or look: eyetrackingR's, Peekbank's, ours, or a lab's own."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..._io.cells import Table
from ..._io.headers import find_column
from ..._io.tables import require_columns
from ...errors import InputError, notify, refuse, some_of
from ..options import Reading
from ..samples import ABOUT, Samples, constant_columns, first_rows, number_groups
from . import coordinates, onsets
from .areas import classify
from .clocks import read_times
from .sheets import Sheets

_NEEDED = ["participant", "trial", "time"]
_PEEKBANK = dict(zip(_NEEDED, ["administration_id", "trial_id", "t_norm"], strict=True))
_EYETRACKINGR = dict(zip(_NEEDED, ["ParticipantName", "Trial", "TimeFromTrialOnset"], strict=True))
_OURS = {"participant": "participant", "trial": "Trial", "time": "time_ms", "aoi": "look"}
_SHARED = {"aoi": "aoi", "track_loss": "TrackLoss", "target": "Target", "item": "item"}
# These also travel on, as spelt.
_KEPT = {"distractor": "Distractor", "excluded": "excluded", **{name: name for name in ABOUT}}
_PEEKBANK_KEPT = {"child": "subject_id", "dataset": "dataset_name", "age_months": "age"}
_LIKE_PARTICIPANT = re.compile("subj|partici|child|baby|infant|^(p|sub.?)?id$", re.IGNORECASE)

ROLES = [*_NEEDED, *_SHARED, *_KEPT, "end", "duration", "x", "y"]
TIMES = [layout["time"] for layout in (_PEEKBANK, _EYETRACKINGR, _OURS)]
COLUMNS = [*_EYETRACKINGR.values(), *_PEEKBANK.values(), *_SHARED.values(), "length"]
HINTS = [*_OURS.values(), *_KEPT.values()]


def _is_peekbank(table: Table) -> bool:
    return "t_norm" in table or "administration_id" in table


def usual_columns(table: Table, renamed: Mapping[str, str]) -> dict[str, str]:
    """Return the column that each role has in the table's layout, be it there or not."""

    def as_spelt(names: Mapping[str, str]) -> dict[str, str]:
        found = {role: find_column(table.frame, name) for role, name in names.items()}
        return {role: name for role, name in found.items() if name is not None}

    names = _SHARED | _KEPT
    if _is_peekbank(table):
        names |= _PEEKBANK | as_spelt(_PEEKBANK_KEPT)
    else:
        names |= _EYETRACKINGR
        if "TimeFromTrialOnset" not in table:
            names |= {role: x for role, x in as_spelt(_OURS).items() if names[role] not in table}
    names |= as_spelt(_KEPT) | {role: x for role, x in renamed.items() if role not in ("x", "y")}
    return names | ({"aoi": coordinates.AREA} if "x" in renamed else {})


def _require_layout(table: Table, names: Mapping[str, str], may_lack: set[str]) -> None:
    absent = [role for role in _NEEDED if names[role] not in table]
    if len(absent) > 1 and (needed := [role for role in absent if role not in may_lack]):
        has_numbers = any(re.fullmatch(r"[-\d.]+", name) for name in table.frame)
        raise InputError(
            f"{table.source} is not in eyetrackingR's layout ({', '.join(_EYETRACKINGR.values())})"
            f", Peekbank's ({', '.join(_PEEKBANK.values())}, aoi) or an iChart's (Sub Num, Tr Num)"
            f". Name your own columns: --columns {','.join(f'{r}:NAME' for r in needed)}. "
            f"It has {some_of(list(table.frame), 6)}."
            + " If those are data, add a first row that names the columns."
            * has_numbers
        )
    require_columns(table, [names[role] for role in absent if role not in may_lack])


def _named_by_file(table: Table, column: str, stem: str) -> Table:
    """Take a file with no column for the participant for one child's, unless it seems not to be."""
    for name in filter(_LIKE_PARTICIPANT.search, table.frame):
        if 1 < (n := table.frame[name].replace("", None).nunique()) < len(table.frame) / 2:
            raise InputError(
                f"{table.source} has no column {column!r}, and {name} has {n} values. If those are "
                f"participants, give --columns participant:{name}. If not, rename that column."
            )
    cells = pd.Categorical.from_codes(np.zeros(len(table.frame), np.int8), [stem])
    return Table(table.frame.assign(**{column: cells}), table.source, table.delimiter)


def _completed(table: Table, stem: str | None, reading: Reading, sheets: Sheets) -> Table:
    """Add what the file lacks: its areas, its participant, its trials and the sheets' columns."""
    names = usual_columns(table, reading.columns)
    may_lack = {"trial"} if sheets.trials and isinstance(reading.onset_ms, str) else set()
    if stem is not None:
        own = [sheet.read(list(table.frame)) for sheet in filter(None, sheets)]
        if "participant" not in reading.columns or any(names["participant"] in x for x in own):
            may_lack.add("participant")
    _require_layout(table, names, may_lack)
    if stem is not None and names["participant"] not in table:
        table = _named_by_file(table, names["participant"], stem)
    if reading.areas:
        table = _without_events(table, reading.columns_of("x", table.frame))
        table = coordinates.with_areas(table, reading)
    else:
        roles = ["aoi"] if names["aoi"] in table else ["target", "distractor"]
        table = _without_events(table, [names[role] for role in roles])
    if names["trial"] in table or not sheets.trials:
        return sheets.joined(table, names)
    table = sheets._replace(trials=None).joined(table, names)
    return onsets.cut(table, sheets.trials, names, reading)


def _find_layout(table: Table, renamed: Mapping[str, str]) -> dict[str, str]:
    """Return the column for each role, once the table has all that it needs."""
    names = usual_columns(table, renamed)
    needed = [*(role for role in renamed if role in names), *["aoi"] * _is_peekbank(table)]
    require_columns(table, [names[x] for x in needed if (x, names[x]) != ("end", "next")])
    if _is_peekbank(table):  # its labels say which picture is the target
        names = {role: name for role, name in names.items() if role not in ("target", "distractor")}
        names["length"] = "length"
    return names


def _without_events(table: Table, of_eyes: list[str]) -> Table:
    """Drop the rows in which a tracker notes an event, and says nothing of the eyes."""
    events = [x for name in ("Event", "Message") if (x := find_column(table.frame, name))]
    of_eyes = [name for name in of_eyes if name in table]
    if not events or not of_eyes:
        return table
    is_event = np.any([table.labels(x, required=False) != "" for x in events], axis=0)
    is_event &= np.all([table.labels(x, required=False) == "" for x in of_eyes], axis=0)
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


def read_tracked(table: Table, stem: str | None, reading: Reading, sheets: Sheets) -> Samples:
    """Read one table. `stem` is the name of its file, if it has one."""
    table = _completed(table, stem, reading, sheets)
    names = _find_layout(table, reading.columns)
    labels = {"participant": table.labels(names["participant"], merge=True)}
    labels["trial"] = labels["item"] = table.labels(names["trial"], merge=True)
    trial = number_groups(labels["participant"].codes, labels["trial"])
    time_ms, length, step_ms = read_times(table, names, trial, reading.time_unit)
    if names["item"] in table:
        labels["item"] = table.labels(names["item"], merge=True)
        trial = number_groups(trial, labels["item"])
    look = classify(table, names, labels["item"], trial, reading)
    is_excluded = not reading.keep_excluded and _excluded_trials(table, names["excluded"], trial)
    refuse(table.faults)

    first = first_rows(trial)
    trials = {name: pd.Series(each[first]).astype(str) for name, each in labels.items()}
    used = {"Target", "length", *(names[role] for role in names if role not in _KEPT)}
    onset = find_column(table.frame, reading.onset_ms) if isinstance(reading.onset_ms, str) else ""
    needed = [names["condition"], names["child"], onset or ""]
    carried = constant_columns(table, used, trial, needed)
    refuse(table.faults)
    trials |= carried | _under_our_names(names, carried)
    return Samples(pd.DataFrame(trials), trial, time_ms, look, length, step_ms, is_excluded)
