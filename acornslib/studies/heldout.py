"""Leaving one speaker out: out of training, and out of the codebooks where there is audio."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..corpora import load_corpus
from ..errors import InputError
from ..options import sort_options
from ..speech.counts import Speech
from ..speech.encoding import encode


class HeldOut(NamedTuple):
    speaker: str
    others: list[str]
    speech: Speech  # the others' training utterances, and her test utterances
    with_all_tests: Speech  # the whole corpus, through the same codebooks


def held_out_speech(source: str, options: Mapping[str, Any]) -> Iterator[HeldOut]:
    corpus, front_end = load_corpus(source), sort_options(options).front_end
    rows = corpus.utterances
    train, test = rows.split == "train", rows.split == "test"
    speakers = rows.speaker[train].unique().tolist()
    if len(speakers) < 3:
        raise InputError(
            f"This study needs three or more speakers, and {source} has {len(speakers)}."
        )
    for speaker in rows.speaker[test].unique():
        others = [other for other in speakers if other != speaker]
        unheard = replace(front_end, codebook_speakers=others) if corpus.clips else front_end
        speech = encode(corpus, front_end=unheard)
        keep = np.flatnonzero(np.where(rows.speaker == speaker, test, train))
        own = Speech(rows.iloc[keep], speech.counts[keep], speech.name)
        yield HeldOut(speaker, others, own, speech)


def training_counts(speech: Speech) -> pd.Series:
    return speech.utterances.query("split == 'train'").speaker.value_counts()
