"""Tables with a row for each sample or look: eyetrackingR's, Peekbank's, ours, or a lab's own.

Each file, or piece of one, is first made `compact`. Those with one header are then read as one
table, so a study gives the same trials however it is split into files.
"""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ..._io.cells import Table
from ..._io.headers import find_column
from ..._io.stacks import Stack
from ..._io.tables import require_columns
from ...errors import InputError, notify, refuse, some_of
from ..options import SampleOptions
from . import coordinates, onsets
from .areas import classify
from .clocks import times_in
from .layouts import DESCRIBING, PEEKBANK, TRACKER, Layout
from .parts import Part, attempts, described, first_rows, identifiers, number_groups, sessions
from .rows import Rows
from .sheets import Sheets

_NEEDED = ["participant", "trial", "time"]
_LIKE_PARTICIPANT = re.compile("subj|partici|child|baby|infant|^(p|sub.?)?id$", re.IGNORECASE)
_HEAD_ROWS, _MANY_CHANGES = 1000, 250


def _require_layout(table: Table, names: Mapping[str, str], may_lack: set[str]) -> None:
    absent = [role for role in _NEEDED if names[role] not in table]
    if len(absent) > 1 and (needed := [role for role in absent if role not in may_lack]):
        usual = [", ".join(x.headings[role][0] for role in _NEEDED) for x in (TRACKER, PEEKBANK)]
        has_numbers = any(re.fullmatch(r"[-\d.]+", name) for name in table.frame)
        if_data = " If those are data, add a first row that names the columns." * has_numbers
        roles = ",".join(f"{role}:NAME" for role in needed)
        raise InputError(
            f"{table.source} is not in eyetrackingR's layout ({usual[0]}), Peekbank's ({usual[1]}, "
            f"aoi) or an iChart's (Sub Num, Tr Num). Name your own columns: --columns {roles}. "
            f"It has {some_of(list(table.frame), 6)}.{if_data}"
        )
    require_columns(table, [names[role] for role in absent if role not in may_lack])


def _named_by_file(table: Stack, column: str) -> Stack:
    """Take a file with no column for the participant for one child's, unless it seems not to be."""
    for name in filter(_LIKE_PARTICIPANT.search, table.frame):
        if 1 < (n := table.frame[name].replace("", None).nunique()) < len(table.frame) / 2:
            raise InputError(
                f"{table.source} has no column {column!r}, and {name} has {n} values. If those are "
                f"participants, give --columns participant:{name}. If not, rename that column."
            )
    stem = Path(table.source.removesuffix(".gz")).stem
    cells = pd.Categorical.from_codes(np.zeros(len(table.frame), np.int8), [stem])
    return table.with_columns({column: cells})


def _lies_between_samples(time: np.ndarray, is_blank: np.ndarray) -> np.ndarray:
    """Find the blank rows whose neighbours with a look are only one step of the clock apart."""
    seen, blank = np.flatnonzero(~is_blank), np.flatnonzero(is_blank)
    steps = np.diff(time[seen])
    usual = pd.Series(steps[np.diff(seen) == 1][:_HEAD_ROWS]).median()
    waits = np.concatenate([[np.nan], steps, [np.nan]])[np.searchsorted(seen, blank)]
    is_between = np.zeros(len(time), bool)
    is_between[blank] = (waits > 0) & (waits <= 1.15 * usual)
    return is_between


def _without_events(table: Stack, names: Mapping[str, str], options: SampleOptions) -> Stack:
    """Drop the rows in which a tracker notes an event, and says nothing of the eyes."""
    roles = ["aoi"] if names["aoi"] in table else ["target", "distractor"]
    of_eyes = options.columns_of("x", table.frame) or [names.get(role, "") for role in roles]
    cells = table.frame.filter(of_eyes)
    is_blank = (cells.isna() | (cells == "")).all(axis=1).to_numpy() & bool(cells.size)
    is_event = np.zeros(len(is_blank), bool)
    if kind := find_column(table.frame, "Type"):
        kinds = table.labels(kind, required=False)
        is_event |= kinds.categories.str.lower().isin(["msg", "message"])[kinds.codes]
    if is_blank.any() and not is_blank.all():
        for column in filter(None, (find_column(table.frame, x) for x in ("Event", "Message"))):
            is_event |= is_blank & (table.labels(column, required=False) != "")
        if not {"end", "duration"} & names.keys():
            rest = table.take(np.flatnonzero(~is_event))
            time = times_in(rest, names["time"], options.time_unit)
            is_event[~is_event] = _lies_between_samples(time, is_blank[~is_event])
    if is_event.all() or not is_event.any():
        return table
    notify(f"{table.source}: {is_event.sum():,} rows only note an event, and are no samples.")
    return table.take(np.flatnonzero(~is_event))


