"""Whole commands on users' files: large tables beside a bare `pandas.read_csv`, and a first run."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

import acornslib
from acornslib.files.tables import MAX_BYTES

from .timing import ACORNS, cost_of, report

WINDOW = ["--onset-ms", "0", "--window-ms", "300", "1800"]


def _activations() -> pd.DataFrame:
    speech = acornslib.encode(acornslib.load_corpus("synthetic"))
    return acornslib.run_cohort(speech, conditions="blocked", seeds=range(10))[:400_000]


def _peekbank() -> pd.DataFrame:
    """200 children, 30 trials each, and 6 seconds at 40 Hz."""
    child, trial, step = (index.ravel() for index in np.indices((200, 30, 240)))
    looks = np.random.default_rng(0).choice(["target", "distractor", "missing"], len(step) // 20)
    columns = {"administration_id": child, "trial_id": trial, "t_norm": 25 * step - 2000}
    return pd.DataFrame(columns).assign(aoi=np.repeat(looks, 20))


def _eyetrackingr() -> pd.DataFrame:
    rows, rng = _peekbank(), np.random.default_rng(0)
    columns = {
        "ParticipantName": "child" + rows.administration_id.astype(str),
        "Age": 18 + rows.administration_id / 32,
        "Trial": "word" + rows.trial_id.astype(str),
        "TimeFromTrialOnset": rows.t_norm,
        "GazeX": rng.uniform(0, 1920, len(rows)).round(2),
        "GazeY": rng.uniform(0, 1080, len(rows)).round(2),
        "TrackLoss": rows.aoi == "missing",
        "AOI": rows.aoi.map({"target": "Left", "distractor": "Right", "missing": "TrackLoss"}),
        "Target": np.where(rows.trial_id % 2, "Left", "Right"),
    }
    return pd.DataFrame(columns)


TABLES = {
    "score, 400,000 rows": (_activations, ["score", "--by", "seed,n_trained,speaker"]),
    "gaze, 1.44 million samples as Peekbank's": (_peekbank, ["gaze", *WINDOW]),
    "gaze, 1.44 million samples as eyetrackingR's": (_eyetrackingr, ["gaze", *WINDOW]),
}


def tables() -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/table.csv"
        bare = [sys.executable, "-c", f"import pandas; pandas.read_csv({file!r})"]
        for name, (make, command) in TABLES.items():
            make().to_csv(file, index=False)
            rounds = [(*cost_of(ACORNS, *command, file), *cost_of(*bare)) for _ in range(7)]
            cpu, peak, bare_cpu, bare_peak = map(statistics.median, zip(*rounds, strict=True))
            time_cost = f"{cpu:6.2f} s of CPU {cpu / bare_cpu:4.1f}x"
            report(f"acorns {name}", f"{time_cost} {peak:6.0f} MB {peak / bare_peak:4.1f}x")


def peekbank() -> None:
    """It needs the data: under `ACORNS_DATA`, or downloaded by the first of the rounds."""
    with tempfile.TemporaryDirectory() as folder:
        command = ACORNS, "gaze", "peekbank", *WINDOW, "-o", f"{folder}/trials.csv"
        cpu, peak = map(statistics.median, zip(*(cost_of(*command) for _ in range(3)), strict=True))
    report("acorns gaze, all of Peekbank", f"{cpu:6.1f} s of CPU {peak:6.0f} MB")


def limit() -> None:
    """Repeat each table, under other names in its first column, until it is at the limit."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "table.csv")
        for name, (make, command) in TABLES.items():
            header, body = make().to_csv(index=False).encode().split(b"\n", 1)
            lines = body.splitlines(keepends=True)
            with file.open("wb") as target:
                target.write(header + b"\n")
                for copy in range(MAX_BYTES // (len(body) + 3 * len(lines))):
                    target.write((b"%02d-" % copy).join([b"", *lines]))
            cpu, peak = cost_of(ACORNS, *command, str(file))
            what = f"acorns {name.partition(',')[0]} on {file.stat().st_size / 1e6:.0f} MB"
            report(f"{what}{name.partition('samples')[2]}", f"{cpu:6.1f} s of CPU {peak:6.0f} MB")


def first_run() -> None:
    """Run 72 clips of one's own, with nothing compiled or cached, and then 72 others."""
    corpus = acornslib.load_corpus("synthetic")
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"ACORNS_CACHE": f"{folder}/c", "NUMBA_CACHE_DIR": f"{folder}/n"}
        for seed, when in enumerate(["The first run after installing", "A later one"]):
            rows = corpus.utterances.query("speaker in ['A', 'B']").drop(columns="split")
            rows = rows.groupby(["speaker", "keyword"]).sample(4, random_state=seed)
            for row, name in rows.utterance.items():
                soundfile.write(f"{folder}/{name}.wav", *corpus.audio(row))
            rows.assign(path=rows.utterance + ".wav").to_csv(f"{folder}/m.csv", index=False)
            start = time.perf_counter()
            cost_of(ACORNS, "run", f"{folder}/m.csv", "-o", f"{folder}/r.csv", env=environment)
            report(f"{when}, on {len(rows)} new clips", f"{time.perf_counter() - start:8.1f} s")
