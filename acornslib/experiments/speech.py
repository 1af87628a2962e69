"""Encoded speech: what a front end hands to an experiment."""

import functools
import hashlib
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError, notify, refuse
from ..files.corpora.corpus import complete_utterances, design_faults, each_word, positions_of
from ..model.codebooks import Codebooks
from ..model.pairs import as_counts
from ..model.settings import FrontEnd

FEW_COUNTS = 2  # rows with a smaller sum were surely scaled


@dataclass(frozen=True, eq=False, repr=False)
class Speech:
    """Utterances and their counts. Any non-negative matrix will do, so other front ends plug in.

    Attributes:
        utterances: A row for each utterance, with `speaker` and `keyword` (or several, as in
            `ball|cow`). `utterance` and `split` are made if absent. Other columns are copied into
            the activations.
        counts: A sparse matrix (SciPy's CSR), with its rows in the same order.
        name: The corpus's name, for provenance.
        front_end: What made the counts, if `encode` did.
        codebooks: To pass to `encode` for another corpus. None if there was no audio.
    """

    utterances: pd.DataFrame
    counts: sparse.csr_array
    name: str = "speech"
    front_end: FrontEnd | None = None
    codebooks: Codebooks | None = None

    def __post_init__(self) -> None:
        utterances, counts = complete_utterances(self.utterances), as_counts(self.counts)
        if len(utterances) != counts.shape[0]:
            raise InputError(
                f"There are {len(utterances)} utterances, but {counts.shape[0]} rows of counts."
            )
        if 0 < (usual := np.median(counts.sum(axis=1))) < FEW_COUNTS:
            notify(
                f"The rows of {self.name} sum to about {usual:.2g}, but the learner's smoothing "
                "assumes counts, which sum to hundreds. Give counts, or multiply these by 500."
            )
        test_only = not (utterances.split == "train").any()
        refuse(fault for _, fault in design_faults(utterances, test_only))
        object.__setattr__(self, "utterances", utterances.reset_index(drop=True))
        object.__setattr__(self, "counts", counts)

    def __repr__(self) -> str:
        return f"<Speech {self.name!r}: {self.counts.shape[0]} x {self.counts.shape[1]} counts>"

    def _is_encoded_as(self, front_end: FrontEnd | None, codebooks: Codebooks | None) -> bool:
        """Tell whether these counts were made by a given front end and codebooks."""
        ours = self.codebooks
        same_centres = not codebooks or (ours and np.array_equal(ours.centres, codebooks.centres))
        return self.front_end == front_end and bool(same_centres)

    def select(self, rows: Any) -> Self:
        """Keep some utterances: give their positions, or true or false for each one.

        >>> from acornslib import encode, load_corpus
        >>> speech = encode(load_corpus("synthetic"))
        >>> speech.select(speech.utterances.speaker == "B").speakers
        ['B']
        """
        positions = positions_of(rows, len(self.utterances), self.name)
        utterances = self.utterances.iloc[positions].reset_index(drop=True)
        return replace(self, utterances=utterances, counts=self.counts[positions])

    @functools.cached_property
    def keywords(self) -> list[str]:
        """The keywords that can be trained, in alphabetical order."""
        return sorted(set(each_word(self.utterances.keyword[self.utterances.split == "train"])))

    @functools.cached_property
    def speakers(self) -> list[str]:
        """The speakers, in the order in which the corpus first names them."""
        return list(self.utterances.speaker.unique())

    @functools.cached_property
    def _digest(self) -> str:
        content = hashlib.sha256(self.utterances.to_csv(lineterminator="\n").encode())
        for array in (self.counts.indptr, self.counts.indices, self.counts.data):
            content.update(array.tobytes())
        return content.hexdigest()[:32]