def _changes_by_the_sample(table: Table, names: Mapping[str, str]) -> list[str]:
    """List the columns that describe each sample and not its trial, such as a pupil's size."""
    head = table.frame.head(_HEAD_ROWS)
    changes = {name: np.diff(cells.factorize()[0]) != 0 for name, cells in head.items()}
    goes_on = ~changes[names["participant"]] & ~changes.get(names["trial"], np.False_)
    varying = (name for name in head if (changes[name] & goes_on).sum() > _MANY_CHANGES)
    return [name for name in varying if head[name].nunique() > 20]


def compact(
    table: Stack, layout: Layout, is_file: bool, options: SampleOptions, sheets: Sheets
) -> Stack:
    """Do what needs no other file: the result takes a few bytes a row, where text takes many."""
    names = layout.columns_in(table, options)
    may_lack = {"trial"} if sheets.trials and isinstance(options.onset_ms, str) else set()
    in_sheets = (names["participant"] in x.read(list(table.frame)) for x in sheets if x)
    if is_file and ("participant" not in options.columns or any(in_sheets)):
        may_lack.add("participant")
    _require_layout(table, names, may_lack)
    if names["participant"] not in table:
        table = _named_by_file(table, names["participant"])
    table = _without_events(table, names, options)
    time = times_in(table, names["time"], options.time_unit)
    if options.areas:
        table = coordinates.with_areas(table, options)
    refuse(table.faults)
    named = {*names.values(), *options.columns_of("validity", table.frame)}
    table = table.without([*{*_changes_by_the_sample(table, names)} - named, names["time"]])
    texts = {name: x.astype("category") for name, x in table.frame.select_dtypes("str").items()}
    return table.with_columns({**texts, names["time"]: time})


def read_tracked(table: Stack, layout: Layout, options: SampleOptions, sheets: Sheets) -> Part:
    """Read the `compact` rows of some files."""
    table = sheets._replace(trials=None).joined(table, layout, options)
    names = layout.columns_in(table, options)
    is_cut = names["trial"] not in table
    if sheets.trials and is_cut:
        table = onsets.cut(table, sheets.trials, names, options)
    elif sheets.trials:
        table = sheets.trials.joined(table, names)
    names = layout.columns_in(table, options)
    given = [x for x in options.columns if x in names and x not in ("x", "y", "validity")]
    needed = {names[role] for role in [*given, *["aoi"] * (layout is PEEKBANK)]}
    require_columns(table, sorted(needed - {"next", "file"}))

    labels = {role: identifiers(table, names[role]) for role in ("participant", "trial")}
    labels["item"] = labels["trial"]
    if names["item"] in table:
        labels["item"] = table.labels(names["item"], merge=True)
    files = np.zeros(len(table.frame), np.int8) if is_cut else table.file_of()
    trial = number_groups(files, sessions(table, names), *labels.values())
    trial = attempts(table, names, trial, options)
    look, codes = classify(table, names, labels["item"], options)
    first = first_rows(trial)
    own = {name: pd.Series(each[first]).astype(str) for name, each in labels.items()}
    travelling = {*DESCRIBING, "session"} - {"item"}
    used = {names[role] for role in names.keys() - travelling} | {"Target"}
    trials, facts = described(table, names, trial, own, used, options)
    rows = Rows(table, names, options.time_unit, trial, look, own["participant"], is_cut)
    return Part(layout, trials, facts.assign(is_cut=is_cut), codes, rows.samples_of)
