"""Schedules: the order of the training utterances, and the checkpoints at which to test.

A seed draws each speaker's own sequence before anything else. So for one seed, designs that
differ only in speaker order, block length or mixing train on the same utterances.
"""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..checks import checked, refuse_unknown, whole
from ..errors import InputError, notify, refuse
from .options import Design, as_design
from .speech import Speech

EXPOSURES = (20, 60)  # per keyword: the papers' utterances 180 and 540


@dataclass(frozen=True)
class Blocks:
    """The speakers' blocks. In an interleaved design: where they would lie if it were blocked."""

    speakers: Sequence[str]
    ends: Sequence[int]

    def at(self, block: int, fraction: float) -> int:
        """Return the position that lies a fraction of the way through a block."""
        start = [0, *self.ends][:-1][block]
        return start + max(1, round(fraction * (self.ends[block] - start)))

    def token_checkpoints(self) -> list[int]:
        """Return where claims look at single tokens: block ends, and half-way through block 2."""
        return sorted({*self.ends, self.at(min(1, len(self.ends) - 1), 1 / 2)})

    def named_by_claims(self, n_keywords: int) -> set[int]:
        inside = {self.at(b, part) for b in range(len(self.ends)) for part in (1 / 6, 1 / 2, 1)}
        early = {n * n_keywords for n in EXPOSURES if n * n_keywords <= self.ends[-1]}
        return inside | early | {max(1, self.ends[-1] // 2)}


@dataclass(frozen=True, eq=False)
class Schedule:
    rows: np.ndarray  # positions in `speech.utterances`, in the order heard
    keywords: np.ndarray  # the label given with each
    blocks: Blocks
    checkpoints: list[int]


def _speakers(speech: Speech, design: Design, trainable: list[str]) -> list[str]:
    excluded = design.test_only_speakers or ()
    refuse_unknown(excluded, speech.speakers, "speaker")
    speakers = [speaker for speaker in trainable if speaker not in excluded]
    if not speakers:
        raise InputError("test_only_speakers leaves nobody to train on.")
    if not design.speaker_order:
        return speakers
    refuse_unknown(design.speaker_order, speakers, "training speaker")
    if sorted(design.speaker_order) != sorted(speakers):
        raise InputError(
            f"speaker_order must name each of {', '.join(speakers)} once. "
            "To leave a speaker out, use test_only_speakers."
        )
    return list(design.speaker_order)


def _amounts(design: Design, available: dict[str, int]) -> dict[str, int]:
    """Decide how many utterances each speaker gives. None is ever repeated."""
    speakers, limits = list(available), np.array(list(available.values()))
    shares = limits / limits.sum()
    if given := dict(design.speaker_shares or ()):
        refuse_unknown(given, speakers, "training speaker")
        rest, n_others = 1 - sum(given.values()), len(speakers) - len(given)
        if rest < 1e-6 if n_others else abs(rest) > 0.011:
            raise InputError(
                f"speaker_shares sum to {1 - rest:g}. They must sum to 1, or to less if some "
                "speakers are not named."
            )
        shares = np.array([given.get(speaker, rest / max(n_others, 1)) for speaker in speakers])
        shares /= shares.sum()
    most = int((limits / shares).min() + 1e-6)
    total = design.n_train or most
    if total > most:
        raise InputError(f"n_train is {total}, but this corpus and design allow {most}.")
    amounts = np.floor(shares * total + 1e-6).astype(int)
    amounts[np.argsort(amounts - shares * total, kind="stable")[: total - amounts.sum()]] += 1
    if not amounts.all():
        raise InputError(
            f"{speakers[amounts.argmin()]} would not be heard at all. Raise that share."
        )
    return dict(zip(speakers, amounts.tolist(), strict=True))


def deal(
    rows: np.ndarray, keywords: np.ndarray, spacing: str, rng: np.random.Generator
) -> np.ndarray:
    """Order rows in rounds of the keywords that remain, or with each keyword spread evenly."""
    rows = rng.permutation(rows)
    tokens = pd.Series(rows).groupby(keywords[rows])
    time = tokens.cumcount().to_numpy() + rng.random(len(rows))
    if spacing == "even":
        time /= tokens.transform("size").to_numpy()
    return rows[np.argsort(time, kind="stable")]


def _designed_rows(
    speech: Speech, design: Design, rng: np.random.Generator
) -> tuple[np.ndarray, dict[str, int]]:
    utterances = speech.utterances
    keywords = pd.factorize(utterances.keyword)[0]
    if utterances.keyword[utterances.split == "train"].str.contains("|", regex=False).any():
        keywords[:] = 0  # several to an utterance cannot be dealt in rounds, and are shuffled
    sequences = {}
    for speaker in speech.speakers:
        rows = np.flatnonzero((utterances.speaker == speaker) & (utterances.split == "train"))
        if len(rows):
            sequences[speaker] = deal(rows, keywords, design.keyword_spacing, rng)
    speakers = _speakers(speech, design, list(sequences))
    amounts = _amounts(design, {speaker: len(sequences[speaker]) for speaker in speakers})
    rows = np.concatenate([sequences[speaker][:n] for speaker, n in amounts.items()])

    tokens = np.unique(keywords[rows], return_counts=True)[1]
    if design.keyword_spacing == "rounds" and tokens.max() > 2 * tokens.min():
        notify(
            f"Keywords have {tokens.min()} to {tokens.max()} training tokens. Dealt in rounds, the "
            "rare ones run out early and may be forgotten; see the option keyword_spacing."
        )
    if design.mixed:
        rows = deal(np.sort(rows), keywords, design.keyword_spacing, rng)
    elif design.block_length:
        turns = np.concatenate([np.arange(n) // design.block_length for n in amounts.values()])
        rows = rows[np.argsort(turns, kind="stable")]
    return rows, amounts


def _listed_rows(speech: Speech, names: Sequence[str]) -> tuple[np.ndarray, dict[str, int]]:
    utterances = speech.utterances
    rows = pd.Index(utterances.utterance).get_indexer(names)
    refuse(
        f"utterance_order names {name!r}, which is not a training utterance of {speech.name}."
        for name, wrong in zip(
            names, (rows < 0) | (utterances.split.to_numpy()[rows] != "train"), strict=True
        )
        if wrong
    )
    return rows, dict(Counter(utterances.speaker.to_numpy()[rows]))


def _checkpoints(design: Design, blocks: Blocks, n_keywords: int) -> list[int]:
    if design.checkpoints:
        if max(design.checkpoints) > blocks.ends[-1]:
            raise InputError(
                f"checkpoints go up to {max(design.checkpoints)}, but training ends at "
                f"{blocks.ends[-1]}."
            )
        return sorted(set(design.checkpoints))
    positions = blocks.named_by_claims(n_keywords)
    for start, end in itertools.pairwise([0, *blocks.ends]):
        dense_end = min(start + design.dense_until, end)
        positions.update(range(start + design.dense_step, dense_end + 1, design.dense_step))
        later = range(start + design.later_step, end, design.later_step)
        positions.update(position for position in later if position > dense_end)
    return sorted(positions)


def make_schedule(speech: Speech, design: Design, seed: int) -> Schedule:
    if not isinstance(speech, Speech):
        raise InputError(f"This takes what encode returns, not {speech!r}.")
    if not speech.keywords:
        raise InputError(f"{speech.name} has no training utterances, and can only be test_speech.")
    rng = np.random.default_rng([checked("seed", seed, whole(0, 2**32)), 1])
    if design.utterance_order:
        rows, amounts = _listed_rows(speech, design.utterance_order)
    else:
        rows, amounts = _designed_rows(speech, design, rng)
    keywords = speech.utterances.keyword.to_numpy()[rows]
    if design.shuffle_labels:
        keywords = rng.permutation(keywords)
    blocks = Blocks(list(amounts), list(itertools.accumulate(amounts.values())))
    return Schedule(rows, keywords, blocks, _checkpoints(design, blocks, len(speech.keywords)))


def training_order(
    speech: Speech, *, condition: str | Design = "blocked", seed: int = 0
) -> pd.DataFrame:
    """Return the utterances in the order that `run_experiment` uses, with the same arguments.

    The columns are `n_trained`, `utterance`, `speaker` and `keyword` (the label given).
    Saved as a table, it can be given back as the option `utterance_order`.
    """
    schedule = make_schedule(speech, as_design(condition), seed)
    order = speech.utterances.loc[schedule.rows, ["utterance", "speaker"]].reset_index(drop=True)
    order.insert(0, "n_trained", order.index + 1)
    return order.assign(keyword=schedule.keywords)


def speaker_blocks(speech: Speech, *, condition: str | Design = "blocked") -> pd.DataFrame:
    """Return the trained speakers in order, with the `start` and `end` of each one's block.

    Both count training utterances. For an interleaved design, they say where the blocks would lie
    if it were blocked.

    >>> from acornslib import encode, load_corpus
    >>> speaker_blocks(encode(load_corpus("synthetic"))).end.tolist()
    [540, 1080, 1620, 2160]
    """
    blocks = make_schedule(speech, as_design(condition), 0).blocks
    starts = [0, *blocks.ends[:-1]]
    return pd.DataFrame({"speaker": blocks.speakers, "start": starts, "end": blocks.ends})
