"""Histograms of acoustic co-occurrence: samples to MFCC streams, and frame labels to counts.

The MFCCs are librosa's, and a test holds them to it. The mel filters come from librosa itself. The
transforms come from SciPy, since importing `librosa.feature` compiles for 20 seconds.
"""

import functools
import warnings
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ..errors import notify
from ..experiments.options import FrontEnd
from ..files.corpora.audio import RATE_HZ
from ..files.corpora.corpus import FrameLabels

LEVEL_RMS = 0.1
_DELTA_WIDTH = 9
_RANGE_DB = 80.0
_BATCH = 128  # utterances whose pairs are counted at once


def seconds_needed(front_end: FrontEnd) -> float:
    """Return the length of the shortest clip that holds a pair at the longest lag."""
    return (front_end.window_ms + max(front_end.lags) * front_end.hop_ms) / 1000


@functools.cache
def _mel_filters(n_fft: int, n_mels: int) -> np.ndarray:
    from librosa.filters import mel  # needed only where there is audio

    with warnings.catch_warnings(action="ignore"):  # of empty filters, in librosa's own terms
        filters = mel(sr=RATE_HZ, n_fft=n_fft, n_mels=n_mels)
    if not filters.any(axis=1).all():
        notify(
            "Some mel filters are too narrow to hear anything. Lower n_mels, or raise window_ms."
        )
    return filters


def _decibels(power: np.ndarray) -> np.ndarray:
    levels = 10 * np.log10(np.maximum(power, 1e-10))
    return np.maximum(levels, levels.max() - _RANGE_DB)


def level_of(samples: np.ndarray) -> float:
    """Return the root mean square."""
    return float(np.sqrt(np.mean(np.square(samples, dtype=np.float64))))


def log_mel_spectra(
    clips: Sequence[np.ndarray], front_end: FrontEnd, levels: Sequence[float] = ()
) -> list[np.ndarray]:
    """Return each clip's spectrogram in dB, mel bands x frames, with its level normalised.

    The clips share one transform, which is several times faster than one each. Every clip
    starts on a frame, and frames that reach into the next clip are dropped. `levels` stand in for
    the clips' own.
    """
    from scipy import fft, signal  # slow to import, and needed only where there is audio

    window, hop = (RATE_HZ * ms // 1000 for ms in (front_end.window_ms, front_end.hop_ms))
    starts = np.cumsum([0] + [-(-len(clip) // hop) for clip in clips])
    joined = np.zeros(starts[-1] * hop, np.float32)
    for start, clip, level in zip(
        starts * hop, clips, levels or map(level_of, clips), strict=False
    ):
        joined[start : start + len(clip)] = clip * (LEVEL_RMS / level)
    frames = np.lib.stride_tricks.sliding_window_view(joined, window)[::hop]
    spectrum = fft.rfft(frames * signal.get_window("hamming", window)).astype(np.complex64).T
    power = _mel_filters(window, front_end.n_mels) @ (spectrum.real**2 + spectrum.imag**2)
    return [
        _decibels(power[:, start : start + 1 + (len(clip) - window) // hop])
        for start, clip in zip(starts, clips, strict=False)
    ]


def mfcc_streams(
    clips: Sequence[np.ndarray], front_end: FrontEnd, levels: Sequence[float] = ()
) -> list[np.ndarray]:
    """Return each clip's MFCCs and their two deltas, frames x streams x coefficients."""
    from scipy import fft, signal

    # Repeating each clip's edges keeps its neighbours out of its deltas.
    margin = _DELTA_WIDTH // 2
    padded = [
        spectra[:, np.arange(-margin, spectra.shape[1] + margin).clip(0, spectra.shape[1] - 1)]
        for spectra in log_mel_spectra(clips, front_end, levels)
    ]
    static = fft.dct(np.hstack(padded), axis=0, norm="ortho")[: front_end.n_mfcc]
    deltas = [
        signal.savgol_filter(static, _DELTA_WIDTH, polyorder=order, deriv=order, mode="nearest")
        for order in (1, 2)
    ]
    frames = np.stack([stream.T for stream in (static, *deltas)], axis=1)
    ends = np.cumsum([each.shape[1] for each in padded])
    return [each[margin:-margin] for each in np.split(frames, ends[:-1])]


def count_pairs(labels: FrameLabels, lags: Sequence[int]) -> sparse.csr_array:
    """Count the ordered label pairs of each utterance, at each lag, in each stream.

    Columns run through the streams, within them the lags, then the first label and the second.
    """
    sizes = np.array(labels.sizes, np.int32)
    widths = sizes**2 * len(lags)
    firsts = (np.cumsum(widths) - widths).astype(np.int32)
    n_columns, ends = int(widths.sum()), np.cumsum([0, *labels.lengths])
    parts = []
    for start in range(0, len(labels.lengths), _BATCH):
        lengths = labels.lengths[start : start + _BATCH]
        frames = labels.frames[ends[start] : ends[start + len(lengths)]].astype(np.int64)
        utterance = np.repeat(np.arange(len(lengths)), lengths)
        cells = []
        for position, lag in enumerate(lags):
            pairs = firsts + position * sizes**2 + frames[:-lag] * sizes + frames[lag:]
            is_within = utterance[:-lag] == utterance[lag:]
            cells.append((pairs + n_columns * utterance[lag:, None])[is_within])
        found, times = np.unique(np.concatenate(cells), return_counts=True)
        places = tuple(each.astype(np.int32) for each in np.divmod(found, n_columns))
        parts.append(sparse.csr_array((times, places), (len(lengths), n_columns), np.float32))
    return sparse.vstack(parts, format="csr")
