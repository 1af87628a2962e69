"""Each way of degrading speech, against its definition."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal

from acornslib import Corpus, InputError, degrade

RATE = 16_000
TIME = np.arange(2 * RATE) / RATE


def tone(hz, beat_hz=0):
    return (np.sin(2 * np.pi * hz * TIME) * (1 + np.cos(2 * np.pi * beat_hz * TIME))).astype(
        "float32"
    )


def corpus_of(target, other=None):
    rows = pd.DataFrame({"speaker": ["A", "B"], "keyword": "a", "split": ["test", "train"]})
    return Corpus("two", rows, np.array([2, 2]), [target, tone(3000) if other is None else other])


def degraded(target, **options):
    return degrade(corpus_of(target), **options).audio(0)[0]


def power(samples, low=0, high=8000):
    hz, density = signal.periodogram(samples, RATE)
    return density[(hz >= low) & (hz <= high)].sum()


@pytest.mark.parametrize("masker", [{}, {"noise": "speech"}, {"talker": "B"}], ids=str)
@pytest.mark.parametrize("snr_db", [10, 0, -5])
def test_the_masker_lies_at_the_ratio_asked_for(masker, snr_db):
    target = tone(500, 3)
    added = degraded(target, snr_db=snr_db, **masker) - target
    assert 10 * np.log10((target**2).mean() / (added**2).mean()) == pytest.approx(snr_db, abs=0.01)


def test_white_noise_is_flat_and_speech_noise_has_the_utterances_spectrum():
    target = tone(500, 3) + 0.5 * tone(2000)
    white, shaped = (
        degraded(target, snr_db=0, noise=kind) - target for kind in ("white", "speech")
    )
    assert power(white, 0, 4000) == pytest.approx(power(white, 4000, 8000), rel=0.05)
    for band in [(400, 600), (1900, 2100)]:
        assert power(shaped, *band) == pytest.approx(power(target, *band), rel=0.01)


def test_the_talker_is_that_speaker_backwards():
    rising = signal.chirp(TIME, 1000, 2, 3000).astype("float32")
    added = degrade(corpus_of(tone(200), rising), talker="B", snr_db=0).audio(0)[0] - tone(200)
    pitch = np.diff(np.unwrap(np.angle(signal.hilbert(added))))[::400]
    assert (np.diff(pitch) < 0).mean() > 0.9


def test_the_vocoder_keeps_each_bands_envelope_and_level_and_no_fine_structure():
    parts = {(300, 830): tone(500, 3), (2500, 6900): 0.3 * tone(4000, 7)}  # two of its four bands
    result = degraded(sum(parts.values()), n_channels=4)
    smooth = signal.butter(2, 15, fs=RATE, output="sos")
    for edges, part in parts.items():
        band = signal.sosfiltfilt(
            signal.butter(8, edges, "bandpass", fs=RATE, output="sos"), result
        )
        envelopes = [signal.sosfiltfilt(smooth, abs(each)) for each in (band, part)]
        assert np.corrcoef(*envelopes)[0, 1] > 0.9
        assert abs(np.corrcoef(band, part)[0, 1]) < 0.15
        assert power(result, *edges) == pytest.approx(power(part), rel=0.1)
    assert power(result, 1100, 2000) < 0.001 * power(result)


def test_the_seed_fixes_the_sound_and_its_fingerprint():
    first, again, other = (degrade(corpus_of(tone(500)), snr_db=0, seed=s) for s in (0, 0, 1))
    assert first.audio_digest == again.audio_digest != other.audio_digest


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give snr_db"),
        ({"talker": "B"}, "Give snr_db"),
        ({"talker": "C", "snr_db": 0}, "no speaker 'C'"),
        ({"talker": "B", "noise": "white", "snr_db": 0}, "not both"),
        ({"n_channels": 0}, "n_channels is 0"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        degraded(tone(500), **options)
