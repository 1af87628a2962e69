"""Reading clips of recordings as mono at 16 kHz, and refusing those that would mislead."""

import math
import re
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import soundfile
import soxr

from ..errors import InputError

RATE_HZ = 16_000
MAX_CLIP_S = 120
MIN_CLIP_S = 0.07  # one pair of frames at the default front end's longest lag
OVERRUN_S = 0.05
SUFFIXES = (".wav", ".flac", ".mp3", ".ogg", ".opus", ".aiff", ".aif", ".sph", ".m4a")
_SILENCE = 1e-9  # peak to peak


class Clip(NamedTuple):
    path: Path
    start_s: float | None = None
    end_s: float | None = None
    channel: int | None = None  # counted from 1


def _is_cut_off(file: soundfile.SoundFile) -> bool:
    """libsndfile reads what is left of a cut-off file, and says so only in its log."""
    log = file.extra_info
    if sizes := re.search(r"^ *(?:data|SSND) : (\d+) \(should be (\d+)\)", log, re.MULTILINE):
        # A recorder that writes to a pipe cannot know the size, and declares about 2 or 4 GB.
        return int(sizes[2]) + 1 < int(sizes[1]) < 0x7FFF0000
    if file.format == "NIST":
        with Path(file.name).open("rb") as raw:
            declared = re.search(rb"sample_count -i (\d+)", raw.read(1024))
        return bool(declared and int(declared[1]) > file.frames)
    return file.format == "OGG" and ("lacks an end-of-stream" in log or file.frames > 2**62)


def _open(path: Path) -> soundfile.SoundFile:
    if not path.is_file():
        raise InputError(f"there is no file {path}.")
    try:
        file = soundfile.SoundFile(path)
    except (soundfile.LibsndfileError, TypeError):
        if path.stat().st_size == 0:
            raise InputError(f"{path.name} is empty. Copy it again.") from None
        raise InputError(
            f"{path.name} is damaged, or in a format that cannot be read. Convert it: "
            f'ffmpeg -i "{path.name}" "{path.stem}_converted.wav"'
        ) from None
    if _is_cut_off(file):
        file.close()
        raise InputError(f"{path.name} is cut off: it is shorter than it says. Copy it again.")
    return file


def _span(clip: Clip, file: soundfile.SoundFile) -> tuple[int, int]:
    """Return the clip's first sample and its length."""
    lasts_s = file.frames / file.samplerate
    start_s, end_s = clip.start_s or 0.0, lasts_s if clip.end_s is None else clip.end_s
    for name, value in (("end_s", end_s), ("start_s", start_s)):
        if value > lasts_s + OVERRUN_S + 1e-9:
            raise InputError(
                f"{name} is {value:g}, but {clip.path.name} lasts {lasts_s:.4g} s. "
                "Are the times in milliseconds?"
            )
    start = round(start_s * file.samplerate)
    n = min(round(end_s * file.samplerate), file.frames) - start
    if not MIN_CLIP_S <= n / file.samplerate <= MAX_CLIP_S:
        raise InputError(
            f"the clip of {clip.path.name} lasts {max(n, 0) / file.samplerate:.4g} s, but an "
            f"utterance must last {MIN_CLIP_S} to {MAX_CLIP_S} s. Mend start_s and end_s."
        )
    return start, n


def _to_mono(samples: np.ndarray, clip: Clip) -> np.ndarray:
    name, n_channels = clip.path.name, samples.shape[1]
    if (clip.channel or 1) > n_channels:
        raise InputError(f"channel is {clip.channel}, but {name} has {n_channels}.")
    if clip.channel or n_channels == 1:
        return samples[:, (clip.channel or 1) - 1]
    mono = samples.mean(axis=1)
    if mono.std() < 0.1 * samples.std(axis=0).mean():
        raise InputError(
            f"the channels of {name} cancel when mixed. Add a column channel, with 1 or 2."
        )
    return mono


class ClipReader:
    """Reads only a clip's own samples, and keeps a file open for the next clip of it."""

    def __init__(self) -> None:
        self._path: Path | None = None
        self._file: soundfile.SoundFile | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file is not None:
            self._file.close()
        self._path = self._file = None

    def read_raw(self, clip: Clip) -> tuple[np.ndarray, int]:
        """Return the clip in mono at its own rate, and that rate."""
        moved = clip.path == self._path
        if self._file is None or not moved:
            self.__exit__()
            self._file, self._path = _open(clip.path), clip.path
        start, n = _span(clip, self._file)
        try:
            if start or moved:
                self._file.seek(start)
            samples = self._file.read(n, dtype="float32", always_2d=True)
        except soundfile.LibsndfileError:
            samples = np.zeros((0, 1), np.float32)
        if len(samples) < max(1, n - OVERRUN_S * self._file.samplerate):
            self.__exit__()
            raise InputError(f"{clip.path.name} is cut off or damaged. Copy it again.")
        mono = _to_mono(samples, clip)
        swing = float(mono.max()) - float(mono.min())
        if not math.isfinite(swing):
            raise InputError(f"{clip.path.name} holds samples that are NaN. Export it again.")
        if swing < _SILENCE:
            raise InputError(f"the clip of {clip.path.name} is silent. Are its times right?")
        return mono, self._file.samplerate

    def read(self, clip: Clip) -> np.ndarray:
        samples, rate = self.read_raw(clip)
        return samples if rate == RATE_HZ else soxr.resample(samples, rate, RATE_HZ)
