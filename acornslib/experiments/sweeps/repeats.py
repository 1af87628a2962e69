"""Tells whether two versions of the code give the same results, by repeating runs.

No digest can tell: it changes with a comment, and misses a module that a user's learner imports.
"""

import numpy as np
import pandas as pd

from ...scores.activations import PREFIX
from .workers import Outcome

# How far a column may move on average, so that another CPU's rounding passes. Rounding moves a
# measured number by a few millionths of its size, but can tip one response from right to wrong.
MEASURED_TOLERANCE = 1e-4  # as a share of the column's largest value
COUNTED_TOLERANCE = 1e-3  # as a share of the responses
COUNTED = ("crisp", "correct", "incorrect", "undecided")
MAX_VALUES = 8  # of one option, for which a run is repeated


def to_repeat(finished: pd.DataFrame, thoroughly: bool) -> set[int]:
    """Choose rows of the runs table: one for each corpus and learner, or one for each kind of run.

    The kinds are the conditions, each with the settings and with the values of each option. Where
    there are many values, they are taken evenly from the lowest to the highest.
    """
    groups = [name for name in ("corpus", "learner") if name in finished]
    if not thoroughly:
        return set(finished.drop_duplicates(groups).run)
    chosen: set[int] = set()
    for _, runs in finished.groupby([*groups, "condition"]):
        for name in runs.columns.drop(["run", "seed"]):
            firsts = runs.drop_duplicates(name).sort_values(name, kind="stable").run
            evenly = np.linspace(0, len(firsts) - 1, MAX_VALUES).round().astype(int)
            chosen.update(firsts.iloc[evenly])
    return chosen


def _table_difference(name: str, before: pd.DataFrame, now: pd.DataFrame) -> str:
    if list(before) != list(now) or len(before) != len(now):
        return f"its table of {name} has other rows or columns"
    for column in before:
        old, new = before[column], now[column]
        if old.dtype.kind == new.dtype.kind == "f":
            moved = (new - old).abs().mean()
            most = COUNTED_TOLERANCE if column in COUNTED else MEASURED_TOLERANCE * old.abs().max()
            if moved > most or not old.isna().equals(new.isna()):
                return f"{column} in its table of {name} differs by {moved:.2g} on average"
        elif old.tolist() != new.tolist():
            return f"{column} in its table of {name} differs"
    return ""


def difference(before: Outcome, now: Outcome) -> str:
    """Say how the repeat of a finished run differs from it. It is empty if they agree."""
    if not (before.summary and now.summary):
        return f"it fails ({now.error.rstrip('.')})"
    tables = list(zip(before.summary._fields, before.summary, now.summary, strict=True))
    if before.activations is not None and now.activations is not None:
        old, new = (t.filter(regex=f"^{PREFIX}") for t in (before.activations, now.activations))
        tables.append(("activations", old, new))
    return next(filter(None, (_table_difference(*each) for each in tables)), "")
