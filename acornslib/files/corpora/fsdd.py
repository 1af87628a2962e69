"""Loads `fsdd`: nine digits by four men, from the Free Spoken Digit Dataset (CC BY-SA 4.0)."""

import hashlib
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ...errors import InputError
from ..cache import cache_folder
from ..cells import Table
from ..disk import replacing
from ..download import Source, fetch, local_copy
from .corpus import Corpus, draw_split
from .manifest import from_table

_COMMIT = "26eb9aaf76e81b692f806f9140c2d2777410d7a1"
ARCHIVE = Source(
    f"fsdd/{_COMMIT}.zip",
    f"https://github.com/Jakobovski/free-spoken-digit-dataset/archive/{_COMMIT}.zip",
    None,  # GitHub does not promise the same archive bytes, so the recordings are verified
)
RECORDINGS_SHA256 = "b00bf8d2ac8bdc64bed1bb5f8e3c782ecfb4f484cc8275983c4360fb4ddf568e"
SPEAKERS = ["george", "jackson", "nicolas", "theo"]
KEYWORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
N_TAKES, TEST_SHARE = 50, 0.2


def _are_genuine(recordings: Iterable[bytes]) -> bool:
    return hashlib.sha256(b"".join(recordings)).hexdigest() == RECORDINGS_SHA256


def _unpack(names: list[str], folder: Path) -> None:
    """Make sure of the recordings. They are verified at each load, so a kill here is harmless."""
    with suppress(OSError):
        if _are_genuine((folder / name).read_bytes() for name in names):
            return
    path, recordings = fetch(ARCHIVE), []
    with suppress(zipfile.BadZipFile, zlib.error, KeyError), zipfile.ZipFile(path) as archive:
        inside = f"free-spoken-digit-dataset-{_COMMIT}/recordings"
        recordings = [archive.read(f"{inside}/{name}") for name in names]
    if not _are_genuine(recordings):
        if not local_copy(ARCHIVE):
            path.unlink()  # so that the next run downloads it again
        raise InputError(f"{path} lacks the expected recordings. Get it again from {ARCHIVE.url}")
    for name, recording in zip(names, recordings, strict=True):
        with replacing(folder / name, durable=False) as partial:
            partial.write_bytes(recording)


def load() -> Corpus:
    rows = pd.DataFrame(
        {"path": f"{digit}_{speaker}_{take}.wav", "speaker": speaker, "keyword": keyword}
        for speaker in SPEAKERS
        for digit, keyword in enumerate(KEYWORDS, 1)
        for take in range(N_TAKES)
    )
    rows["utterance"] = rows.path.str.removesuffix(".wav")
    rows["split"] = draw_split(rows, TEST_SHARE)
    folder = cache_folder() / "fsdd"
    _unpack(rows.path.tolist(), folder)
    corpus = from_table(Table(rows, "fsdd"), folder, "fsdd")
    return replace(corpus, sources=[archive] if (archive := local_copy(ARCHIVE)) else [])
