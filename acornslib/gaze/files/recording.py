"""Make one recording of every table's trials: who is who, what is excluded, and what stays."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...checks import refuse_unknown
from ...errors import InputError, notify, once_for_all, progress, refuse, some_of
from ...files.cells import fold
from ...files.identifiers import look_alikes
from ...files.names import stacked, tidied
from ...scores.units import unit_names
from .. import exclusions
from ..exclusions import Reason, Step
from ..options import Gaze, SampleOptions
from ..samples import TRIAL, Samples, joined
from . import coordinates, layouts
from .layouts import DATASET, ICHART
from .onsets import from_onsets
from .parts import Part
from .sources import listed, read_parts

_BY_LAB = "marked as excluded by the lab"
_FACTS = ["source", "row", "is_excluded", "is_cut", "note", "session", "onset_ms", "end_ms"]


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


def _name_visits(trials: pd.DataFrame, facts: pd.DataFrame) -> pd.DataFrame:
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


def _all_trials(parts: Sequence[Part]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Put the parts' trials below each other, and their facts too."""
    trials = stacked([part.trials for part in parts]) if len(parts) > 1 else parts[0].trials
    facts = pd.concat([part.facts for part in parts], ignore_index=True).reindex(columns=_FACTS)
    facts = facts.assign(row=facts.row.convert_dtypes(), is_cut=facts.is_cut.eq(True))
    if any(part.layout is not DATASET for part in parts):  # its datasets are separate studies
        if len(parts) > 1:
            trials = tidied(trials, trials.columns)
        if len(parts) > 1 or facts.source.nunique() > 1:
            trials = trials.rename(columns={"file": "file_given"}).assign(file=facts.source)
        if twins := [" and ".join(map(repr, x)) for x in look_alikes(unit_names(trials).unique())]:
            pairs = "; ".join(twins)
            notify(f"These IDs look alike, and were read as different children: {pairs}.")
    return _name_visits(trials, facts), facts


def _excluded_by_notes(notes: pd.Series, options: SampleOptions, name: str) -> np.ndarray:
    """Tell which trials a prescreening note excludes, as any does in iCoder, and list the notes."""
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


def _reasons(
    name: str, trials: pd.DataFrame, facts: pd.DataFrame, options: SampleOptions
) -> list[Reason]:
    """Give the lab's exclusions and the user's. This marks hand-coded trials in `excluded`."""
    by_lab, is_coded = facts.is_excluded.to_numpy(), facts.note.notna().to_numpy()
    if is_coded.any():
        by_lab = by_lab | _excluded_by_notes(facts.note, options, name)
        trials.loc[is_coded, "excluded"] = by_lab[is_coded]
    lab = Reason("keep_excluded", _BY_LAB, by_lab & (not options.keep_excluded))
    aliases = {"child": "participant"} | layouts.ROLE_OF
    aliases |= {column: role for role, column in options.columns.items()}
    aliases |= {x: options.columns[x] for x in {"session", "target"} & options.columns.keys()}
    return [lab, *exclusions.by_columns(trials, options.exclude, aliases)]


def _refuse_repeats(trials: pd.DataFrame, facts: pd.DataFrame) -> None:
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


def read_recording(
    gaze: Gaze, options: SampleOptions
) -> tuple[str, pd.DataFrame, Samples, list[Step]]:
    """Give a name for the sources, the trials that stay, their samples, and the exclusions."""
    refuse_unknown(options.columns, layouts.ROLES, "role for a column")
    coordinates.check_options(options)
    sources = listed(gaze)
    names = ["The DataFrame" if isinstance(x, pd.DataFrame) else str(x) for x in sources]
    name = some_of(names, 2)
    with once_for_all(names):
        parts = list(progress(read_parts(sources, options), "Reading gaze"))
        _refuse_unused(name, parts, options)
        trials, facts = _all_trials(parts)
        steps, is_kept = exclusions.take_steps(trials, _reasons(name, trials, facts, options))
        if not is_kept.any():
            raise InputError(exclusions.in_words(name, steps))
        trials, facts = (each[is_kept].reset_index(drop=True) for each in (trials, facts))
        _refuse_repeats(trials, facts)
        kept = np.split(is_kept, np.cumsum([len(part.trials) for part in parts[:-1]]))
        each = [part.samples_of(x) for part, x in zip(parts, kept, strict=True) if x.any()]
    del parts  # they hold whole tables
    return name, trials, from_onsets(joined(each), trials, facts, name, options), steps
