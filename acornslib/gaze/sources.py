"""From what a user names (files, datasets or a DataFrame) to one set of samples."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from .._io import parameters as p
from .._io.cells import Table
from .._io.download import Source, fetch
from .._io.files import StrPath, expanded
from .._io.names import tidied
from .._io.tables import read_table, table_of
from ..errors import InputError, notify, progress, some_of
from . import icharts, peekbank, tracker
from .looks import LOOKS
from .samples import TRIAL, Samples, joined
from .times import unit_ms
from .visits import excluded_by_notes, name_visits, part_repeats

Gaze: TypeAlias = StrPath | pd.DataFrame | Sequence[StrPath | pd.DataFrame]
NAMED = {  # Ferguson, Graf & Waxman (2014), as the eyetrackingR package has them
    "eyetrackingr:word_recognition": Source(
        "eyetrackingr/word_recognition.rda",
        "https://raw.githubusercontent.com/jwdink/eyetrackingR/"
        "de7e8efda3d4d81e32de2d2a44268ba96cf6947a/data/word_recognition.rda",
        "83eb1a1983880118462963c2a70339c3000aa1eabd32c08aa0ac7245948c0438",
    )
}
_HINTS = [*tracker.HINTS, *icharts.HINTS]


class _Part(NamedTuple):
    name: str
    kind: str  # "tracked", "coded" or "peekbank"
    samples: Samples


def _listed(gaze: Gaze) -> list[StrPath | pd.DataFrame]:
    kinds = str, os.PathLike, pd.DataFrame
    sources = list(gaze) if isinstance(gaze, list | tuple) else [gaze]
    if not sources or not all(isinstance(each, kinds) for each in sources):
        raise InputError("Gaze must be a file, a dataset's name, a DataFrame, or a list of those.")
    return expanded(sources)


def name_of(gaze: Gaze) -> str:
    names = ["The DataFrame" if isinstance(x, pd.DataFrame) else str(x) for x in _listed(gaze)]
    return some_of(names, 2)


def _table(source: StrPath | pd.DataFrame, renamed: Mapping[str, str]) -> Table:
    known = [*tracker.COLUMNS, *renamed.values()]
    if isinstance(source, pd.DataFrame):
        return table_of(source, known)
    path = fetch(NAMED[str(source)]) if str(source) in NAMED else Path(source)
    table = read_table(path, required=[], optional=known, hints=_HINTS)
    if str(source) in NAMED:
        table.source = str(source)
        table.frame["age_months"] = table.frame["Age"]
    return table


def _alike_icharts(
    sources: Sequence[StrPath | pd.DataFrame],
    renamed: Mapping[str, str],
    codes: Mapping[str, str],
    time_unit: str | None,
) -> dict[Path, Samples]:
    """Read iCharts that share a header at once, for speed.

    Any with a fault are left out, to be read one by one: the error then names its file and row.
    """
    paths = [Path(x) for x in sources if not isinstance(x, pd.DataFrame)]
    found: dict[Path, Samples] = {}
    if len(paths) < 2:
        return found
    from .._io.stacks import read_stack, stacks  # its libraries are slow to import

    for stack in stacks(paths, icharts.has_frames):
        with suppress(ValueError):
            table, file, lines = read_stack(stack, [*tracker.COLUMNS, *renamed.values()], _HINTS)
            names = icharts.find_layout(table, renamed)
            if names and "time" not in names and len(set(file)) == len(stack):
                each = icharts.read_coded(table, names, codes, time_unit, file, lines)
                found |= {path: x for path, x in zip(stack, each, strict=True) if len(x.trial)}
    return found


def _coding(parts: Sequence[_Part]) -> pd.DataFrame:
    """Give each trial's `source`, and if it is hand-coded its `note` and its `row`."""
    blank = pd.DataFrame(columns=["note", "row"])
    each = (
        (blank.reindex(x.trials.index) if x.coding is None else x.coding).assign(source=name)
        for name, _, x in parts
    )
    return pd.concat(each, ignore_index=True)


def _join(parts: Sequence[_Part], coding: pd.DataFrame) -> Samples:
    samples, is_coded = joined([x.samples for x in parts]), coding.row.notna().to_numpy()
    trials = samples.trials
    if len(parts) > 1 and any(part.kind != "peekbank" for part in parts):
        trials = tidied(trials, trials.columns)  # Peekbank's datasets are separate studies
        trials = trials.rename(columns={"file": "file_given"}).assign(file=coding.source)
    if is_coded.any():
        trials.loc[is_coded, "participant"] = name_visits(trials[is_coded])
        places = coding.source + ", row " + coding.row.astype(str)
        trials["participant"] = part_repeats(samples._replace(trials=trials), is_coded, places)
    if len(parts) > 1:
        _check_overlap(trials, coding.source)
    return samples._replace(trials=trials, coding=None)


