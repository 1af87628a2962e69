"""Test utterances made harder to hear: under a talker, in noise, or through a noise vocoder."""

import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..checks import checked, number, one_of, optional, refuse_unknown, text, whole
from ..errors import InputError
from ..files.cache import digest
from ..files.corpora.audio import read_each
from ..files.corpora.corpus import Corpus
from ..model.features import RATE_HZ, level_of

VOCODER_HZ = (100, 7000)
ENVELOPE_HZ = 160
MAX_HOURS = 4  # the result is held in memory, at 230 MB an hour
N_MASKING_UTTERANCES = 100


def at_ratio(target: np.ndarray, masker: np.ndarray, snr_db: float) -> np.ndarray:
    """Add a masker, scaled so that the two levels differ by `snr_db` over the whole utterance."""
    if not masker.any():
        raise InputError("The competing talker is silent for the length of a test utterance.")
    return target + masker * (level_of(target) / level_of(masker) / 10 ** (snr_db / 20))


def speech_shaped(target: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Make steady noise with the utterance's own spectrum, by giving that random phases."""
    sizes = abs(np.fft.rfft(target))
    return np.fft.irfft(sizes * np.exp(2j * np.pi * rng.random(len(sizes))), len(target))


def vocode(samples: np.ndarray, n_channels: int, rng: np.random.Generator) -> np.ndarray:
    """Pass sound through a noise vocoder, which keeps only each band's slow envelope and level."""
    from scipy import signal  # slow to import

    smooth = signal.butter(2, ENVELOPE_HZ, fs=RATE_HZ, output="sos")
    result = np.zeros(len(samples))
    for edges in itertools.pairwise(np.geomspace(*VOCODER_HZ, n_channels + 1)):
        band_pass = signal.butter(4, edges, "bandpass", fs=RATE_HZ, output="sos")
        band = signal.sosfiltfilt(band_pass, samples)
        envelope = signal.sosfiltfilt(smooth, abs(band)).clip(min=0)
        channel = signal.sosfiltfilt(band_pass, envelope * rng.standard_normal(len(samples)))
        result += channel * (level_of(band) / level_of(channel))
    return result


def _chatter(corpus: Corpus, talker: str, rng: np.random.Generator) -> np.ndarray:
    """Join some of a speaker's utterances at one level, backwards, so that they hold no keyword."""
    refuse_unknown([talker], corpus.utterances.speaker.unique(), "speaker")
    rows = rng.permutation(np.flatnonzero(corpus.utterances.speaker == talker))
    said = dict(read_each([corpus.clips[row] for row in rows[:N_MASKING_UTTERANCES]]))
    return np.concatenate([said[n] / level_of(said[n]) for n in sorted(said)])[::-1]


def _fingerprint(sounds: Sequence[np.ndarray]) -> str:
    return digest([hashlib.sha256(each.tobytes()).hexdigest() for each in sounds])


def degrade(
    corpus: Corpus,
    *,
    snr_db: float | None = None,
    talker: str | None = None,
    noise: str | None = None,
    n_channels: int | None = None,
    seed: int = 0,
) -> Corpus:
    """Return a corpus's test utterances and probes, made harder to hear, for `test_speech`.

    Encode the result with the training speech's codebooks. Its `audio` gives the new sound.

    Args:
        corpus: A corpus with audio.
        snr_db: The utterance's level minus that of the added sound. Each is a root mean square.
        talker: Add the speech of this speaker of the corpus, played backwards.
        noise: Add noise instead. `"white"` is the default, and `"speech"` has each utterance's
            own spectrum.
        n_channels: The bands of a noise vocoder, applied last. They are Butterworth bands, spaced
            by ratio from 100 to 7,000 Hz. Their envelopes are rectified and smoothed at 160 Hz.
        seed: Fixes the noise, and which stretch of the talker each utterance gets.

    >>> from acornslib import load_corpus
    >>> degrade(load_corpus("synthetic").select(range(80)), snr_db=5)
    <Corpus 'synthetic, white noise at 5 dB': 20 utterances>
    """
    if not isinstance(corpus, Corpus) or not corpus.has_audio:
        raise InputError(f"degrade takes a corpus with audio, not {corpus!r}.")
    snr_db = checked("snr_db", snr_db, optional(number(-60, 100)))
    talker = checked("talker", talker, optional(text))
    noise = checked("noise", noise, optional(one_of("white", "speech")))
    n_channels = checked("n_channels", n_channels, optional(whole(1, 32)))
    seed = checked("seed", seed, whole(0, 2**32))
    if talker and noise:
        raise InputError("Give talker or noise, not both.")
    if snr_db is None and (talker or noise or not n_channels):
        raise InputError("Give snr_db for a masker, or n_channels alone for a vocoder.")
    tests = corpus.select(corpus.utterances.split != "train")
    if tests.seconds.sum() > MAX_HOURS * 3600:
        raise InputError(f"The tests last over {MAX_HOURS} hours. Select fewer.")
    chatter = _chatter(corpus, talker, np.random.default_rng(seed)) if talker else None

    def masker(target: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if chatter is not None:
            return chatter.take(rng.integers(len(chatter)) + np.arange(len(target)), mode="wrap")
        return speech_shaped(target, rng) if noise == "speech" else rng.standard_normal(len(target))

    made = {}
    for row, samples in read_each(tests.clips):
        rng = np.random.default_rng([seed, 1 + row])
        if snr_db is not None:
            samples = at_ratio(samples, masker(samples, rng), snr_db)
        made[row] = (vocode(samples, n_channels, rng) if n_channels else samples).astype(np.float32)
    sounds, changes = [made[row] for row in sorted(made)], [corpus.name]
    if snr_db is not None:
        kind = f"talker {talker}" if talker else f"{noise or 'white'} noise"
        changes.append(f"{kind} at {snr_db:g} dB")
    if n_channels:
        changes.append(f"{n_channels} channels")
    return replace(tests, name=", ".join(changes), clips=sounds, audio_digest=_fingerprint(sounds))
