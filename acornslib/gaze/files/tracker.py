"""Tables with a row for each sample or look: eyetrackingR's, Peekbank's, ours, or a lab's own.

Each file, or piece of one, is first made `compact`. Those with the same columns are then read as
one table, so a study gives the same trials however it is split into files.
"""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError, refuse, some_of
from ...files.cells import Table
from ...files.stacks import Stack
from ...files.tables import require_columns
from ..options import SampleOptions
from . import coordinates, onsets
from .clocks import times_in
from .events import only_samples
from .layouts import DESCRIBING, PEEKBANK, TRACKER, Layout, names_people
from .meanings import classify
from .parts import (
    Part,
    attempts,
    described,
    first_rows,
    identifiers,
    number_groups,
    sessions,
    with_files,
)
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


def _named_by_file(table: Stack, column: str, is_asked: bool) -> Stack:
    """Take each file for one child's, unless a column seems to say otherwise."""
    named = with_files(table, column, [Path(x.removesuffix(".gz")).stem for x in table.files])
    for name in () if is_asked else filter(_LIKE_PARTICIPANT.search, table.frame):
        pairs = named.frame[[column, name]].drop_duplicates().astype(str)
        pairs = pairs[pairs[name].fillna("") != ""]
        is_shared = names_people(name) and not pairs[name].is_unique
        is_one_to_one = pairs[column].is_unique and not is_shared
        if not is_one_to_one and len(pairs) < len(table.frame) / 2:
            raise InputError(
                f"{table.source} has no column {column!r}, and {name} does not have one value for "
                f"each file. If it names the participants, give --columns participant:{name}. If "
                "each file is one, give participant:file."
            )
    return named


def _changes_by_the_sample(table: Table, names: Mapping[str, str]) -> list[str]:
    """List the columns that describe each sample and not its trial, such as a pupil's size."""
    head = table.frame.head(_HEAD_ROWS)
    changes = {name: np.diff(cells.factorize()[0]) != 0 for name, cells in head.items()}
    goes_on = ~(changes.get(names["participant"], False) | changes.get(names["trial"], np.False_))
    varying = (name for name in head if (changes[name] & goes_on).sum() > _MANY_CHANGES)
    return [name for name in varying if head[name].nunique() > 20]


def compact(
    table: Stack, is_file: bool, layout: Layout, options: SampleOptions, sheets: Sheets
) -> Stack:
    """Do what needs no other file: the result takes a few bytes a row, where text takes many."""
    names = layout.columns_in(table, options)
    may_lack = {"trial"} if sheets.trials and isinstance(options.onset_ms, str) else set()
    in_sheets = (names["participant"] in x.read(list(table.frame)) for x in sheets if x)
    if is_file and (options.columns.get("participant", "file") == "file" or any(in_sheets)):
        may_lack.add("participant")
    _require_layout(table, names, may_lack)
    table = only_samples(table, names, options)
    time = times_in(table, names["time"], options.time_unit)
    if options.areas:
        table = coordinates.with_areas(table, names["participant"], options)
    refuse(table.faults)
    named = {*names.values(), *options.columns_of("validity", table.frame)}
    table = table.without([*{*_changes_by_the_sample(table, names)} - named, names["time"]])
    texts = {name: x.astype("category") for name, x in table.frame.select_dtypes("str").items()}
    return table.with_columns({**texts, names["time"]: time})


def read_tracked(table: Stack, layout: Layout, options: SampleOptions, sheets: Sheets) -> Part:
    """Read the `compact` rows of some files."""
    if (column := layout.columns_in(table, options)["participant"]) not in table:
        table = _named_by_file(table, column, options.columns.get("participant") == "file")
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
    require_columns(table, sorted(needed - {"next"}))

    labels = {role: identifiers(table, names[role]) for role in ("participant", "trial")}
    labels["item"] = labels["trial"]
    if names["item"] in table:
        labels["item"] = table.labels(names["item"], merge=True)
    files = np.zeros(len(table.frame), np.int8) if is_cut else table.file_of()
    trial = number_groups(files, sessions(table, names), *labels.values())
    trial = attempts(table, names, trial, options)
    looks_of, codes = classify(table, names, labels["item"], trial, options)
    first = first_rows(trial)
    own = {name: pd.Series(each[first]).astype(str) for name, each in labels.items()}
    travelling = {*DESCRIBING, "session"} - {"item"}
    used = {names[role] for role in names.keys() - travelling} | {"Target"}
    trials, facts = described(table, names, trial, own, used, options)
    rows = Rows(table, names, options.time_unit, trial, looks_of, own["participant"], is_cut)
    return Part(layout, trials, facts.assign(is_cut=is_cut), codes, rows.samples_of)
