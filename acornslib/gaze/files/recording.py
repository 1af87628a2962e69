"""From the trials of every table to one recording: who is who, what is excluded, and what stays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...checks import refuse_unknown
from ...errors import InputError, notify, once_for_all, progress, refuse, some_of
from ...files.names import stacked, tidied
from ...scores.units import unit_names
from .. import exclusions
from ..exclusions import Reason, Step
from ..options import Gaze, SampleOptions
from ..samples import Samples, joined
from . import coordinates, layouts, visits
from .layouts import DATASET, ICHART
from .onsets import from_onsets
from .parts import Part
from .sources import listed, read_parts

_FACTS = ["source", "row", "is_excluded", "is_cut", "note", "session", "onset_ms", "end_ms"]


class Recording(NamedTuple):
    """The trials that stay, their samples, and the steps that left the others out."""

    name: str
    trials: pd.DataFrame
    samples: Samples
    steps: list[Step]


def _refuse_unused(name: str, parts: Sequence[Part], options: SampleOptions) -> None:
    """Refuse an option that takes effect on no source."""
    given = {x: f"--{x.replace('_', '-')}" for x in layouts.OPTIONS if getattr(options, x)}
    given |= {role: f"--columns {role}:{column}" for role, column in options.columns.items()}
    if options.time_unit == "ms":  # every source's clock may be in ms
        del given["time_unit"]
    kinds = " or ".join(dict.fromkeys(part.layout.name for part in parts))
    refuse(
        f"{flag} has no effect on {kinds}, such as {name}. Leave it out."
        for option, flag in given.items()
        if not any(part.layout.has(option) for part in parts)
    )
    refuse(
        f"--codes names {label!r}, but {name} never has that label. Respell it, or leave it out."
        for label in options.codes
        if not any(label in part.labels for part in parts)
    )
    if options.onset_ms and any(part.layout in (ICHART, DATASET) for part in parts):
        notify(
            "Peekbank's and hand-coded times already count from the word's onset. onset_ms moves "
            f"that by {options.onset_ms} ms: give 0, unless you mean to."
        )


def _all_trials(parts: Sequence[Part]) -> tuple[pd.DataFrame, pd.DataFrame]:
    trials = stacked([part.trials for part in parts]) if len(parts) > 1 else parts[0].trials
    facts = pd.concat([part.facts for part in parts], ignore_index=True).reindex(columns=_FACTS)
    facts = facts.assign(row=facts.row.convert_dtypes(), is_cut=facts.is_cut.eq(True))
    if any(part.layout is not DATASET for part in parts):  # its datasets are separate studies
        if len(parts) > 1:
            trials = tidied(trials, trials.columns)
        if len(parts) > 1 or facts.source.nunique() > 1:
            trials = trials.rename(columns={"file": "file_given"}).assign(file=facts.source)
        visits.notify_of_twins(unit_names(trials))
    return visits.name_visits(trials, facts), facts


def _reasons(
    name: str, trials: pd.DataFrame, facts: pd.DataFrame, options: SampleOptions
) -> list[Reason]:
    """Give the lab's exclusions and the user's. This marks hand-coded trials in `excluded`."""
    by_lab, is_coded = facts.is_excluded.to_numpy(), facts.note.notna().to_numpy()
    if is_coded.any():
        by_lab = by_lab | visits.excluded_by_notes(facts.note, options, name)
        trials.loc[is_coded, "excluded"] = by_lab[is_coded]
    lab = Reason("keep_excluded", exclusions.BY_LAB, by_lab & (not options.keep_excluded))
    aliases = {"child": "participant"} | layouts.ROLE_OF
    aliases |= {column: role for role, column in options.columns.items()}
    aliases |= {x: options.columns[x] for x in {"session", "target"} & options.columns.keys()}
    return [lab, *exclusions.by_columns(trials, options.exclude, aliases)]


def read_recording(gaze: Gaze, options: SampleOptions) -> Recording:
    """Read every source, exclude what is to go, and count the rest from the word's onset."""
    refuse_unknown(options.columns, layouts.ROLES, "role for a column")
    coordinates.check_options(options)
    sources = listed(gaze)
    names = ["The DataFrame" if isinstance(x, pd.DataFrame) else str(x) for x in sources]
    name = some_of(names, 2)
    with once_for_all(names):
        parts = list(progress(read_parts(sources, options), "Reading gaze"))
        _refuse_unused(name, parts, options)
        trials, facts = _all_trials(parts)
        steps, is_kept = exclusions.steps_of(trials, _reasons(name, trials, facts, options))
        if not is_kept.any():
            tally = exclusions.tally(steps, trials.participant[is_kept])
            raise InputError(exclusions.in_words(name, tally))
        trials, facts = (each[is_kept].reset_index(drop=True) for each in (trials, facts))
        visits.refuse_repeats(trials, facts)
        kept = np.split(is_kept, np.cumsum([len(part.trials) for part in parts[:-1]]))
        each = [part.samples_of(x) for part, x in zip(parts, kept, strict=True) if x.any()]
    del parts  # they hold whole tables
    return Recording(name, trials, from_onsets(joined(each), trials, facts, name, options), steps)
