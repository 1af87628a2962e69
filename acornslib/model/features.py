"""From sound to frames: MFCCs, and how fast they change.

librosa compiles for half a minute when these functions first run on a machine.
"""

import functools
import warnings

import librosa
import numpy as np

from ..errors import InputError, notify
from .settings import FrontEnd

RATE_HZ = 16_000
LEVEL_RMS = 0.1
DELTA_WIDTH = 9  # frames


def level_of(samples: np.ndarray) -> float:
    """Return the root mean square."""
    return float(np.sqrt(np.mean(np.square(samples, dtype=np.float64))))


def levelled(samples: np.ndarray, level: float | None = None) -> np.ndarray:
    """Bring a clip from its own level, or from `level`, to the standard one."""
    if not 0 < (level := level or level_of(samples)) < np.inf:
        raise InputError("The clip is silent, or holds samples that are not finite.")
    return (np.asarray(samples) * (LEVEL_RMS / level)).astype(np.float32)


def window_and_hop(front_end: FrontEnd) -> tuple[int, int]:
    """Return the length of a frame and the step to the next one, in samples."""
    return RATE_HZ * front_end.window_ms // 1000, RATE_HZ * front_end.hop_ms // 1000


@functools.cache
def _mel_filters(n_fft: int, n_mels: int) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):  # of empty filters, in librosa's own terms
        filters = librosa.filters.mel(sr=RATE_HZ, n_fft=n_fft, n_mels=n_mels)
    if not filters.any(axis=1).all():
        notify("Some mel filters are too narrow to hear. Lower n_mels, or raise window_ms.")
    return filters


def mel_power(samples: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    """Cut floating-point sound at 16 kHz into frames, and return mel bands x frames of energy."""
    window, hop = window_and_hop(front_end)
    if np.ndim(samples) != 1 or len(samples) < window:
        raise InputError(f"A clip must be in mono, and have {window} samples or more.")
    spectrum = librosa.stft(samples, n_fft=window, hop_length=hop, window="hamming", center=False)
    return _mel_filters(window, front_end.n_mels) @ (spectrum.real**2 + spectrum.imag**2)


def cepstra(power: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    """Turn one clip's mel power into three streams: MFCCs, their deltas and their delta-deltas."""
    static = librosa.feature.mfcc(S=librosa.power_to_db(power), n_mfcc=front_end.n_mfcc)
    deltas = [
        librosa.feature.delta(static, width=DELTA_WIDTH, order=order, mode="nearest")
        for order in (1, 2)
    ]
    return np.stack([static, *deltas]).transpose(2, 0, 1)


def mfcc_streams(samples: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    """Describe one clip, in mono at 16 kHz, as frames x streams x coefficients."""
    return cepstra(mel_power(levelled(samples), front_end), front_end)
