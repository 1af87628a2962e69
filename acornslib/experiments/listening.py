"""Activations over time: what a model would answer if the sound stopped at each moment."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..checks import checked, number, optional, several
from ..errors import InputError, progress
from ..files.corpora.audio import Clip, ClipReader, read_each
from ..files.corpora.corpus import Corpus
from ..files.disk import StrPath
from ..model.features import RATE_HZ, level_of
from ..model.pairs import count_pairs
from ..model.settings import FrontEnd
from ..scores.activations import PREFIX
from .encoding import seconds_needed
from .trained import Model

MAX_MOMENTS = 2_000_000
_MOMENTS_AT_ONCE = 40


def _stretches(sequence: np.ndarray, per_ms: float, ends_ms: np.ndarray, window_ms: float) -> Any:
    """Return where each moment's window starts and stops, in samples or frames."""
    bounds = np.floor(np.array([ends_ms - window_ms, ends_ms]) * per_ms + 1e-6)
    return bounds.clip(0, len(sequence)).astype(int).T


def _from_sound(
    samples: np.ndarray, stretches: np.ndarray, model: Model, name: str
) -> list[np.ndarray]:
    """Label each stretch by itself, at the level of all the sound up to its end."""
    assert model.codebooks
    least = seconds_needed(model.codebooks.front_end) * RATE_HZ
    audible = [
        (moment, samples[start:stop], level_of(samples[:stop]))
        for moment, (start, stop) in enumerate(stretches)
        if stop - start >= least - 1e-6 and samples[start:stop].any()
    ]
    labels = [np.zeros((0, len(model.codebooks.sizes)), np.int16)] * len(stretches)
    if audible:
        moments, clips, levels = zip(*audible, strict=True)
        for moment, frames in zip(moments, model._labels(clips, name, levels), strict=True):
            labels[moment] = frames
    return labels


def _as_corpus(path: StrPath) -> Corpus:
    with ClipReader() as reader:
        samples = reader.read(Clip(Path(path)))
    seconds = np.array([len(samples) / RATE_HZ])
    return Corpus(str(path), pd.DataFrame({"path": [str(path)]}), seconds, [samples])


def _onsets(onset_ms: Any, n: int) -> np.ndarray:
    onsets = np.array(checked("onset_ms", onset_ms, several(number(0, 1e9))))
    if len(onsets) not in (1, n):
        raise InputError(f"onset_ms has {len(onsets)} values, for {n} utterances.")
    return np.broadcast_to(onsets, n)


def _front_end_for(model: Model, corpus: Corpus) -> FrontEnd:
    if corpus.has_audio and not model.codebooks:
        raise InputError("This model was not trained on audio, so it cannot hear a recording.")
    if not model.front_end or (model.codebooks and not corpus.has_audio):
        raise InputError(f"This model was not trained on frame labels such as {corpus.name}'s.")
    if "time_ms" in corpus.utterances:
        raise InputError(f"{corpus.name} has a column time_ms of its own. Rename it.")
    return model.front_end


def listen(
    model: Model,
    heard: Corpus | StrPath,
    *,
    every_ms: float = 50,
    window_ms: float | None = None,
    onset_ms: float | Sequence[float] = 0,
) -> pd.DataFrame:
    """Respond again and again as each utterance unfolds, without learning from it.

    With audio, no later sound is used. A window's features come from that window alone, and its
    volume is set by the utterance so far. A ready-made frame label is heard once its 10 ms are
    over, but may reflect later sound. A window that is digitally silent, or too short for a pair
    of labels, activates nothing.

    Args:
        model: A trained `Model`.
        heard: The path of a recording, or a corpus with audio or frame labels. Use its `select`
            to keep the test utterances.
        every_ms: The time between responses.
        window_ms: Hear only this much before each moment. If unset, hear all so far.
        onset_ms: The zero of `time_ms`, such as a word's start. One value, or one per utterance.

    Returns:
        A row for each utterance and moment, up to the first at or after its end, with the
        corpus's columns (or `path`), `time_ms`, and an `act_<keyword>` for each keyword.

    >>> from acornslib import encode, load_corpus
    >>> corpus = load_corpus("synthetic")
    >>> listen(Model.train(encode(corpus)), corpus.select([0]), every_ms=500).time_ms.tolist()
    [500.0, 1000.0, 1500.0]
    """
    if not isinstance(model, Model):
        raise InputError(f"listen takes a Model, from Model.train or Model.load, not {model!r}.")
    if not isinstance(heard, Corpus | str | Path):
        raise InputError(f"listen takes a recording's path or a corpus, not {heard!r}.")
    corpus = heard if isinstance(heard, Corpus) else _as_corpus(heard)
    front_end, onsets = _front_end_for(model, corpus), _onsets(onset_ms, len(corpus.seconds))
    step = checked("every_ms", every_ms, number(1, 1e6))
    least = 1000 * seconds_needed(front_end)
    window = checked("window_ms", window_ms, optional(number(least, 1e9))) or math.inf
    if corpus.seconds.sum() * 1000 / step > MAX_MOMENTS:
        raise InputError(f"That is over {MAX_MOMENTS:,} answers. Raise every_ms, or select fewer.")
    times = [
        step * np.arange(-onset // step + 1, math.ceil(round((1000 * s - onset) / step, 6)) + 1)
        for onset, s in zip(onsets, corpus.seconds, strict=True)
    ]

    def respond(sequence: np.ndarray, row: int) -> Iterator[np.ndarray]:
        ends_ms, name = times[row] + onsets[row], f"a stretch of {corpus.utterances.iat[row, 0]}"
        per_ms = RATE_HZ / 1000 if model.codebooks else 1 / front_end.hop_ms
        labelled: Any = model.codebooks or corpus.labels
        for first in range(0, len(ends_ms), _MOMENTS_AT_ONCE):
            part = _stretches(sequence, per_ms, ends_ms[first : first + _MOMENTS_AT_ONCE], window)
            if model.codebooks:
                labels = _from_sound(sequence, part, model, name)
            else:
                labels = [sequence[start:stop] for start, stop in part]
            yield model.learner.activations(count_pairs(labels, labelled.sizes, front_end.lags))

    labels, n = corpus.labels, len(times)
    sequences = enumerate(map(labels.of, range(n))) if labels else read_each(corpus.clips)
    answers = {
        row: list(respond(sequence, row)) for row, sequence in progress(sequences, "Listening", n)
    }
    activations = np.vstack([part for row in range(n) for part in answers[row]])
    table = corpus.utterances.iloc[np.repeat(range(n), list(map(len, times)))]
    table = table.reset_index(drop=True).assign(time_ms=np.concatenate(times))
    return table.join(pd.DataFrame(activations, columns=model.learner.classes_).add_prefix(PREFIX))
