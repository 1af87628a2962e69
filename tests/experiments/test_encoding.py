from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile

from acornslib import FrontEnd, InputError, encode, load_corpus
from acornslib.experiments.encoding import label_frames, streams_of
from acornslib.model import mfcc_streams

from ..conftest import load, python, sound

SMALL = FrontEnd(codebook_sizes=[8, 8, 6])


def test_clips_that_share_a_transform_get_the_streams_that_they_would_alone():
    noise = np.random.default_rng(0).normal(0, 0.01, 8000)
    clips = [sound(3) + noise, 1e-3 * (sound() + noise)[:6619], (sound(2) + noise)[:1121]]
    for clip, streams in zip(clips, streams_of(clips, FrontEnd()), strict=True):
        np.testing.assert_allclose(streams, mfcc_streams(clip, FrontEnd()), atol=1e-3)


@pytest.mark.slow
def test_the_shipped_labels_are_those_of_the_shipped_audio():
    corpus = load_corpus("synthetic")
    shipped, codebooks = label_frames(corpus, FrontEnd())
    sample = np.arange(0, 2880, 7)
    part = replace(
        corpus,
        utterances=corpus.utterances.iloc[sample],
        seconds=corpus.seconds[sample],
        clips=[corpus.clips[i] for i in sample],
    )
    fresh = label_frames(part, FrontEnd(), codebooks)[0]
    assert np.mean(fresh.frames == np.vstack([shipped.of(i) for i in sample])) > 0.99


@pytest.mark.parametrize(
    ("column", "value", "front_end"),
    [("split", "test", SMALL), ("speaker", "anna", replace(SMALL, codebook_speakers="01"))],
)
def test_codebooks_do_not_hear_what_is_held_out(recordings, column, value, front_end):
    recordings["split"] = ["train", "train", "train", "test"] * 4
    before = encode(load(recordings), front_end=front_end)
    for n, path in enumerate(recordings.path[recordings[column] == value]):
        soundfile.write(path, sound(4, 100 + n), 16_000)
    after = encode(load(recordings), front_end=front_end)
    np.testing.assert_array_equal(before.codebooks.centres, after.codebooks.centres)
    assert (before.counts != after.counts).nnz  # so the cache noticed the new audio


@pytest.mark.filterwarnings("ignore::acornslib.Notice")
@pytest.mark.slow
def test_the_number_of_threads_does_not_change_the_counts(recordings):
    load(pd.concat([recordings.assign(split="train")] * 6))
    code = (
        "from acornslib import encode, load_corpus\n"
        "print(encode(load_corpus('recordings.csv')).codebooks.centres.tobytes().hex())"
    )
    one, two = (
        python(code, ACORNS_CACHE=n, OMP_NUM_THREADS=n, OPENBLAS_NUM_THREADS=n) for n in "12"
    )
    assert one == two


def test_standardising_changes_the_codebooks(recordings):
    plain, scaled = (
        encode(load(recordings), front_end=replace(SMALL, standardise=s)) for s in (0, 1)
    )
    assert (plain.counts != scaled.counts).nnz
    assert plain.counts.shape == (16, 2 * (64 + 64 + 36))


def test_the_cache_saves_decoding_and_survives_damage(recordings, monkeypatch, tmp_path):
    monkeypatch.setenv("ACORNS_CACHE", str(tmp_path / "cache"))
    first = encode(load(recordings), front_end=SMALL)
    with monkeypatch.context() as patch:
        patch.setattr(soundfile, "SoundFile", None)
        assert encode(load(recordings), front_end=SMALL)._digest == first._digest
    entries = list((tmp_path / "cache").glob("*/*"))
    assert len(entries) == 2
    for entry in entries:
        data = bytearray(entry.read_bytes())
        data[200] ^= 255
        entry.write_bytes(data)
    assert encode(load(recordings), front_end=SMALL)._digest == first._digest


def test_front_ends_that_cannot_work(recordings):
    corpus = load(recordings)
    with pytest.raises(InputError, match="too few for a codebook of 1000"):
        encode(corpus, front_end=FrontEnd(codebook_sizes=[1000, 9, 9]))
    with pytest.raises(InputError, match="these lags need"):
        encode(corpus, front_end=FrontEnd(lags=[60]))
    with pytest.raises(InputError, match="another codebook_sizes"):
        encode(corpus, front_end=FrontEnd(), codebooks=encode(corpus, front_end=SMALL).codebooks)
