"""Turns a manifest, a table of recordings, into a corpus, or lists all that is wrong with it."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError, notify, progress, refuse
from ..cache import cache_path, cached, digest
from ..cells import Table
from ..tables import read_table
from .audio import OVERRUN_S, Clip, ClipReader, in_reading_order
from .corpus import Corpus, complete_utterances, design_faults

REQUIRED = ["path", "speaker", "keyword"]
OPTIONAL = ["utterance", "split", "start_s", "end_s", "channel"]


def _locate(folder: Path, cell: str) -> Path:
    """Resolve a path, whichever system wrote its slashes and its accents."""
    written = cell.replace("\\", "/")
    forms = [written, unicodedata.normalize("NFC", written), unicodedata.normalize("NFD", written)]
    paths = [folder / form for form in dict.fromkeys(forms)]
    return next((path for path in paths[1:] if not paths[0].is_file() and path.is_file()), paths[0])


def _clips(table: Table, folder: Path) -> dict[Any, Clip]:
    """Return the clip of each row that describes one properly."""
    cells = table.text("path")
    paths = {cell: _locate(folder, cell) for cell in cells.unique()}
    start, end, channel = (table.numbers(column) for column in ("start_s", "end_s", "channel"))
    usable = cells != ""
    shared = cells.duplicated(keep=False)
    needed = "Other rows use this recording too, so each needs its times."
    for wrong, column, advice in [
        (shared & start.isna() & ("start_s" in table), "start_s", needed),
        (shared & end.isna() & ("end_s" in table), "end_s", needed),
        (start < 0, "start_s", "Times cannot be negative."),
        (end <= start.fillna(0), "end_s", "It must come after start_s. Is it a duration?"),
        ((channel < 1) | (channel % 1 > 0) | np.isinf(channel), "channel", "Count from 1."),
    ]:
        table.flag_cells(wrong, column, advice)
        usable &= ~wrong
    return {
        row: Clip(
            paths[cell],
            None if np.isnan(start_s) else start_s,
            None if np.isnan(end_s) else end_s,
            None if np.isnan(number) else int(number),
        )
        for row, cell, start_s, end_s, number, ok in zip(
            cells.index, cells, start, end, channel, usable, strict=True
        )
        if ok
    }


def _utterances(table: Table, test_only: bool) -> pd.DataFrame:
    frame = pd.DataFrame({"speaker": table.names("speaker"), "keyword": table.keywords("keyword")})
    if table.text("utterance", required=False).any():
        frame["utterance"] = table.text("utterance").str.normalize("NFC")
    else:
        take = frame.groupby(["speaker", "keyword"]).cumcount() + 1
        frame["utterance"] = frame.speaker + "-" + frame.keyword + "-" + take.astype(str)
    frame["split"] = table.text("split", required=False).str.lower()
    if test_only:
        frame["split"] = frame.split.mask(frame.split.isin(["", "train"]), "test")
    for column in table.frame:
        if column not in REQUIRED + OPTIONAL:
            frame[column] = table.as_given(column)
    return complete_utterances(frame)


def _file_digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    content = hashlib.sha256()
    with path.open("rb", buffering=0) as file:  # file_digest's large buffer is slow on small files
        while chunk := file.read(65_536):
            content.update(chunk)
    return content.hexdigest()


def audio_digest(clips: Sequence[Clip]) -> str:
    """Fingerprint the files' content and the clips' places in them."""
    files = {path: _file_digest(path) for path in {clip.path for clip in clips}}
    return digest([(files[clip.path], *clip[1:]) for clip in clips])


def _listen(table: Table, clips: dict[Any, Clip]) -> pd.DataFrame:
    """Decode every clip, to find the faults that no header shows."""
    heard, faults, rows = {}, {}, list(clips)
    with ClipReader() as reader:
        for position in progress(in_reading_order(list(clips.values())), "Checking the audio"):
            row = rows[position]
            try:
                samples, rate = reader.read_raw(clips[row])
            except InputError as error:
                faults[row] = str(error)
            else:
                heard[row] = (
                    len(samples) / rate,
                    rate,
                    hashlib.sha256(samples.tobytes()).hexdigest(),
                )
    for row in sorted(faults):
        table.fault(row, faults[row])
    return pd.DataFrame.from_dict(
        dict(sorted(heard.items())), orient="index", columns=["seconds", "rate", "sound"]
    )


def _find_leaks(table: Table, rows: pd.DataFrame, clips: dict[Any, Clip]) -> None:
    """Record audio that is both trained and tested: copies, and overlapping clips."""
    trained = rows[rows.split == "train"]
    copies = dict(zip(trained.sound, trained.index, strict=True))
    spans = defaultdict(list)
    for row, seconds in trained.seconds.items():
        path, start_s, _, channel = clips[row]
        spans[path, channel].append((start_s or 0, (start_s or 0) + seconds, row))
    for row, sound, seconds in rows.loc[rows.split == "test", ["sound", "seconds"]].itertuples():
        path, start_s, _, channel = clips[row]
        start_s = start_s or 0
        overlaps = (
            other
            for start, end, other in spans[path, channel]
            if min(end, start_s + seconds) - max(start, start_s) > OVERRUN_S
        )
        if (other := copies.get(sound, next(overlaps, None))) is not None:
            table.fault(
                row,
                f"this test clip of {path.name} has the same audio as training row {other}. "
                "Remove one, or put both in one split.",
            )


def _notify_of_oddities(source: str, rows: pd.DataFrame) -> None:
    rates = rows.groupby("speaker", sort=False).rate.agg(lambda each: tuple(sorted(set(each))))
    if rates.nunique() > 1:
        listing = "; ".join(f"{who} {'/'.join(map(str, hz))} Hz" for who, hz in rates.items())
        notify(
            f"{source}: the sampling rate differs by speaker ({listing}), "
            "which can pose as a speaker effect."
        )
    if repeats := rows.index[rows.sound.duplicated()].tolist():
        notify(f"{source}: {len(repeats)} rows repeat earlier audio, starting with {repeats[:10]}.")


def from_table(
    table: Table, folder: Path, name: str, *, trusted: bool = False, test_only: bool = False
) -> Corpus:
    """Make a corpus. A `trusted` one gives the times of its clips, and is not decoded."""
    utterances, clips = _utterances(table, test_only), _clips(table, folder)
    for row, fault in design_faults(utterances, test_only):
        table.fault(row, fault)
    content = audio_digest(list(clips.values()))

    def check() -> dict[str, Any]:
        heard = _listen(table, clips)
        _find_leaks(table, utterances[["split"]].join(heard, how="inner"), clips)
        refuse(table.faults)
        return {"heard": heard}

    if trusted:
        seconds = pd.Series([(x.end_s or 0) - (x.start_s or 0) for x in clips.values()])
    else:
        path = cache_path("audio", __file__, content, utterances.split.tolist())
        heard = (check() if table.faults else cached(path, check))["heard"]
        heard = heard.set_axis(utterances.index).join(utterances.speaker)
        _notify_of_oddities(table.source, heard)
        seconds = heard.seconds
    utterances = utterances.reset_index(drop=True)
    return Corpus(name, utterances, seconds.to_numpy(), tuple(clips.values()), content)


def read_manifest(path: Path, *, trusted: bool = False, test_only: bool = False) -> Corpus:
    table = read_table(path, required=REQUIRED, optional=OPTIONAL)
    corpus = from_table(
        table, path.absolute().parent, path.name, trusted=trusted, test_only=test_only
    )
    return replace(corpus, sources=(path,))
