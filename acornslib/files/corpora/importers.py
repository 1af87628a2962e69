"""Makes manifests from what researchers already have: TextGrids, file names and Caregiver XML."""

import itertools
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd

from ...errors import InputError, notify, refuse
from ..cells import clean, fold
from ..tables import write_table
from .audio import SUFFIXES
from .textgrids import Interval, read_intervals

Row = dict[str, Any]
_UNSPOKEN = re.compile(r"\[[^\]]*\]|&[=+]\S+")  # CHAT's comments, events and fragments
_JOINERS = "\u200c\u200d"  # they shape the letters within a word
_UNSPACED = "[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"  # Thai to Khmer, kana, Han


def _files(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    found = (f for f in folder.rglob("*") if f.suffix.lower() in suffixes)
    if files := sorted(f for f in found if not f.name.startswith(".")):
        return files
    raise InputError(f"{folder} holds no file that ends in {', '.join(suffixes)}.")


def _compile(pattern: str, needed: Iterable[str]) -> re.Pattern[str]:
    """Turn `{keyword}_{speaker}.wav` into a regular expression for the end of a path."""
    parts = re.split(r"\{([A-Za-z_]\w*)\}", clean(pattern).replace("\\", "/"))
    names = parts[1::2]
    refuse(
        f"The pattern {pattern!r} must hold {{{name}}} exactly once."
        for name in [*needed, *names]
        if names.count(name) != 1
    )
    pieces = [f"(?P<{part}>[^/]+?)" if i % 2 else re.escape(part) for i, part in enumerate(parts)]
    return re.compile(f"(?:.*/)?{''.join(pieces)}", re.IGNORECASE)


def _fields(regex: re.Pattern[str], file: Path) -> Row | None:
    """Match a file's path, with or without its suffix."""
    path = file.absolute()
    match = regex.fullmatch(clean(path.with_suffix("").as_posix()))
    match = match or regex.fullmatch(clean(path.as_posix()))
    return match.groupdict() if match else None


def _spoken(text: str) -> str:
    """Fold a label, leave out what was not said, and make one word of CHAT's `ice+cream`."""
    return re.sub(r"(?<=\S)\+(?=\w)", "_", " ".join(_UNSPOKEN.sub(" ", fold(text)).split()))


def _as_words(keywords: Sequence[str], labels: Iterable[str]) -> dict[str, re.Pattern[str]]:
    """Match each keyword as a whole word. To `\\w`, a vowel sign or a tone mark would end one."""
    signs = {sign for label in labels for sign in fold(label)}
    marks = "".join(sign for sign in signs if unicodedata.category(sign).startswith("M"))
    letter = rf"[\w{marks}{_JOINERS}]"
    spelt = {keyword: re.escape(_spoken(keyword) or fold(keyword)) for keyword in keywords}
    return {keyword: re.compile(f"(?<!{letter}){x}(?!{letter})") for keyword, x in spelt.items()}


def _near_miss(keywords: Sequence[str], labels: Iterable[str]) -> str:
    """Explain the first label that has a keyword's letters, and not the keyword."""
    for label, keyword in itertools.product(labels, keywords):
        if fold(keyword) in fold(label):
            return (
                f" In {label!r}, {keyword!r} is part of a longer word or is marked as unspoken. "
                "Words must be set apart by spaces, and stand outside square brackets."
            )
    return ""


def _refuse_unspaced(keywords: Sequence[str], labels: Sequence[str]) -> None:
    """Refuse labels in a script with no spaces, where a keyword may be part of another word."""
    if any(re.search(f"{_UNSPACED}[ \u200b]{_UNSPACED}", label) for label in labels):
        return
    for keyword in (each for each in keywords if re.search(_UNSPACED, each)):
        joined = re.compile("{0}{1}|{1}{0}".format(_UNSPACED, re.escape(keyword)))
        if label := next(filter(joined.search, labels), None):
            raise InputError(
                f"In {label!r}, is {keyword!r} a word, or part of one? Words must be set apart by "
                "spaces, and these labels have none. Add them."
            )


def _with_keywords(
    labelled: Sequence[tuple[str, str, Row]], keywords: Sequence[str], what: str, several: bool
) -> list[Row]:
    """Keep the (place, label, row)s whose label has a keyword, or `several`; report the rest."""
    labels = [label for _, label, _ in labelled]
    _refuse_unspaced(keywords, labels)
    patterns = _as_words(keywords, labels)
    rows, with_none, with_several = [], list[tuple[str, str]](), list[tuple[str, str]]()
    for place, label, row in labelled:
        spoken = _spoken(label)
        found = [keyword for keyword, regex in patterns.items() if regex.search(spoken)]
        if len(found) == 1 or (found and several):
            rows.append({**row, "keyword": "|".join(sorted(map(clean, found)))})
        else:
            (with_several if found else with_none).append((place, label))
    for left_out, reason, advice in [
        (with_none, "no keyword", _near_miss(keywords, (label for _, label in with_none))),
        (with_several, "two or more keywords", " --several-keywords keeps them."),
    ]:
        if left_out:
            first = "{}, {!r}".format(*left_out[0])
            notify(f"Left out {len(left_out)} {what} with {reason}. The first: {first}.{advice}")
    counts = Counter(word for row in rows for word in row["keyword"].split("|"))
    if absent := [keyword for keyword in keywords if not counts[clean(keyword)]]:
        advice = _near_miss(absent, (label for _, label in with_none)) or " Is the spelling right?"
        raise InputError(f"No {what} hold {', '.join(map(repr, absent))}.{advice}")
    return rows


def from_filenames(folder: Path, pattern: str) -> list[Row]:
    regex, rows, others = _compile(pattern, ["keyword", "speaker"]), [], []
    for file in _files(folder, SUFFIXES):
        if fields := _fields(regex, file):
            rows.append({**fields, "path": file})
        else:
            others.append(file.name)
    if not rows:
        raise InputError(f"No file in {folder} matches {pattern!r}. One is named {others[0]}.")
    if others:
        notify(f"Left out {len(others)} files that do not match. The first: {others[0]}.")
    return rows


def _speaker_at(turns: Sequence[Interval], interval: Interval, file: Path) -> str:
    middle = (interval.start + interval.end) / 2
    for turn in turns:
        if turn.start <= middle < turn.end:
            return clean(turn.label)
    raise InputError(f"{file}: the speaker tier names nobody at {middle:.2f} s.")


def _recordings(folder: Path) -> dict[str, list[Path]]:
    by_stem = defaultdict(list)
    for file in _files(folder, SUFFIXES):
        by_stem[fold(file.stem)].append(file)
    return by_stem


def _recording_for(file: Path, stem: str, recordings: dict[str, list[Path]]) -> Path:
    """Find the audio of that name: beside the annotation, or else the only one anywhere."""
    found = recordings[fold(stem)]
    found = [f for f in found if f.parent.name == file.parent.name] or found
    if not found or len({f.parent for f in found}) > 1:
        raise InputError(f"{file}: there {'are several' if found else 'is no'} audio named {stem}.")
    return min(found, key=lambda f: SUFFIXES.index(f.suffix.lower()))


def from_textgrids(
    folder: Path,
    *,
    tier: str,
    keywords: Sequence[str],
    speaker_pattern: str | None = None,
    speaker_tier: str | None = None,
    several: bool = False,
) -> list[Row]:
    """Make an utterance of each interval that holds one keyword, or `several`."""
    regex = _compile(speaker_pattern, ["speaker"]) if speaker_pattern else None
    labelled, faults, recordings = [], [], _recordings(folder)
    for file in _files(folder, [".textgrid"]):
        try:
            intervals = read_intervals(file, tier)
            fields = _fields(regex, file) if regex else {}
            if fields is None:
                raise InputError(f"{file} does not match the pattern {speaker_pattern!r}.")
            fields["path"] = _recording_for(file, file.stem, recordings)
            turns = read_intervals(file, speaker_tier) if speaker_tier else ()
            for interval in intervals:
                row = {**fields, "start_s": interval.start, "end_s": interval.end}
                row["text"] = clean(interval.label)
                if speaker_tier:
                    row["speaker"] = _speaker_at(turns, interval, file)
                labelled.append((f"{file.name} at {interval.start:.2f} s", row["text"], row))
        except InputError as error:
            faults.append(str(error))
    refuse(faults)
    return _with_keywords(labelled, keywords, "intervals", several)


def from_caregiver(
    folder: Path, keywords: Sequence[str] | None = None, several: bool = False
) -> list[Row]:
    """Read `{XML,WAV}/Speaker-NN/`. Written from a description; it has not met a real file."""
    labelled, unusable, recordings = [], [], _recordings(folder)
    for file in _files(folder, [".xml"]):
        try:
            root = ElementTree.parse(file).getroot()
            stem = next(root.iter("audio-file")).attrib["value"].removesuffix(".wav")
            tags = next(e for e in root.iter() if e.tag in ("vistag", "vistags")).text or ""
            style = root.find(".//style")
            row = {
                "path": _recording_for(file, stem, recordings),
                "speaker": file.parent.name,
                "style": "" if style is None else style.get("value", ""),
                "text": clean(root.findtext(".//trans", "")),
            }
            labelled.append((file.name, tags, row))
        except InputError as error:
            unusable.append(str(error))
        except (ElementTree.ParseError, StopIteration, KeyError):
            unusable.append(f"{file} is not XML with an audio-file and a vistag.")
    if not labelled:
        refuse(unusable)
    if unusable:  # the published corpus is known to hold a bad record
        notify("\n".join([f"Left out {len(unusable)} records:", *unusable]))
    keywords = keywords or sorted({fold(tag) for _, tags, _ in labelled for tag in tags.split()})
    return _with_keywords(labelled, keywords, "records", several)


def _from(folder: Path, file: Path) -> str:
    try:
        return Path(os.path.relpath(file, folder)).as_posix()
    except ValueError:  # they are on two of Windows' drives
        return file.as_posix()


def write_manifest(rows: Sequence[Row], path: Path, force: bool = False) -> None:
    """Write rows whose paths count from the manifest's folder, so that both can move together."""
    table = pd.DataFrame(rows)
    folder = path.resolve().parent
    table["path"] = [_from(folder, f.resolve()) for f in table.path]
    first = ["path", "speaker", "keyword"]
    write_table(table[first + [name for name in table if name not in first]], path, force=force)
