"""The protocol: the order of the training utterances, and the checkpoints at which to test.

A seed draws each speaker's own sequence before anything else. So for one seed, designs that
differ only in speaker order, block length or mixing train on the same utterances.
"""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..checks import checked, refuse_unknown, whole, words_in
from ..errors import InputError, notify
from .settings import Design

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


@dataclass(frozen=True, eq=False)
class Schedule:
    """What a learner hears, and after how many utterances it is tested."""

    rows: np.ndarray  # the utterances' positions, in the order heard
    keywords: np.ndarray  # the label given with each
    blocks: Blocks
    checkpoints: list[int]


def deal(
    rows: np.ndarray, keywords: np.ndarray, spacing: str, rng: np.random.Generator
) -> np.ndarray:
    """Shuffle utterances into rounds, each with one token of every keyword that has any left.

    If `spacing` is "even", each keyword's tokens are spread over the whole sequence instead.
    """
    rows = rng.permutation(rows)
    said, time = keywords[rows], rng.random(len(rows))
    for keyword in np.unique(said):
        tokens = np.flatnonzero(said == keyword)
        time[tokens] += np.arange(len(tokens))  # its first token falls in the first round
        if spacing == "even":
            time[tokens] /= len(tokens)
    return rows[np.argsort(time, kind="stable")]


def _speaker_order(design: Design, trainable: list[str]) -> list[str]:
    speakers = [each for each in trainable if each not in (design.test_only_speakers or ())]
    if not speakers:
        raise InputError("There is nobody to train on. Does test_only_speakers name everyone?")
    order = list(design.speaker_order or speakers)
    refuse_unknown(order, speakers, "training speaker")
    if sorted(order) != sorted(speakers):
        raise InputError(
            f"speaker_order must name each of {', '.join(speakers)} once. "
            "To leave a speaker out, use test_only_speakers."
        )
    return order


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
    by_remainder = np.argsort(amounts - shares * total, kind="stable")
    amounts[by_remainder[: total - amounts.sum()]] += 1
    if not amounts.all():
        raise InputError(f"{speakers[amounts.argmin()]} would never be heard. Raise that share.")
    return dict(zip(speakers, amounts.tolist(), strict=True))


def training_rows(
    speakers: np.ndarray,
    keywords: np.ndarray,
    is_train: np.ndarray,
    design: Design,
    rng: np.random.Generator,
) -> tuple[np.ndarray, dict[str, int]]:
    """Return the training utterances in the order heard, and how many each speaker gives."""
    names = list(dict.fromkeys(speakers.tolist()))
    refuse_unknown(design.test_only_speakers or (), names, "speaker")
    kinds = np.unique(keywords, return_inverse=True)[1]
    if any("|" in cell for cell in set(keywords[is_train].tolist())):
        kinds[:] = 0  # utterances with several keywords cannot be dealt in rounds, and are shuffled
    sequences = {}
    for name in names:
        if len(own := np.flatnonzero(is_train & (speakers == name))):
            sequences[name] = deal(own, kinds, design.keyword_spacing, rng)
    order = _speaker_order(design, list(sequences))
    amounts = _amounts(design, {name: len(sequences[name]) for name in order})
    rows = np.concatenate([sequences[name][:n] for name, n in amounts.items()])

    n_tokens = np.unique(kinds[rows], return_counts=True)[1]
    if design.keyword_spacing == "rounds" and n_tokens.max() > 2 * n_tokens.min():
        notify(
            f"Keywords have {n_tokens.min()} to {n_tokens.max()} training tokens. Dealt in rounds, "
            "the rare ones run out early and may be forgotten; see the option keyword_spacing."
        )
    if design.mixed:
        rows = deal(np.sort(rows), kinds, design.keyword_spacing, rng)
    elif design.block_length:
        turns = np.concatenate([np.arange(n) // design.block_length for n in amounts.values()])
        rows = rows[np.argsort(turns, kind="stable")]
    return rows, amounts


def checkpoints(design: Design, blocks: Blocks, n_keywords: int) -> list[int]:
    """Test densely as each block starts, and less often later.

    The papers report on some places, which are always tested: `EXPOSURES`, the middle of the run,
    and a sixth, a half and all of each block.
    """
    n_train = blocks.ends[-1]
    if design.checkpoints:
        if (last := max(design.checkpoints)) > n_train:
            raise InputError(f"checkpoints go up to {last}, but training ends at {n_train}.")
        return sorted(set(design.checkpoints))
    positions = {n * n_keywords for n in EXPOSURES if n * n_keywords <= n_train}
    positions.add(max(1, n_train // 2))
    for block, (start, end) in enumerate(itertools.pairwise([0, *blocks.ends])):
        dense_end = min(start + design.dense_until, end)
        positions.update(range(start + design.dense_step, dense_end + 1, design.dense_step))
        later = range(start + design.later_step, end, design.later_step)
        positions.update(position for position in later if position > dense_end)
        positions.update(blocks.at(block, fraction) for fraction in (1 / 6, 1 / 2, 1))
    return sorted(positions)


def make_schedule(
    speakers: ArrayLike,
    keywords: ArrayLike,
    is_train: ArrayLike,
    *,
    design: Design,
    seed: int = 0,
    rows: np.ndarray | None = None,
) -> Schedule:
    """Plan a run, from each utterance's speaker, its keyword, and whether it is for training.

    The result has the `rows` to train on, the `keywords` to give with them, and the `checkpoints`.
    If you give `rows`, the positions of training utterances, they replace the design's order.
    """
    said, speakers, is_train = np.asarray(keywords), np.asarray(speakers, str), np.asarray(is_train)
    if is_train.dtype != bool or not speakers.shape == said.shape == is_train.shape:
        raise InputError("Each utterance needs a speaker, a keyword, and is_train true or false.")
    keywords, trainable = said.astype(str), np.flatnonzero(is_train)
    rng = np.random.default_rng([checked("seed", seed, whole(0, 2**32)), 1])
    if rows is None:
        rows, amounts = training_rows(speakers, keywords, is_train, design, rng)
    elif np.asarray(rows).dtype.kind in "iu" and np.isin(rows, trainable).all():
        amounts = Counter(speakers[rows].tolist())
    else:
        raise InputError("rows must be the positions of training utterances.")
    labels = rng.permutation(said[rows]) if design.shuffle_labels else said[rows]
    blocks = Blocks(list(amounts), list(itertools.accumulate(amounts.values())))
    words = {word for cell in set(keywords[is_train].tolist()) for word in words_in(cell)}
    return Schedule(rows, labels, blocks, checkpoints(design, blocks, len(words)))
