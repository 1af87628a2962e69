"""The files that the manual's examples read, today's and each release's."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from praatio import textgrid

from acornslib import load_corpus
from acornslib.files.corpora.audio import read_each

DUTCH = {"bath": "bad", "book": "boek", "bottle": "fles", "car": "auto", "shoe": "schoen"}
SPEAKERS = {"A": "anna", "B": "bram", "C": "carla"}


def record_study():
    """Long recordings with TextGrids: three synthetic voices, five words, unequal counts."""
    corpus = load_corpus("synthetic")
    for folder in ("recordings", "clips"):
        Path(folder).mkdir()
    for s, (voice, speaker) in enumerate(SPEAKERS.items()):
        rows = corpus.utterances[corpus.utterances.keyword.isin(list(DUTCH))]
        rows = rows[rows.speaker == voice]
        rows = rows.groupby("keyword").sample(10 + 2 * s, random_state=0)[s:]
        audio = dict(read_each([corpus.clips[row] for row in rows.index]))
        clips = [audio[position] for position in range(len(rows))]
        times = np.cumsum([0, *map(len, clips)]) / 16_000
        labels = [f"kijk, een {DUTCH[keyword]}" for keyword in rows.keyword]
        grid = textgrid.Textgrid()
        grid.addTier(
            textgrid.IntervalTier("utterances", list(zip(times, times[1:], labels, strict=False)))
        )
        grid.save(f"recordings/{speaker}_1.TextGrid", "long_textgrid", includeBlankSpaces=True)
        soundfile.write(f"recordings/{speaker}_1.wav", np.concatenate(clips), 16_000)
        soundfile.write(f"clips/{DUTCH[rows.keyword.iloc[0]]}_{speaker}_1.wav", clips[0], 16_000)
    shutil.copy("clips/bad_anna_1.wav", "new.wav")


def write_a_session():
    """Two trials as a tracker, a coder and a stream of messages have them: left, and then right."""
    clock = np.arange(0, 12_000, 20)
    x = np.where(clock < 6000, 0.2, 0.8)
    eyes = {"Clock": clock, "LeftX": x, "LeftY": 0.5, "RightX": -1, "RightY": -1}
    pd.DataFrame(eyes).to_csv("anna.tsv", sep="\t", index=False)
    frames = {"Frame": range(360), "Look": ["right"] * 180 + ["left"] * 180}
    pd.DataFrame(frames).to_csv("video.csv", index=False)
    messages = {"time": [0, 3000, 6000, 9000]}
    messages["message"] = ["TRIAL left", "WORD", "TRIAL right", "WORD"]
    rows = pd.concat([pd.DataFrame(messages), pd.DataFrame({"time": clock, "x": x, "y": 0.5})])
    rows.sort_values("time", kind="stable").to_csv("export.csv", index=False)


def write_samples():
    """The same looks in Peekbank's layout and in eyetrackingR's."""
    rows = [
        (c, t, ms, ["target", "distractor"][ms // 250 % 3 == c])
        for c in range(3)
        for t in range(2)
        for ms in range(0, 2000, 25)
    ]
    looks = pd.DataFrame(rows, columns=["administration_id", "trial_id", "t_norm", "aoi"])
    looks.to_csv("aoi_timepoints.csv", index=False)
    looks.set_axis(["ParticipantName", "Trial", "TimeFromTrialOnset", "AOI"], axis=1).assign(
        Trial=looks.trial_id.map({0: "FamiliarCow", 1: "FamiliarSpoon"}),
        TimeFromTrialOnset=looks.t_norm + 15500,
        AOI=looks.aoi.map({"target": "Animate", "distractor": "Inanimate"}),
    ).to_csv("looks.csv", index=False)


def write_children():
    Path("children.csv").write_text(
        "child,include\n" + "".join(f"{n},{n > 0}\n" for n in range(10))
    )
