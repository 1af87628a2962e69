"""Stores a release's files: `python tests/released/make.py FOLDER`, with that release installed.

It writes one small file of each format, and what the release answered on each. The recordings are
tones, the looks are random, and the sweep's speech is synthetic (text-to-speech).
"""

import itertools
import os
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import papermill
import soundfile

import acornslib
from acornslib.cli import main

TINY = ["--set", "codebook_sizes=6,6,6", "--set", "rank=8"]
SMALL = [*TINY, "--set", "memory=2", "--set", "checkpoints=4,12"]
JOINT = [*TINY, "--set", "memory=5", "--set", "checkpoints=4,10", "--learner", "joint"]
MANIFESTS = {"model": "manifest.csv", "joint": "several.csv"}  # of each saved model
SWEEP = """condition: [blocked, mixed]
n_seeds: 2
set: {n_train: 72, checkpoints: [40]}
thresholds: [0, 0.2]
"""
GAZE = ["gaze", "ichart.txt", "--onset-ms", "0", "--window-ms", "300", "1800"]
CHAPTER = [
    "# Parameters\nn_rows: int = 3  # The length of the table\nrecompute: bool = False",
    """import pandas as pd
from acornslib import notebook

chapter = notebook.start(globals(), "mine")""",
    """def thirds():
    return pd.DataFrame({"speaker": "01", "share": [n / 3 for n in range(n_rows)]})

table = chapter.stored("thirds", thirds)""",
]


def record_tones():
    rows, time = [], np.arange(2400) / 8000
    for number, speaker in enumerate(["01", "anna"]):
        rng, clips = np.random.default_rng(number), []
        for keyword, take in itertools.product(["bal", "koe"], range(4)):
            hz = (300 if keyword == "bal" else 900) * rng.uniform(0.95, 1.05)
            start = round(0.3 * len(clips), 1)
            clips.append(0.3 * np.sin(2 * np.pi * (hz + 400 * time) * time))
            rows.append([f"{speaker}.flac", speaker, keyword, start, round(start + 0.3, 1), take])
        soundfile.write(f"{speaker}.flac", np.concatenate(clips), 8000)
    columns = ["path", "speaker", "keyword", "start_s", "end_s", "take"]
    manifest = pd.DataFrame(rows, columns=columns)
    manifest.to_csv("manifest.csv", index=False)
    manifest.loc[manifest["take"] >= 2, "keyword"] = "bal|koe"
    manifest.to_csv("several.csv", index=False)


def code_looks():
    rng, times, rows = np.random.default_rng(0), np.arange(-500, 2500, 100), []
    for child, trial in itertools.product(range(6), range(6)):
        looks = rng.choice(["1", "0", "0.5", "."], 6, p=[0.55, 0.3, 0.05, 0.1]).repeat(5)
        rows.append([child, 24, trial, ["easy", "hard"][trial % 2], *looks])
    columns = ["Sub Num", "Months", "Tr Num", "Condition", *(f"F{ms}" for ms in times)]
    pd.DataFrame(rows, columns=columns).to_csv("ichart.txt", sep="\t", index=False)


def acorns(*words):
    assert main(words) == 0


def store_files():
    record_tones()
    acorns("run", "manifest.csv", "-o", "activations.csv", "--save-order", "order.csv", *SMALL)
    acorns("run", "manifest.csv", "-o", "activations.parquet", "--save-model", "model.zip", *SMALL)
    acorns("run", "several.csv", "-o", "joint.parquet", "--save-model", "joint.zip", *JOINT)
    Path("sweep.yml").write_text(SWEEP)
    acornslib.sweep("sweep.yml", "sweep")
    code_looks()
    acorns(*GAZE, "-o", "trials.csv")


def analyses():
    """Call the functions on gaze, statistics and time, as a user's program would."""
    trials = acornslib.read_activations("trials.csv")
    samples = acornslib.read_looks("ichart.txt", onset_ms=0)
    bins = acornslib.read_gaze("ichart.txt", onset_ms=0, window_ms=(0, 2000), bin_ms=500)
    scores = acornslib.score(bins, by=["condition", "participant", "time_ms"])
    contrast = {"between": "condition", "levels": ["easy", "hard"], "over": "participant"}
    model, corpus = acornslib.Model.load("model.zip"), acornslib.load_corpus("manifest.csv")
    speech = acornslib.encode(corpus, codebooks=model.codebooks)
    return {
        "trials": trials,
        "samples": samples,
        "bins": bins,
        "compared": acornslib.compare(trials, **contrast),
        "course": acornslib.time_course(bins, by="condition"),
        "switches": acornslib.onset_contingent(bins),
        "means": acornslib.stats.mean_ci(scores, "crisp", by="time_ms", over="participant"),
        "contrasts": acornslib.stats.contrast(scores, "fuzzy", by="time_ms", **contrast),
        "clusters": acornslib.stats.cluster_test(scores, "fuzzy", alpha=0.5, **contrast),
        "moments": acornslib.listen(model, corpus.select([0, 5]), every_ms=100),
        "cohort": acornslib.run_cohort(speech, seeds=[0], settings=acornslib.Settings(rank=8)),
    }


def recognitions(name):
    """Ask a saved model about a recording, and ask again after it has learned more."""
    model, corpus = acornslib.Model.load(f"{name}.zip"), acornslib.load_corpus(MANIFESTS[name])
    at_first = model.recognise("anna.flac", end_s=0.3)
    model.learn(acornslib.encode(corpus, codebooks=model.codebooks))
    answer = "recognised" if name == "model" else f"{name}_recognised"
    return {answer: at_first, f"{answer}_later": model.recognise("anna.flac", end_s=0.3)}


def store_answers():
    Path("answers").mkdir()
    activations = acornslib.read_activations("activations.csv")
    answers = {
        "utterances": acornslib.load_corpus("manifest.csv").utterances,
        "sweep": pd.read_parquet("sweep/thresholds.parquet"),
        "scores": acornslib.score(activations, by=["n_trained", "speaker"], theta_abs=0.6),
        "responses": acornslib.responses(activations),
        "joint_scores": acornslib.score(
            acornslib.read_activations("joint.parquet"), by="n_trained"
        ),
        **analyses(),
    }
    for name in MANIFESTS:
        answers |= recognitions(name)
    for name, table in answers.items():
        table.attrs = {}
        table.to_parquet(f"answers/{name}.parquet", index=False)


def store_a_result():
    """Store the table of a chapter of one's own, as `make results` does."""
    cells = [nbformat.v4.new_code_cell(source) for source in CHAPTER]
    chapter = nbformat.v4.new_notebook(cells=cells)
    os.environ["ACORNS_RESULTS_OUT"] = "results"
    papermill.execute_notebook(chapter, None, kernel_name="python3", language="python")


def interrupt_sweep():
    """Leave the folder as a sweep that was killed after two of its four runs leaves it."""
    for file in [*Path("sweep").glob("*.parquet"), *sorted(Path("sweep/runs").iterdir())[2:]]:
        file.unlink()
    Path("sweep/.lock").unlink(missing_ok=True)


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    store_files()
    store_answers()
    store_a_result()
    interrupt_sweep()
