"""The rows of a tracker's export that are no samples."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...errors import notify
from ...files.headers import find_column
from ...files.stacks import Stack
from ..options import SampleOptions

_HEAD_ROWS = 1000


def _is_empty(cells: pd.Series) -> np.ndarray:
    return (cells.isna() | (cells == "")).to_numpy(bool)


def _is_note(cells: pd.Series) -> np.ndarray:
    """Find the cells of a mostly empty column that stand alone, as a message does."""
    if _is_empty(cells.head(_HEAD_ROWS)).mean() <= 0.5:
        return np.zeros(len(cells), bool)
    changes = np.diff(cells.factorize()[0], prepend=-2, append=-2) != 0
    return ~_is_empty(cells) & changes[:-1] & changes[1:]


def _is_event(table: Stack, names: Mapping[str, str], options: SampleOptions) -> np.ndarray:
    """Find the rows whose type is a message, or that hold a note and say nothing of the eyes."""
    frame, roles = table.frame, ["aoi", "track_loss"]
    if names["aoi"] not in table and not options.areas:
        roles += ["target", "distractor"]
    named = [name for role in ("x", "validity") for name in options.columns_of(role, frame)]
    of_eyes = frame.columns.intersection([*named, *(names.get(role, "") for role in roles)])
    is_event = np.full(len(frame), len(of_eyes) > 0)
    for name in of_eyes:
        is_event &= _is_empty(frame[name])
    if is_event.any():
        is_event &= np.any([_is_note(frame[x]) for x in frame if x not in of_eyes], axis=0)
    if kind := find_column(frame, "Type"):
        kinds = table.labels(kind, required=False)
        is_event |= kinds.categories.str.lower().isin(["msg", "message"])[kinds.codes]
    return is_event


def only_samples(table: Stack, names: Mapping[str, str], options: SampleOptions) -> Stack:
    """Drop the rows that only note an event, and those of no trial if the user excludes them."""
    reasons = {"only note an event": _is_event(table, names, options)}
    by_emptiness = (name for name, value in options.exclude if not str(value).strip())
    if any(find_column(["trial", names["trial"]], name) for name in by_emptiness):
        reasons["have no trial"] = table.labels(names["trial"], required=False) == ""
    is_out = np.any(list(reasons.values()), axis=0)
    if is_out.all() or not is_out.any():
        return table
    counts = " and ".join(f"{x.sum():,} rows {reason}" for reason, x in reasons.items() if x.any())
    notify(f"{table.source}: {counts}. They are no samples.")
    return table.take(np.flatnonzero(~is_out))
