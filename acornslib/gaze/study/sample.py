"""Which trials a study analyses, whose each one is, and in which level."""

from typing import NamedTuple

import pandas as pd

from ...errors import InputError
from ...files.headers import find_column
from ...files.names import tidied
from ...scores.units import chosen_levels, find_columns, unit_names
from ...stats.analyses import named_words
from ..looks import Looks, notify_of_exclusions
from ..samples import TRIAL
from .plan import Plan


def keys_of(rows: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(rows[TRIAL], names=[None] * len(TRIAL))


class Sample(NamedTuple):
    looks: Looks
    labels: pd.DataFrame  # for each trial: participant (the unit), visit, trial, item, condition
    levels: dict[str, list[str]]  # the conditions that each level pools


def choose(looks: Looks, plan: Plan, min_trials: int) -> Sample:
    """Leave out the unusable trials, those of other conditions, and children who have too few."""
    trials, cells = looks.trials, pd.Series("", looks.trials.index)
    is_given = plan.between != Plan.between or find_column(trials, plan.between)
    between = find_columns(trials, [plan.between] if is_given else [])
    for column in between:
        cells = tidied(trials, between)[column].astype(str).fillna("").str.removesuffix(".0")
    conditions = cells.replace("", None if cells.any() else "all trials").rename(plan.between)
    pools = chosen_levels(conditions, plan.levels)
    levels = dict(zip(plan.labels or pools, pools.values(), strict=True))
    level = conditions.map({value: name for name, pool in levels.items() for value in pool})
    units = unit_names(trials, plan.unit, *between)
    units = units + " in " + level.fillna("") if plan.paired is False else units
    labels = pd.DataFrame(
        {"participant": units, "visit": trials.participant, "trial": trials.trial}
    )
    labels = labels.assign(item=named_words(trials), condition=level, given=conditions)
    labels.index = keys_of(trials)

    def left() -> pd.DataFrame:
        return labels.loc[keys_of(looks.trials)]

    looks = looks.usable(plan.window_ms)
    looks.min_total_trials = 1  # it has been applied, over all conditions
    looks = looks.exclude(left().given.isna(), "no condition recorded")
    looks = looks.exclude(left().condition.isna(), "in a condition that was not compared")
    n_usable = left().groupby(["participant", "condition"]).visit.transform("size")
    looks = looks.exclude(n_usable < min_trials, "from children with too few usable trials")
    notify_of_exclusions("The analysis", looks.exclusions())
    if empty := [name for name in levels if name not in set(left().condition)]:
        raise InputError(f"No trial of {empty[0]} is left. See min_trials, and the exclusions.")
    return Sample(looks, left().drop(columns="given"), levels)
