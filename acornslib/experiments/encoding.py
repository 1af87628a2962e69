"""A corpus becomes `Speech`: audio to frame labels, through the cache, and labels to counts."""

import hashlib
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ..checks import refuse_unknown
from ..errors import InputError, progress, refuse, stage
from ..files.cache import cache_path, cached
from ..files.corpora.audio import RATE_HZ, Clip, ClipReader, in_reading_order
from ..files.corpora.corpus import Corpus, FrameLabels
from ..files.disk import read_bundle
from ..model.codebooks import Codebooks
from ..model.features import count_pairs, mfcc_streams, seconds_needed
from .options import FrontEnd
from .speech import Speech

_BATCH_S = 30  # of audio, in memory at once


def encode(
    corpus: Corpus, *, front_end: FrontEnd | None = None, codebooks: Codebooks | None = None
) -> Speech:
    """Turn a corpus into counts of acoustic co-occurrences.

    Args:
        corpus: From `load_corpus`.
        front_end: The features, codebook sizes and lags; the defaults if unset.
        codebooks: Another `Speech`'s codebooks, so that one learner can hear both corpora.
            If unset, they are made from this corpus's training utterances.

    >>> from acornslib import load_corpus
    >>> encode(load_corpus("synthetic")).counts.shape
    (2880, 110000)
    """
    if not isinstance(corpus, Corpus):
        raise InputError(f"encode takes what load_corpus returns, not {corpus!r}.")
    front_end = front_end or (codebooks.front_end if codebooks else FrontEnd())
    labels, codebooks = label_frames(corpus, front_end, codebooks)
    counts = count_pairs(labels, front_end.lags)
    return Speech(corpus.utterances, counts, corpus.name, front_end, codebooks)


def frame_labels(corpus: Corpus, *, front_end: FrontEnd | None = None) -> list[np.ndarray]:
    """Return the labels that `encode` counts: for each utterance, an array of frames x streams."""
    labels, _ = label_frames(corpus, front_end or FrontEnd())
    return [labels.of(index) for index in range(len(labels.lengths))]


def _differences(front_end: FrontEnd, other: FrontEnd) -> str:
    """Name the options that would give other labels. The lags apply only after labelling."""
    ours, theirs = asdict(front_end), asdict(other)
    return ", ".join(name for name in ours if name != "lags" and ours[name] != theirs[name])


def label_frames(
    corpus: Corpus, front_end: FrontEnd, codebooks: Codebooks | None = None
) -> tuple[FrameLabels, Codebooks | None]:
    if codebooks and (changed := _differences(front_end, codebooks.front_end)):
        raise InputError(f"These codebooks were made with another {changed}.")
    if corpus.labels:
        if changed := "codebooks" if codebooks else _differences(front_end, FrontEnd()):
            raise InputError(
                f"{corpus.name} has frame labels and no audio: {changed} cannot apply."
            )
        return corpus.labels, None

    needed = seconds_needed(front_end)
    refuse(
        f"{corpus.name}: utterance {name} lasts {seconds:.3f} s, but these lags need {needed} s."
        for name, seconds in zip(corpus.utterances.utterance, corpus.seconds, strict=True)
        if seconds < needed
    )
    state = None
    if corpus.stored_labels and not codebooks:
        stored = read_bundle(corpus.stored_labels)
        state = None if _differences(front_end, FrontEnd(**stored["front_end"])) else stored
    if state is None:
        given = codebooks and hashlib.sha256(codebooks.centres.tobytes()).hexdigest()
        roles = corpus.utterances[["speaker", "split"]].to_numpy().tolist()
        inputs = corpus.audio_digest, roles, replace(front_end, lags=[1]), given
        path = cache_path("labels", __file__, *inputs)
        state = cached(path, lambda: label_audio(corpus, front_end, codebooks))
    labels = FrameLabels(state["labels"], state["lengths"], front_end.codebook_sizes)
    return labels, replace(Codebooks.from_state(state), front_end=front_end)


def _batches(clips: Sequence[Clip | np.ndarray]) -> Iterator[list[np.ndarray]]:
    batch: list[np.ndarray] = []
    with ClipReader() as reader:
        for clip in progress(clips, "Turning sound into features"):
            batch.append(reader.read(clip))
            if sum(map(len, batch)) >= _BATCH_S * RATE_HZ:
                yield batch
                batch = []
    if batch:
        yield batch


def _streams(clips: Sequence[Clip | np.ndarray], front_end: FrontEnd) -> list[np.ndarray]:
    """Decode each batch while a second thread transforms the one before."""
    # One thread for BLAS: more would change its rounding, and k-means would magnify that.
    jobs: list[Future[list[np.ndarray]]] = []
    order = in_reading_order(clips)
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as helper:
        for batch in _batches([clips[position] for position in order]):
            wait(jobs[-2:-1])  # or decoded audio would pile up
            jobs.append(helper.submit(mfcc_streams, batch, front_end))
    streams = dict(zip(order, (each for job in jobs for each in job.result()), strict=True))
    return [streams[position] for position in range(len(clips))]


def label_audio(corpus: Corpus, front_end: FrontEnd, codebooks: Codebooks | None) -> dict[str, Any]:
    """Label every frame, and return the labels with their codebooks, ready to store."""
    train = corpus.utterances.split == "train"
    if not codebooks and not train.any():
        raise InputError(
            f"{corpus.name} has no training utterances to make codebooks from. Use those of the "
            "speech that is trained on: encode(corpus, codebooks=speech.codebooks)."
        )
    if front_end.codebook_speakers and not codebooks:
        speakers = corpus.utterances.speaker
        refuse_unknown(front_end.codebook_speakers, speakers[train].unique(), "training speaker")
        train &= speakers.isin(front_end.codebook_speakers)
    streams = _streams(corpus.clips, front_end)
    lengths = np.array([len(each) for each in streams])
    frames = np.concatenate(streams)
    del streams
    with stage("Clustering the frames into codebooks"):
        heard = np.repeat(train.to_numpy(), lengths)
        codebooks = codebooks or Codebooks.fit(frames[heard], front_end)
        return {"labels": codebooks.label(frames), "lengths": lengths, **codebooks.state()}
