"""Defines a corpus: utterances with a fixed split, and either audio or frame labels."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ...checks import words_in
from ...errors import InputError, suggest
from ...model.features import RATE_HZ
from ..cache import digest
from .audio import Clip, ClipStore

CORE = ["utterance", "speaker", "keyword", "split"]
SPLITS = ["train", "test", "probe"]
TEST_SHARE = 0.25
# The activations have these columns of their own.
RESERVED = ["condition", "seed", "n_trained", "speaker_status", "familiarity"]


@dataclass(frozen=True, eq=False)
class FrameLabels:
    """Holds the frame labels of all utterances, end to end."""

    frames: np.ndarray  # frames x streams
    lengths: np.ndarray  # frames in each utterance
    sizes: Sequence[int]  # labels in each stream

    @functools.cached_property
    def _ends(self) -> np.ndarray:
        return np.cumsum(self.lengths)

    def of(self, index: int) -> np.ndarray:
        return self.frames[self._ends[index] - self.lengths[index] : self._ends[index]]


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Holds checked utterances, with their audio or their frame labels. `load_corpus` makes one.

    Attributes:
        name: What results call it.
        utterances: A row for each utterance, with `utterance, speaker, keyword, split` and the
            manifest's other columns.
        seconds: Each utterance's length.
    """

    name: str
    utterances: pd.DataFrame
    seconds: np.ndarray
    clips: Sequence[Clip | np.ndarray] = ()  # in files, or samples that were made in memory
    audio_digest: str = ""
    labels: FrameLabels | None = None  # in place of clips
    stored_labels: Path | None = None  # what the default front end makes of the clips
    sources: Sequence[Path] = ()  # the files that it was read from, beside those of its clips

    def __repr__(self) -> str:
        return f"<Corpus {self.name!r}: {len(self.utterances)} utterances>"

    @property
    def has_audio(self) -> bool:
        """Tell whether there is audio. With frame labels alone, the front end cannot be changed."""
        return bool(self.clips)

    @property
    def files(self) -> list[Path]:
        """List every file that the corpus is read from."""
        labels = [self.stored_labels] if self.stored_labels else []
        recordings = [clip.path for clip in self.clips if isinstance(clip, Clip)]
        return list(dict.fromkeys([*self.sources, *labels, *recordings]))

    def audio(self, row: int) -> tuple[np.ndarray, int]:
        """Return the samples of the utterance at a position in `utterances`, and their rate."""
        if not self.has_audio:
            raise InputError(f"{self.name} has frame labels and no audio.")
        position = positions_of(row, len(self.clips), self.name).item()
        return self._store.read(self.clips[position]), RATE_HZ

    @functools.cached_property
    def _store(self) -> ClipStore:
        return ClipStore(self.clips, self.seconds.sum())

    def select(self, rows: Any) -> Self:
        """Keep some utterances: give their positions, or true or false for each one."""
        positions = positions_of(rows, len(self.utterances), self.name)
        labels = self.labels and replace(
            self.labels,
            frames=np.concatenate([self.labels.of(position) for position in positions]),
            lengths=self.labels.lengths[positions],
        )
        return replace(
            self,
            utterances=self.utterances.iloc[positions].reset_index(drop=True),
            seconds=self.seconds[positions],
            clips=[self.clips[position] for position in positions if self.clips],
            audio_digest=digest(self.audio_digest, positions.tolist()),
            labels=labels,
            stored_labels=None,
        )

    @property
    def digest(self) -> str:
        """Fingerprint the content. A corpus without audio is verified by its files' checksums."""
        return digest(self.utterances.to_csv(lineterminator="\n"), self.audio_digest)

    def counts_table(self) -> pd.DataFrame:
        """Count the utterances of each speaker and split, by keyword."""
        rows = self.utterances[["speaker", "split"]].join(each_word(self.utterances.keyword))
        rows = rows.reset_index(drop=True)
        table = pd.crosstab([rows.speaker, rows.split], rows.keyword)
        order = pd.MultiIndex.from_product([rows.speaker.unique(), SPLITS], names=table.index.names)
        return table.reindex(order).dropna().astype(int)


