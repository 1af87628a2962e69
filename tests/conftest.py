import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pooch
import pytest
import soundfile
from hypothesis import settings

import acornslib
from acornslib.cli import main
from acornslib.files.corpora import caregiver, fsdd
from acornslib.files.download import local_copy
from acornslib.gaze.files import peekbank, sources

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
if os.environ.get("ACORNS_DATA"):  # tests change folder
    os.environ["ACORNS_DATA"] = str(Path(os.environ["ACORNS_DATA"]).absolute())

SOURCES = {
    "caregiver-y2": [caregiver.FRAMES, caregiver.TRANSCRIPTS],
    "fsdd": [fsdd.ARCHIVE],
    "children": [sources.NAMED[sources.EYETRACKINGR]],
    "pomper": [sources.NAMED["datawiz:pomper_saffran_2016"]],
    "peekbank": list(peekbank.sources().values()),
}


def needs(data):
    if not all(map(local_copy, SOURCES.get(data, []))):
        pytest.skip(f"{data} is not under ACORNS_DATA, and tests never download")


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, cache, tmp_path):
    """Each test has its own folder, none touches the user's cache, and none can download."""
    retrieve = pooch.retrieve

    def from_loopback(url, *args, **kwargs):
        assert url.startswith("http://127.0.0.1:")
        return retrieve(url, *args, **kwargs)

    monkeypatch.setattr(pooch, "retrieve", from_loopback)
    monkeypatch.setenv("ACORNS_CACHE", str(cache))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def synthetic():
    return acornslib.encode(acornslib.load_corpus("synthetic"))


def toy_speech(n_train=12, speakers="ABC", keywords=("ball", "cow", "shoe"), n_test=4):
    """Counts in which each keyword, and each speaker, favours dimensions of its own."""
    rng, rows, counts = np.random.default_rng(0), [], []
    for (s, speaker), (k, keyword) in itertools.product(enumerate(speakers), enumerate(keywords)):
        rates = np.full(120, 0.3)
        rates[8 * k : 8 * k + 8] = 12
        rates[80 + 8 * s : 88 + 8 * s] = 6
        n = n_train[k] if isinstance(n_train, tuple) else n_train
        rows += [(speaker, keyword, split) for split in ["train"] * n + ["test"] * n_test]
        counts.append(rng.poisson(rates, (n + n_test, 120)))
    return acornslib.Speech(
        pd.DataFrame(rows, columns=["speaker", "keyword", "split"]), np.vstack(counts)
    )


@pytest.fixture(scope="session")
def toy():
    return toy_speech()


def sound(pitch=1, seed=0, seconds=0.5, rate=16_000):
    """A gliding chord with nothing above 4 kHz, so that every format and rate can hold it."""
    rng, t = np.random.default_rng(seed), np.arange(round(seconds * rate)) / rate
    tones = [
        np.sin(2 * np.pi * (hz * pitch + 200 * t) * t + rng.uniform(0, 6)) for hz in (210, 490, 870)
    ]
    return 0.2 * np.sum(tones, axis=0)


@pytest.fixture
def recordings(tmp_path):
    """A valid manifest as a table, with its audio in `wav/`. Row 2 of the file is index 0."""
    (tmp_path / "wav").mkdir()
    rows = []
    for n, (speaker, keyword, take) in enumerate(
        itertools.product(["01", "anna"], ["bal", "koe"], range(4))
    ):
        path = f"wav/{keyword}_{speaker}_{take}.wav"
        soundfile.write(tmp_path / path, sound(1 if keyword == "bal" else 2.5, n), 16_000)
        rows.append({"path": path, "speaker": speaker, "keyword": keyword})
    return pd.DataFrame(rows)


def write_ichart(conditions=("easy", "hard"), first_ms=-500, n_children=10):
    """Children who turn to the target at 600 ms in the first condition, and 1,200 in others."""
    rng, times, rows = np.random.default_rng(0), np.arange(first_ms, 2500, 100), []
    for child, trial in itertools.product(range(n_children), range(12)):
        kind = trial % len(conditions)
        turns = times >= rng.normal(1200 if kind else 600, 200)
        looks = np.where(turns, rng.random() < 0.9, rng.random() < 0.3).astype(int)
        rows.append([child, 24, trial, conditions[kind], *looks])
    columns = ["Sub Num", "Months", "Tr Num", "Condition", *(f"F{ms}" for ms in times)]
    pd.DataFrame(rows, columns=columns).to_csv("ichart.txt", sep="\t", index=False)


def load(manifest):
    manifest.to_csv("recordings.csv", index=False)
    return acornslib.load_corpus("recordings.csv")


@pytest.fixture
def acorns(capsys):
    """Run the command in this process, and return its exit status, stdout and stderr."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
