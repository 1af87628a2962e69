"""The layouts that are known, as data: what each calls its columns, and which options it takes."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ...files.cells import Table
from ...files.headers import find_column, header_key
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

    def columns_in(self, table: Table, options: SampleOptions) -> dict[str, str]:
        """Give each role's column. One that the table lacks has its usual heading."""
        names = {}
        for role in dict.fromkeys([*self.headings, *DESCRIBING]):
            headings = [*self.headings.get(role, []), *[role] * (role in DESCRIBING)]
            found = filter(None, (find_column(table.frame, each) for each in headings))
            names[role] = next(found, headings[0])
        given = {role: x for role, x in options.columns.items() if self.has(role)}
        if "file" not in table:  # then it means the file itself
            usual = {"session": FILE, "participant": names["participant"]}
            given |= {role: usual[role] for role in usual if given.get(role) == "file"}
        names |= given
        return names | ({"aoi": AREA} if options.areas and self.has("areas") else {})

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
CLOCKS = [*TRACKER.headings["time"], *PEEKBANK.headings["time"]]


def names_people(heading: str) -> bool:
    """Tell whether a heading is one that labs give to their children's IDs."""
    who = "sub|subj|subject|participant|child|baby|infant"
    return bool(re.fullmatch(f"p?id|({who})(id|num|number|nr|no|name)?", header_key(heading)))


def layout_of(table: Table, options: SampleOptions) -> Layout:
    """Tell a table's layout from its header."""

    def has(layout: Layout, role: str) -> bool:
        return any(find_column(table.frame, name) for name in layout.headings[role])

    if not ("time" in options.columns or has(TRACKER, "time") or has(PEEKBANK, "time")):
        has_trials = has(ICHART, "trial") or {"participant", "trial"} & options.columns.keys()
        is_long = has(ICHART, "time") and has(ICHART, "aoi")
        is_wide = sum(bool(FRAME.fullmatch(name)) for name in table.frame) > 1
        if has(ICHART, "participant") or (has_trials and (is_long or is_wide)):
            return ICHART
    return PEEKBANK if has(PEEKBANK, "time") or has(PEEKBANK, "participant") else TRACKER