def _check_overlap(trials: pd.DataFrame, source: pd.Series) -> None:
    if (twice := trials.duplicated(TRIAL, keep=False)).any():
        first = trials[twice].iloc[0]
        is_same = (trials[TRIAL] == first[TRIAL]).all(axis=1)
        raise InputError(
            f"Trial {first.trial!r} of participant {first.participant!r} is in both "
            f"{' and '.join(source[is_same][:2])}. Give each trial once, and each visit a name "
            "of its own."
        )
    n_sources = source.groupby(trials.participant).nunique()
    if shared := n_sources.index[n_sources > 1].tolist():
        notify(f"Participants in several sources were each taken as one: {some_of(shared, 5)}.")


def read_samples(
    gaze: Gaze,
    onset_ms: float,
    targets: Mapping[str, str] | None,
    columns: Mapping[str, str] | None,
    codes: Mapping[str, str] | None,
    time_unit: str | None,
    keep_excluded: bool,
    keep_notes: Sequence[str] | None,
) -> Samples:
    """Read every source, with its times counted from the word's onset."""

    def mapping(name: str, given: Mapping[str, str] | None, convert: p.Converter) -> dict[str, str]:
        return dict(p.checked(name, given or None, p.optional(p.pairs(convert))) or ())

    onset_ms = p.checked("onset_ms", onset_ms, p.number())
    p.checked("time_unit", time_unit, p.optional(unit_ms))
    notes = [keep_notes] if isinstance(keep_notes, str) else keep_notes  # a note may hold commas
    notes = p.checked("keep_notes", notes or None, p.optional(p.several(p.text))) or ()
    keep_excluded = p.checked("keep_excluded", keep_excluded, p.flag)
    targets, columns = mapping("targets", targets, p.text), mapping("columns", columns, p.text)
    codes = mapping("codes", codes, lambda look: p.one_of(*LOOKS)(p.text(look).lower()))
    p.refuse_unknown(columns, tracker.ROLES, "role for a column")

    alike = _alike_icharts(_listed(gaze), columns, codes, time_unit)

    def read_file(source: StrPath | pd.DataFrame) -> _Part:
        if not isinstance(source, pd.DataFrame) and Path(source) in alike:
            return _Part(str(Path(source)), "coded", alike[Path(source)])
        table = _table(source, columns)
        if names := icharts.find_layout(table, columns):
            one_file = np.zeros(len(table.frame), np.int8)
            lines = table.frame.index.to_numpy()
            (samples,) = icharts.read_coded(table, names, codes, time_unit, one_file, lines)
            return _Part(table.source, "coded", samples)
        samples = tracker.read_tracked(table, targets, columns, codes, time_unit, keep_excluded)
        return _Part(table.source, "tracked", samples)

    def read_each() -> Iterator[_Part]:
        for source in _listed(gaze):
            datasets = (
                None if isinstance(source, pd.DataFrame) else peekbank.datasets_in(str(source))
            )
            if datasets is None:
                yield read_file(source)
            for name in datasets or []:
                yield _Part(f"peekbank:{name}", "peekbank", peekbank.read_dataset(name))

    parts = list(progress(read_each(), "Reading gaze"))
    kinds = {part.kind for part in parts}
    if kinds == {"peekbank"} and (targets or columns or codes or time_unit not in (None, "ms")):
        raise InputError("Peekbank's datasets take no targets, columns, codes or time unit.")
    if targets and "tracked" not in kinds:
        notify("targets was not used: a hand-coded file says where the target is.")
    if onset_ms and kinds != {"tracked"}:
        notify(
            "Peekbank's and hand-coded times already count from the word's onset. onset_ms moves "
            f"that by {onset_ms:g} ms: give 0, unless you mean to."
        )
    coding = _coding(parts)
    samples = _join(parts, coding)
    if "coded" in kinds and not keep_excluded:
        is_noted = excluded_by_notes(coding.note, notes, name_of(gaze))
        samples.trials.loc[coding.note.notna(), "excluded"] = False  # as are all that stay
        samples = samples._replace(is_excluded=samples.is_excluded | is_noted)
    np.subtract(samples.time_ms, onset_ms, out=samples.time_ms)
    return samples._replace(is_excluded=False) if keep_excluded else samples
