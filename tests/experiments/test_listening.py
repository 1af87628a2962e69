"""Activations over time, and tests on other speech."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile

from acornslib import (
    Corpus,
    Design,
    FrontEnd,
    InputError,
    Model,
    Speech,
    degrade,
    encode,
    listen,
    load_corpus,
    run_cohort,
    run_experiment,
    score,
)
from acornslib.files.corpora.corpus import FrameLabels

from ..conftest import load, sound

SMALL = FrontEnd(codebook_sizes=[8, 8, 8])


def values(table):
    return table.filter(like="act_").to_numpy()


@pytest.fixture
def corpus(recordings):
    return load(recordings)


@pytest.fixture
def model(corpus):
    return Model.train(encode(corpus, front_end=SMALL))


def hear(model, *parts, **options):
    soundfile.write("heard.wav", np.concatenate(parts), 16_000, "FLOAT")
    return listen(model, "heard.wav", **options)


@pytest.mark.parametrize("window_ms", [None, 200])
def test_later_sound_changes_no_earlier_answer(model, window_ms):
    quiet, loud = (
        hear(model, 0.01 * sound(), gain * sound(2.5), window_ms=window_ms) for gain in (0, 1)
    )
    early = (quiet.time_ms <= 500).to_numpy()
    np.testing.assert_array_equal(values(quiet)[early], values(loud)[early])
    assert (values(quiet)[~early][1:] != values(loud)[~early][1:]).any(axis=1).all()


def test_the_last_answer_from_all_the_sound_is_that_of_recognise(model):
    moments = hear(model, sound(seconds=0.47))
    assert moments.time_ms.tolist() == list(range(50, 550, 50))
    np.testing.assert_allclose(values(moments)[-1:], values(model.recognise("heard.wav")))


def test_a_window_follows_the_words_and_silence_is_no_error(model):
    silence = np.zeros(8000)
    moments = hear(model, silence, sound(1), sound(2.5), silence, window_ms=300).set_index(
        "time_ms"
    )
    assert moments.filter(like="act_").idxmax(axis=1)[[1000, 1500]].tolist() == [
        "act_bal",
        "act_koe",
    ]
    assert not values(moments.loc[[50, 500, 1800, 2000]]).any()


def test_frame_labels_count_once_they_are_over_and_time_counts_from_an_onset():
    rows = pd.DataFrame({"speaker": "A", "keyword": ["a", "b"] * 9, "split": "train"})
    frames = np.tile(np.repeat([0, 1], 20), 9)[:, None]
    corpus = Corpus(
        "labels", rows, np.full(18, 0.2), labels=FrameLabels(frames, np.full(18, 20), [2])
    )
    model = Model.train(encode(corpus))
    both = replace(
        corpus.select([0]),
        seconds=np.array([0.4]),
        labels=FrameLabels(frames[:40], np.array([40]), [2]),
    )
    moments = listen(model, both, every_ms=100, window_ms=100, onset_ms=130)
    assert moments.time_ms.tolist() == [-100, 0, 100, 200, 300]
    assert (moments.act_a > moments.act_b).tolist() == [True, True, True, False, False]
    expected = model.learner.activations([[8, 0, 0, 0, 5, 0, 0, 0]])  # ten frames, at lags 2 and 5
    np.testing.assert_allclose(values(moments)[1:2], expected)
    with pytest.raises(InputError, match="not trained on audio"):
        hear(model, sound())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"every_ms": 0}, "every_ms is 0"),
        ({"every_ms": 0.05}, "every_ms is 0.05"),
        ({"window_ms": 0.5}, "window_ms is 0.5, but must be a number from 70"),
        ({"onset_ms": [1, 2]}, "2 values, for 1 utterances"),
    ],
)
def test_bad_options(model, options, message):
    with pytest.raises(InputError, match=message):
        hear(model, sound(), **options)


def test_the_command_listens_to_a_recording_or_a_corpus(model, corpus, acorns):
    model.save("model.zip")
    options = "--every-ms", 250, "--window-ms", 500
    _, one, _ = acorns("recognise", "model.zip", "wav/bal_01_0.wav", *options)
    assert pd.read_csv(io.StringIO(one)).time_ms.tolist() == [250, 500]
    assert acorns("recognise", "model.zip", "recordings.csv", *options, "-o", "all.csv")[0] == 0
    assert pd.read_csv("all.csv").groupby("time_ms").size().tolist() == [4, 4]
    assert acorns("recognise", "model.zip", "wav/bal_01_0.wav", "--window-ms", 500)[0] == 2


def test_test_speech_changes_the_tests_and_not_the_training(toy):
    is_b = (toy.utterances.speaker == "B") & (toy.utterances.split == "test")
    usual = run_experiment(toy).query("speaker == 'B'").reset_index(drop=True)
    pd.testing.assert_frame_equal(run_experiment(toy, test_speech=toy.select(is_b)), usual)
    stranger = Speech(toy.utterances[is_b].assign(speaker="Z"), 2 * toy.counts[is_b.to_numpy()])
    for tests, factor in [(toy.select(is_b), 1), (stranger, 2)]:  # the cache must tell them apart
        found = run_cohort(toy, conditions=["blocked"], seeds=[0], test_speech=tests)
        np.testing.assert_allclose(values(found), factor * values(usual), rtol=1e-5)
    assert set(found.speaker_status) == {"unheard"}


def test_other_recordings_need_the_same_codebooks_and_keywords(corpus, recordings):
    speech, design = encode(corpus, front_end=SMALL), Design(checkpoints=[12])
    recordings[:3].to_csv("new.csv", index=False)
    new = load_corpus("new.csv", test_only=True)
    tests = encode(new, codebooks=speech.codebooks)
    assert score(run_experiment(speech, condition=design, test_speech=tests)).n.item() == 3
    noisy = encode(degrade(corpus, snr_db=0), codebooks=speech.codebooks)
    assert "white noise at 0 dB" in run_experiment(speech, test_speech=noisy).attrs["test_corpus"]
    other = encode(corpus, front_end=replace(SMALL, codebook_seed=1))
    unknown = replace(tests, utterances=tests.utterances.assign(keyword="vis"))
    for call, message in [
        (lambda: run_experiment(speech, test_speech=other), "another front end"),
        (lambda: run_experiment(speech, test_speech=unknown), "'vis', which .* does not train"),
        (lambda: run_experiment(tests), "can only be test_speech"),
        (lambda: encode(new), "no training utterances to make codebooks"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
