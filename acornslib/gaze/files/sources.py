"""From what a user names (files, datasets or a DataFrame) to one set of samples."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ..._io import parameters as p
from ..._io.cells import Table
from ..._io.download import Source, fetch
from ..._io.files import StrPath, expanded
from ..._io.names import tidied
from ..._io.tables import read_table, table_of
from ...errors import InputError, notify, once_for_all, progress, some_of
from ..options import Reading
from ..samples import TRIAL, Samples, joined
from . import coordinates, icharts, peekbank, tracker
from .onsets import from_onsets
from .sheets import Sheet, Sheets
from .visits import excluded_by_notes, name_visits, part_repeats

Gaze: TypeAlias = StrPath | pd.DataFrame | Sequence[StrPath | pd.DataFrame]
EYETRACKINGR = "eyetrackingr:word_recognition"
NAMED = {
    EYETRACKINGR: Source(  # Ferguson, Graf & Waxman (2014), as the eyetrackingR package has them
        "eyetrackingr/word_recognition.rda",
        "https://raw.githubusercontent.com/jwdink/eyetrackingR/"
        "de7e8efda3d4d81e32de2d2a44268ba96cf6947a/data/word_recognition.rda",
        "83eb1a1983880118462963c2a70339c3000aa1eabd32c08aa0ac7245948c0438",
    ),
    "datawiz:pomper_saffran_2016": Source(  # the raw iChart that its authors gave to Peekbank
        "datawiz/pomper_saffran_2016_raw_datawiz.txt",
        "https://raw.githubusercontent.com/peekbank/peekbank-data-import/"
        "8e611a6f3c3f800ec0a46b5035eb7514874350ca/data/pomper_saffran_2016/full_dataset/"
        "pomper_saffran_2016_raw_datawiz.txt",
        "ce5ae3156c2e4cf77b244b2cf505d8cf63a78a2708d2b1b1c0887f188227b764",
    ),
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


def _known(reading: Reading) -> list[str]:
    return [*tracker.COLUMNS, *(x for role in reading.columns for x in reading.columns_of(role))]


def _table(source: StrPath | pd.DataFrame, reading: Reading) -> Table:
    from ..._io import pieces  # as with `stacks`, its libraries are slow to import

    if isinstance(source, pd.DataFrame):
        return table_of(source, _known(reading))
    path = fetch(NAMED[str(source)]) if str(source) in NAMED else Path(source)
    if pieces.is_long(path):
        numbers = [x for role in ("time", "duration", "x", "y") for x in reading.columns_of(role)]
        return pieces.read_long(path, _known(reading), _HINTS, [*tracker.TIMES, *numbers])
    table = read_table(path, required=[], optional=_known(reading), hints=_HINTS)
    if str(source) in NAMED:
        table.source = str(source)
    if str(source) == EYETRACKINGR:
        table.frame["age_months"] = table.frame["Age"]
    return table


def _read_coded(
    table: Table, file: np.ndarray, lines: np.ndarray, reading: Reading, sheets: Sheets
) -> list[Samples]:
    if reading.areas or reading.mirror:
        raise InputError(f"{table.source} codes target and distractor: it takes no area or mirror.")
    roles = {"participant": "Sub Num"} | icharts.usual_columns(table) | dict(reading.columns)
    table = sheets.joined(table, roles)
    names = icharts.find_layout(table, reading.columns)
    return icharts.read_coded(table, names, reading.codes, reading.time_unit, file, lines)


def _alike_icharts(
    sources: Sequence[StrPath | pd.DataFrame], reading: Reading, sheets: Sheets
) -> dict[Path, Samples]:
    """Read iCharts that share a header at once, for speed.

    Any with a fault are left out, to be read one by one: the error then names its file and row.
    """
    paths = [Path(x) for x in sources if not isinstance(x, pd.DataFrame)]
    found: dict[Path, Samples] = {}
    if len(paths) < 2 or "time" in reading.columns:
        return found
    from ..._io.stacks import read_stack, stacks  # its libraries are slow to import

    for stack in stacks(paths, icharts.has_frames):
        with suppress(ValueError):
            table, file, lines = read_stack(stack, _known(reading), _HINTS)
            is_long = {"time", "aoi"} <= icharts.usual_columns(table).keys()
            is_wide = icharts.is_coded(table, reading.columns) and not is_long
            if is_wide and len(set(file)) == len(stack):
                each = _read_coded(table, file, lines, reading, sheets)
                found |= {path: x for path, x in zip(stack, each, strict=True) if len(x.trial)}
    return found


def _read_file(source: StrPath | pd.DataFrame, reading: Reading, sheets: Sheets) -> _Part:
    tables = [_table(source, reading)]  # to be handed over, so that its coordinates can be freed
    name, lines = tables[0].source, tables[0].frame.index
    if icharts.is_coded(tables[0], reading.columns):
        one_file = np.zeros(len(lines), np.int8)
        (samples,) = _read_coded(tables.pop(), one_file, lines.to_numpy(), reading, sheets)
        return _Part(name, "coded", samples)
    stem = None if isinstance(source, pd.DataFrame) else Path(name.removesuffix(".gz")).stem
    return _Part(name, "tracked", tracker.read_tracked(tables.pop(), stem, reading, sheets))


def _read_peekbank(name: str, sheets: Sheets) -> _Part:
    samples, source = peekbank.read_dataset(name), f"peekbank:{name}"
    table = sheets.joined(Table(samples.trials, source), {x: x for x in ("participant", "child")})
    added = {x: table.as_given(x) for x in table.frame if x not in samples.trials}
    return _Part(source, "peekbank", samples._replace(trials=samples.trials.assign(**added)))


def _parts(gaze: Gaze, reading: Reading) -> Iterator[_Part]:
    given = {"participants": reading.participants, "trials": reading.trials}
    sheets = Sheets(*(x if x is None else Sheet(x, of, _known(reading)) for of, x in given.items()))
    alike = _alike_icharts(_listed(gaze), reading, sheets)
    for source in _listed(gaze):
        if isinstance(source, pd.DataFrame):
            yield _read_file(source, reading, sheets)
        elif datasets := peekbank.datasets_in(str(source)):
            yield from (_read_peekbank(name, sheets) for name in datasets)
        elif Path(source) in alike:
            yield _Part(str(Path(source)), "coded", alike[Path(source)])
        else:
            yield _read_file(source, reading, sheets)
    for sheet in filter(None, sheets):
        sheet.notify_of_unused()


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


def _check_use(reading: Reading, kinds: set[str]) -> None:
    of_files = reading.targets, reading.columns, reading.codes, reading.mirror
    if kinds == {"peekbank"} and (any(of_files) or reading.time_unit not in (None, "ms")):
        raise InputError(
            "Peekbank's datasets take no targets, columns, codes, mirror or time unit."
        )
    if reading.targets and "tracked" not in kinds:
        notify("targets was not used: a hand-coded file says where the target is.")
    if reading.onset_ms and kinds != {"tracked"}:
        shift = (
            reading.onset_ms if isinstance(reading.onset_ms, str) else f"{reading.onset_ms:g} ms"
        )
        notify(
            "Peekbank's and hand-coded times already count from the word's onset. onset_ms moves "
            f"that by {shift}: give 0, unless you mean to."
        )


def our_names(reading: Reading) -> dict[str, str]:
    """Give the column of `trials` that stands for each of a file's own."""
    ours = {"Sub Num": "child", "Months": "age_months", "Target Image": "item"}
    ours |= dict.fromkeys(["ParticipantName", "administration_id"], "participant")
    ours |= dict.fromkeys(["Tr Num", "Trial Number", "trial_id"], "trial")
    return ours | {name: role for role, name in reading.columns.items()}


def read_samples(gaze: Gaze, reading: Reading) -> Samples:
    """Read every source, with its times counted from the word's onset."""
    p.refuse_unknown(reading.columns, tracker.ROLES, "role for a column")
    coordinates.check_options(reading)
    with once_for_all([str(x) for x in _listed(gaze) if not isinstance(x, pd.DataFrame)]):
        parts = list(progress(_parts(gaze, reading), "Reading gaze"))
    kinds = {part.kind for part in parts}
    _check_use(reading, kinds)
    coding = _coding(parts)
    samples = _join(parts, coding)
    del parts  # they are as large as the whole
    if "coded" in kinds and not reading.keep_excluded:
        is_noted = excluded_by_notes(coding.note, reading.keep_notes, name_of(gaze))
        samples.trials.loc[coding.note.notna(), "excluded"] = False  # as are all that stay
        samples = samples._replace(is_excluded=samples.is_excluded | is_noted)
    samples = from_onsets(samples, name_of(gaze), reading)
    return samples._replace(is_excluded=False) if reading.keep_excluded else samples
