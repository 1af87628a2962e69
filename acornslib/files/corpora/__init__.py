"""Loads a corpus by its name or from a manifest. Only this package reads users' recordings."""

import os
from pathlib import Path

from ...errors import InputError, suggest
from ..disk import StrPath
from . import caregiver, fsdd, spliced, synthetic
from .corpus import Corpus
from .manifest import read_manifest

NAMED = {
    "synthetic": synthetic.load,
    "caregiver-y2": caregiver.load,
    "caregiver-y2-full": caregiver.load_full,
    "caregiver-y2-spliced": spliced.load,
    "fsdd": fsdd.load,
}


def load_corpus(source: StrPath, *, test_only: bool = False) -> Corpus:
    """Load and check a corpus, listing every fault at once.

    Args:
        source: `"synthetic"` (shipped; text-to-speech), `"caregiver-y2"`, `"caregiver-y2-full"`
            or `"fsdd"` (real speech, downloaded on first use), `"caregiver-y2-spliced"` (real
            words, spliced into artificial sentences), or the path of a manifest.
        test_only: Hold out all of a manifest's utterances but its probes, for `test_speech`.

    Returns:
        A corpus for `encode`. Its `utterances` is a table with a row for each utterance.

    >>> load_corpus("synthetic").utterances.split.value_counts().to_dict()
    {'train': 2160, 'test': 720}
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A corpus is given by its name or its manifest's path, and not as {source!r}. Speech "
            "that is already encoded goes to run_cohort, whose table can be scored or judged."
        )
    if isinstance(source, str) and source in NAMED:
        if test_only:
            raise InputError(f"test_only is for manifests. {source} has a split of its own.")
        return NAMED[source]()
    if not Path(source).is_file():
        hint = "" if Path(source).suffix else f" {suggest(source, NAMED)}"
        raise InputError(f"{source} is neither a manifest's file nor a named corpus.{hint}")
    return read_manifest(Path(source), test_only=test_only)
