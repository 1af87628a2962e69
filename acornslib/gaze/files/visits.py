"""The trials of all the files together: whose visit each is, and the notes of hand coders."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from ...errors import InputError, notify, some_of
from ...files.cells import fold
from ..options import SampleOptions
from ..samples import TRIAL

_LOOK_ALIKE = str.maketrans("oil", "011")


def name_visits(trials: pd.DataFrame, facts: pd.DataFrame) -> pd.DataFrame:
    """Name each visit by its session, and a hand-coded one by the age or the order if need be."""
    names, is_coded = trials.participant, facts.note.notna()
    if is_coded.any():
        visits = trials.reindex(columns=["participant", "age_months", "order"])[is_coded]
        n_ages = visits.groupby("participant").age_months.transform("nunique", dropna=False)
        by_age = visits.groupby(["participant", "age_months"], dropna=False)
        n_orders = by_age.order.transform("nunique", dropna=False)
        ages = visits.age_months.map(" at {:g} months".format, na_action="ignore").astype(str)
        for ending in (
            ages.where(n_ages > 1),
            (" in " + visits.order.astype(str)).where(n_orders > 1),
        ):
            names = names + ending.reindex(names.index).fillna("")
    if facts.session.notna().any():
        trials = trials.assign(child=trials.get("child", trials.participant))
        names = names + (", session " + facts.session.astype(str)).fillna("")
    return trials.assign(participant=names)


def refuse_repeats(trials: pd.DataFrame, facts: pd.DataFrame) -> None:
    """Refuse two trials of one name: they may be a slip, a second coder or a second visit."""
    keys = trials[TRIAL].assign(item=trials.item.where(facts.note.isna(), ""))
    if (is_repeat := keys.duplicated()).any():
        first = keys[is_repeat].iloc[0]
        places = facts[(keys == first).all(axis=1)].head(2)
        where = (places.source + (", row " + places.row.astype(str)).fillna("")).tolist()
        raise InputError(
            f"Trial {first.trial!r} of participant {first.participant!r} is in both "
            f"{' and '.join(where)}. This visit has that trial already: renumber one, or exclude "
            "it. If they are of two visits, name the column that says so with --columns "
            "session:NAME, or give session:file if each file is a visit."
        )
    n_sources = facts.source.groupby(trials.participant).nunique()
    if shared := n_sources.index[n_sources > 1].tolist():
        notify(f"Participants in several sources were each taken as one: {some_of(shared, 5)}.")


def notify_of_twins(children: pd.Series) -> None:
    """A slip in an ID, such as `0101` or `1O1` for `101`, makes a new child."""
    alike = defaultdict(list)
    for name in children.unique():
        signs = re.sub(r"[\s_-]", "", fold(name)).translate(_LOOK_ALIKE)
        alike[re.sub(r"(?<!\d)0+(?=\d)", "", signs)].append(name)
    if twins := [" and ".join(map(repr, names)) for names in alike.values() if len(names) > 1]:
        notify(f"These IDs look alike, and were read as different children: {'; '.join(twins)}.")


def excluded_by_notes(notes: pd.Series, options: SampleOptions, name: str) -> np.ndarray:
    """iCoder marks a trial that the lab excluded by any prescreening note. Say which there are."""
    folded, kept = notes.fillna("").map(fold), set(map(fold, options.keep_notes))
    is_excluded = (folded != "") & ~folded.isin(kept)
    counts = notes.groupby(folded).transform("first")[is_excluded].value_counts()
    listed = some_of([f"{note!r} ({n:,})" for note, n in counts.items()], 12)
    if unused := sorted(kept - {*folded, "none"}):
        raise InputError(
            f"--keep-notes names {unused[0]!r}, but {name} has no such note. Those that exclude "
            f"trials are: {listed or 'none'}."
        )
    if options.keep_excluded:
        return is_excluded.to_numpy()
    if not kept and is_excluded.sum() > notes.notna().sum() / 2:
        raise InputError(
            f"{name}: a prescreening note excludes its trial, and most trials have one: {listed}. "
            f'Name those that are no exclusions, as in --keep-notes "{counts.index[0]}", or give '
            "--keep-notes none."
        )
    if is_excluded.any():
        notify(f"{name}: these notes exclude their trials: {listed}. --keep-notes TEXT keeps one.")
    return is_excluded.to_numpy()