def positions_of(rows: Any, n: int, name: str) -> np.ndarray:
    try:
        positions = np.arange(n)[np.atleast_1d(rows)]
    except IndexError as error:
        raise InputError(f"These are not rows of {name}: {error}") from None
    if not len(positions):
        raise InputError(f"That selects none of the utterances of {name}.")
    return positions


def each_word(keywords: pd.Series) -> pd.Series:
    """Give a row to each keyword of each utterance, under the utterance's index."""
    return keywords.map(words_in).explode()


def draw_split(utterances: pd.DataFrame, test_share: float = TEST_SHARE) -> pd.Series:
    """Hold out a share of each speaker x keyword, by one fixed draw. A lone token is trained.

    An utterance with several keywords counts under its rarest.
    """
    n_tokens = each_word(utterances.keyword).value_counts().to_dict()
    rarest = utterances.keyword.map(lambda cell: min(words_in(cell), key=n_tokens.__getitem__))
    luck = pd.Series(np.random.default_rng(0).random(len(utterances)), utterances.index)
    cells = luck.groupby([utterances.speaker, rarest])
    size = cells.transform("size")
    n_test = np.floor(size * test_share + 0.5).clip(lower=1).where(size > 1, 0)
    return (cells.rank() <= n_test).map({True: "test", False: "train"}).astype(str)


def complete_utterances(utterances: pd.DataFrame) -> pd.DataFrame:
    """Put the core columns first, as text, and make the ids and the split where absent."""
    for column in ("speaker", "keyword"):
        if column not in utterances or utterances[column].isna().any():
            raise InputError(f"Every utterance needs a {column}, in a column of that name.")
    utterances = utterances.copy()
    if "utterance" not in utterances:
        utterances["utterance"] = range(len(utterances))
    if "split" not in utterances:
        utterances["split"] = ""
    utterances[CORE] = utterances[CORE].astype(str).fillna("")
    in_order = {cell: "|".join(words_in(cell)) for cell in utterances.keyword.unique()}
    utterances["keyword"] = utterances.keyword.map(in_order).astype(str)
    if utterances.split.isin(["", "probe"]).all():
        unassigned = (utterances.split == "").to_numpy()
        drawn = draw_split(utterances[unassigned].reset_index(drop=True))
        utterances.loc[unassigned, "split"] = drawn.to_numpy()
    return utterances[CORE + [column for column in utterances if column not in CORE]]


def design_faults(utterances: pd.DataFrame, test_only: bool) -> Iterator[tuple[object, str]]:
    """Yield what would make an experiment meaningless, each with its row if it has one."""
    for column in map(str, utterances.columns):
        if column.lower().startswith(("act_", "logit_")) or column in RESERVED:
            yield None, f"the column {column!r} would clash with one of the activations. Rename it."
    for row, split in utterances.split[~utterances.split.isin(SPLITS)].items():
        yield row, f"split is {split!r}. {suggest(split, SPLITS)}"
    for row, name in utterances.utterance[utterances.utterance.duplicated()].items():
        first = utterances.index[utterances.utterance == name][0]
        yield row, f"the utterance {name!r} is also in row {first}. Each needs its own id."
    if test_only:
        return
    trained = set(each_word(utterances.keyword[utterances.split == "train"])) - {""}
    tested = each_word(utterances.keyword[utterances.split == "test"])
    for row, keyword in tested.drop_duplicates().items():
        if keyword and keyword not in trained:
            advice = "Correct its spelling, add tokens, or give it the split probe."
            yield row, f"the keyword {keyword!r} has no training token. {advice}"
    if len(trained) < 2:
        yield None, f"training needs two or more keywords, and there are {len(trained)}."
