import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from acornslib import InputError, Notice, load_corpus
from acornslib.files.corpora.audio import Clip, ClipReader

from ...conftest import load, sound


def heard(path, *rest):
    with ClipReader() as reader:
        return reader.read(Clip(Path(path), *rest))


def faults(manifest):
    with pytest.raises(InputError) as error:
        load(manifest)
    return str(error.value)


def test_a_plain_manifest_gets_ids_and_a_fixed_stratified_split(recordings):
    rows = load(recordings.assign(age="1,5", code="007")).utterances
    assert list(rows) == ["utterance", "speaker", "keyword", "split", "age", "code"]
    assert (rows.speaker[0], rows.age[0], rows.code[0]) == ("01", 1.5, "007")
    assert rows.query("split == 'test'").groupby(["speaker", "keyword"]).size().tolist() == [1] * 4
    assert rows.split.equals(load(recordings).utterances.split)


def test_paths_count_from_the_manifest_whatever_their_slashes(recordings, tmp_path, monkeypatch):
    expected = load(recordings).digest
    load(recordings.assign(path=recordings.path.str.replace("/", "\\")))
    monkeypatch.chdir(tmp_path / "wav")
    assert load_corpus("../recordings.csv").digest == expected


@pytest.mark.parametrize(
    ("name", "subtype", "rate"),
    [
        *(("a.wav", subtype, 44_100) for subtype in ("PCM_16", "PCM_24", "PCM_32", "FLOAT")),
        ("a.flac", None, 48_000),
        ("a.mp3", None, 44_100),
        ("a.ogg", None, 22_050),
        ("a.aiff", None, 8000),
        ("a.nist", None, 16_000),
    ],
)
def test_formats_read_alike_and_are_refused_when_cut_off(name, subtype, rate):
    mono = sound(seconds=4, rate=rate)
    soundfile.write(name, np.c_[mono, mono / 2], rate, subtype)
    assert np.corrcoef(heard(name, 1, 1.5), sound(seconds=4)[16_000:24_000])[0, 1] > 0.99
    data = Path(name).read_bytes()
    Path(name).write_bytes(data[: 3 * len(data) // 4])
    with pytest.raises(InputError, match=r"cut off|damaged"):
        heard(name)


def test_channels_that_cancel_can_be_chosen(recordings):
    soundfile.write(recordings.path[0], np.c_[sound(), -sound()], 16_000)
    assert "row 2: the channels of bal_01_0.wav cancel" in faults(recordings)
    assert load(recordings.assign(channel=1)).seconds[0] == 0.5
    assert "row 3: channel is 2, but bal_01_1.wav has 1" in faults(recordings.assign(channel=2))


def test_every_fault_is_listed_at_once(recordings):
    paths = recordings.path
    soundfile.write(paths[0], np.zeros(8000), 16_000)
    soundfile.write(paths[1], np.r_[sound(), np.nan], 16_000, "FLOAT")
    Path(paths[2]).write_bytes(b"")
    soundfile.write(paths[3], sound(seconds=0.03), 16_000)
    Path(paths[4]).unlink()
    Path("phone.m4a").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(99))
    shutil.copy(paths[8], paths[9])
    recordings = recordings.assign(
        split="train", utterance=[f"u{n}" for n in range(16)], end_s=np.nan, act_x=1
    )
    for row, column, value in [
        (5, "path", "phone.m4a"),
        (6, "end_s", 500),
        (7, "speaker", ""),
        (9, "split", "test"),
        (10, "utterance", "u0"),
        (11, "split", "tset"),
        (12, "keyword", "schoen"),
        (12, "split", "test"),
        (13, "keyword", " | "),
        (14, "end_s", -1),
    ]:
        recordings.loc[row, column] = value
    found = faults(recordings)
    for expected in [
        "row 2: the clip of bal_01_0.wav is silent",
        "row 3: bal_01_1.wav holds samples that are NaN",
        "row 4: bal_01_2.wav is empty",
        "row 5: the clip of bal_01_3.wav lasts 0.03 s",
        "row 6: there is no file",
        'ffmpeg -i "phone.m4a"',
        "row 8: end_s is 500, but koe_01_2.wav lasts 0.5 s. Are the times in milliseconds?",
        "row 9: speaker is empty",
        "row 11: this test clip of bal_anna_1.wav has the same audio as training row 10",
        "row 12: the utterance 'u0' is also in row 2",
        "row 13: split is 'tset'. Did you mean 'test'?",
        "row 14: the keyword 'schoen' has no training token",
        "row 15: keyword is empty",
        "row 16: end_s is '-1.0'. It must come after start_s",
        "the column 'act_x' would clash",
    ]:
        assert expected in found


def test_a_slight_overrun_is_clipped(recordings):
    assert load(recordings.assign(start_s=0.1, end_s=0.55)).seconds[0] == pytest.approx(0.4)


def test_overlapping_clips_cannot_be_in_both_splits(recordings):
    extra = recordings[:1].assign(split="test", start_s=0.2)
    assert "row 2: start_s is ''. Other rows" in faults(
        pd.concat([recordings.assign(split="train"), extra])
    )
    recordings["start_s"] = 0
    assert "same audio as training row 2" in faults(
        pd.concat([recordings.assign(split="train"), extra])
    )


def test_a_rate_that_differs_by_speaker_is_noticed(recordings):
    for n, path in enumerate(recordings.path[8:]):
        soundfile.write(path, sound(seed=n, rate=8000), 8000)
    for _ in ("fresh", "cached"):
        with pytest.warns(Notice, match="01 16000 Hz; anna 8000 Hz"):
            load(recordings)


def test_stray_punctuation_in_a_keyword_is_noticed(recordings):
    recordings.loc[0, "keyword"] = "bal."
    with pytest.warns(Notice, match="differ only in punctuation"):
        load(recordings)


def test_memory_follows_the_clip_and_not_the_file():
    with soundfile.SoundFile("hour.wav", "w", 16_000, 1) as file:
        minute = sound(seconds=60)
        for _ in range(60):
            file.write(minute)
    tracemalloc.start()
    assert len(heard("hour.wav", 3500, 3501)) == 16_000
    with pytest.raises(InputError, match="must last"):
        heard("hour.wav")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000
