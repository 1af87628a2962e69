"""Hand-coded trials, from all the files together: whose visit each is, and the lab's notes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..._io.cells import fold
from ...errors import InputError, notify, some_of
from ..samples import Samples

VISIT = ["child", "age_months", "order"]


def name_visits(trials: pd.DataFrame) -> pd.Series:
    """Name each visit by its child, with the age or the order where that tells two apart."""
    visits = trials.reindex(columns=VISIT)
    n_ages = visits.groupby("child").age_months.transform("nunique", dropna=False)
    by_age = visits.groupby(["child", "age_months"], dropna=False)
    n_orders = by_age.order.transform("nunique", dropna=False)
    ages = visits.age_months.map(" at {:g} months".format, na_action="ignore").astype(str)
    orders = " in " + visits.order.astype(str)
    return visits.child + ages.where(n_ages > 1).fillna("") + orders.where(n_orders > 1).fillna("")


def part_repeats(samples: Samples, is_coded: np.ndarray, places: pd.Series) -> pd.Series:
    """Name the participants, where a child who saw one order twice has two visits.

    That needs most of her trials to come again, with other looks. Any other repeat is a slip.
    """
    trials, keys = samples.trials, ["participant", "trial"]
    is_repeat = trials.duplicated(keys) & is_coded
    if not is_repeat.any():
        return trials.participant
    each = pd.util.hash_array(samples.time_ms * 4 + samples.look) % 2**20
    looks = np.bincount(samples.trial, each.astype(float), len(trials))
    is_copy = trials[keys].assign(looks=looks).duplicated() & is_repeat
    n_first, n_repeats, n_copies = (
        flags.groupby(trials.participant).transform("sum")
        for flags in (~is_repeat, is_repeat, is_copy)
    )
    is_slip = (n_repeats < np.maximum(2, n_first / 2)) | (n_copies >= n_repeats / 2)
    if (is_repeat & is_slip).any():
        first = trials[is_repeat & is_slip].iloc[0]
        where = places[(trials[keys] == first[keys]).all(axis=1)]
        raise InputError(
            f"Trial {first.trial!r} of participant {first.participant!r} is in both "
            f"{' and '.join(where[:2])}. This visit has that trial already: renumber one, remove "
            "it, or give each visit a name of its own."
        )
    again = trials.participant[is_repeat].unique().tolist()
    notify(f"These saw the same trials again, which was taken as a new visit: {some_of(again, 5)}.")
    number = trials.groupby(keys).cumcount() + 1
    return trials.participant.mask(is_repeat, trials.participant + ", visit " + number.astype(str))


def excluded_by_notes(notes: pd.Series, keep_notes: Sequence[str], name: str) -> np.ndarray:
    """iCoder marks a trial that the lab excluded by any prescreening note. Say which there are."""
    folded, kept = notes.fillna("").map(fold), set(map(fold, keep_notes))
    if unused := sorted(kept - {*folded, "none"}):
        notify(f"{name} has no note {some_of(list(map(repr, unused)), 5)}, which keep_notes names.")
    is_excluded = (folded != "") & ~folded.isin(kept)
    counts = notes.groupby(folded).transform("first")[is_excluded].value_counts()
    listed = some_of([f"{note!r} ({n:,})" for note, n in counts.items()], 12)
    if not keep_notes and is_excluded.sum() > notes.notna().sum() / 2:
        raise InputError(
            f"{name}: a prescreening note excludes its trial, and most trials have one: {listed}. "
            f'Name those that are no exclusions, as in --keep-notes "{counts.index[0]}", or give '
            "--keep-notes none."
        )
    if is_excluded.any():
        notify(f"{name}: these notes exclude their trials: {listed}. --keep-notes TEXT keeps one.")
    return is_excluded.to_numpy()
