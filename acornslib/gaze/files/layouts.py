"""Describe the known layouts as data, and find the column that has each role in a table."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...files.cells import Table
from ...files.headers import find_column
from ...files.stacks import Stack
from ...files.times import times_in, unit_ms
from ..options import SampleOptions
from ..samples import ABOUT

AREA = "area of x and y"  # the column that takes the place of the coordinates
FILE = "file of the session"  # the column that `session:file` adds
FRAME = re.compile(r"(?:[FX]\s*([-−.])?|([-−])?)(\d+(?:[.,]\d+)?)", re.IGNORECASE)
DESCRIBING = [*ABOUT, "item", "distractor", "excluded"]  # in any layout, under these headings


class Layout(NamedTuple):
    name: str
    headings: Mapping[str, list[str]]  # for each role, in order of preference
    takes: frozenset[str] = frozenset()  # its further roles, and the options that not all take

    def has(self, role_or_option: str) -> bool:
        roles = [*self.headings, *DESCRIBING] if self.takes else []
        return role_or_option in roles or role_or_option in self.takes


_OF_FILES = frozenset(["session", "time_unit", "codes"])
_OF_TRACKERS = _OF_FILES | {"end", "duration", "x", "y", "validity"}
_OF_TRACKERS |= {"areas", "screen", "lost", "valid", "mirror"}

TRACKER = Layout(
    "a table of samples",
    {  # eyetrackingR's headings, and then ours
        "participant": ["ParticipantName", "participant"],
        "trial": ["Trial"],
        "time": ["TimeFromTrialOnset", "time_ms"],
        "aoi": ["aoi", "look"],
        "track_loss": ["TrackLoss"],
        "target": ["Target"],
    },
    _OF_TRACKERS | {"targets"},
)
PEEKBANK = Layout(
    "a table in Peekbank's layout",
    {
        "participant": ["administration_id"],
        "trial": ["trial_id"],
        "time": ["t_norm"],
        "aoi": ["aoi"],
        "length": ["length"],
        "track_loss": ["TrackLoss"],
        "child": ["subject_id"],
        "dataset": ["dataset_name"],
        "age_months": ["age"],
    },
    _OF_TRACKERS,
)
ICHART = Layout(
    "a hand-coded file",
    {  # iCoder's headings, and then peyecoder's
        "participant": ["Sub Num"],
        "trial": ["Tr Num", "Trial Number"],
        "age_months": ["Months"],
        "order": ["Order", "Trial Order"],
        "notes": ["Prescreen Notes"],
        "item": ["Target Image"],
        "side": ["Target Side"],
        "left": ["L-image", "L image", "Left Image"],
        "right": ["R-image", "R image", "Right Image"],
        "time": ["Time Centered"],
        "aoi": ["Accuracy"],
    },
    _OF_FILES | {"keep_notes"},
)
DATASET = Layout("a dataset of Peekbank", {"participant": ["participant"], "trial": ["trial"]})
LAYOUTS = [TRACKER, PEEKBANK, ICHART, DATASET]

OPTIONS = ["time_unit", "codes", "targets", "areas", "screen", "lost", "valid", "mirror"]
OPTIONS += ["keep_notes"]
ROLES = sorted({*DESCRIBING, *(x for each in LAYOUTS for x in [*each.headings, *each.takes])})
ROLES = [role for role in ROLES if role not in OPTIONS]
ROLE_OF = {x: role for each in LAYOUTS for role, names in each.headings.items() for x in names}
HINTS = [*DESCRIBING, *ROLE_OF]


def known_columns(options: SampleOptions) -> list[str]:
    """List the columns that must not stand twice, however they are spelt."""
    named = (name for role in options.columns for name in options.columns_of(role))
    clocks = [*TRACKER.headings["time"], *PEEKBANK.headings["time"]]
    return [*clocks, "Trial", "aoi", "TrackLoss", "Target", "item", *named]


def is_wide(headings: Collection[str]) -> bool:
    """Tell whether a header has a column for each frame."""
    return sum(bool(FRAME.fullmatch(name)) for name in headings) > 1


def layout_of(headings: Collection[str], options: SampleOptions) -> Layout:
    """Tell a table's layout from its header."""

    def has(layout: Layout, role: str) -> bool:
        return any(find_column(headings, name) for name in layout.headings[role])

    if not ("time" in options.columns or has(TRACKER, "time") or has(PEEKBANK, "time")):
        has_trials = has(ICHART, "trial") or {"participant", "trial"} & options.columns.keys()
        is_long = has(ICHART, "time") and has(ICHART, "aoi")
        if has(ICHART, "participant") or (has_trials and (is_long or is_wide(headings))):
            return ICHART
    return PEEKBANK if has(PEEKBANK, "time") or has(PEEKBANK, "participant") else TRACKER


@dataclass(kw_only=True)
class GazeTable(Stack):
    """Holds a table of looks, with the layout and the options that say what its columns mean."""

    layout: Layout
    options: SampleOptions
    is_file: bool

    @cached_property
    def roles(self) -> dict[str, str]:
        """Give each role's column. One that the table lacks has its usual heading."""
        layout, names = self.layout, {}
        for role in dict.fromkeys([*layout.headings, *DESCRIBING]):
            headings = [*layout.headings.get(role, []), *[role] * (role in DESCRIBING)]
            found = filter(None, (find_column(self.frame, each) for each in headings))
            names[role] = next(found, headings[0])
        given = {role: x for role, x in self.options.columns.items() if layout.has(role)}
        if "file" not in self:  # then it means the file itself
            usual = {"session": FILE, "participant": names["participant"]}
            given |= {role: usual[role] for role in usual if given.get(role) == "file"}
        return names | given | ({"aoi": AREA} if self.options.areas and layout.has("areas") else {})

    def has(self, role: str) -> bool:
        return self.roles.get(role, "") in self

    def times_ms(self) -> np.ndarray:
        unit = self.options.time_unit
        times = times_in(self, self.roles["time"], unit)
        return times if unit_ms(unit) == 1 else (times * unit_ms(unit)).round(6)

    def sessions(self) -> pd.Categorical:
        """Give each row's session, which is the same for all unless the user names its column."""
        column = self.roles.get("session", "")
        return self.labels(column, required=bool(column), merge=True)


def gaze_table(table: Table, options: SampleOptions, is_file: bool) -> GazeTable:
    """Take a table as one of looks. Its header tells the layout."""
    layout = layout_of(table.frame.columns, options)
    return GazeTable.of(table, layout=layout, options=options, is_file=is_file)
