"""Freezes a release: `python tests/released/make.py FOLDER`, with that release installed.

It writes one small file of each format, what the release read from each, its interface, and a
reader's copies of two chapters. The recordings are tones, the looks are random, and the sweep's
speech is synthetic (text-to-speech).
"""

import argparse
import dataclasses
import inspect
import itertools
import json
import os
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import papermill
import soundfile

import acornslib
from acornslib.cli import main, make_parser

BOOK = Path(acornslib.__file__).parents[1] / "book"
SMALL = ["codebook_sizes=6,6,6", "rank=8", "memory=2", "checkpoints=4,12"]
SWEEP = """condition: [blocked, mixed]
n_seeds: 2
set: {n_train: 72, checkpoints: [40]}
thresholds: [0, 0.2]
"""
GAZE = ["gaze", "ichart.txt", "--onset-ms", "0", "--window-ms", "300", "1800"]
COPIES = {
    "your-infants": {"gaze": "ichart.txt", "onset_ms": 0},
    "power": {"effects_points": 5, "n_trials": 4, "n_infants": 16, "n_cluster_studies": 10},
}


def arguments_of(function):
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def public_names():
    """Give every public function, class and method with its arguments, and other members."""
    found = {}
    for name in acornslib.__all__:
        value = getattr(acornslib, name)
        if inspect.ismodule(value):
            found |= {f"{name}.{each}": getattr(value, each) for each in value.__all__}
        else:
            found[name] = value
    for name, value in list(found.items()):
        if inspect.isclass(value):
            own = [member for member in vars(value) if not member.startswith("_")]
            found |= {f"{name}.{member}": getattr(value, member) for member in own}

    def takes_arguments(value):
        return callable(value) and not (inspect.isclass(value) and issubclass(value, Exception))

    return {name: arguments_of(v) if takes_arguments(v) else [] for name, v in found.items()}


def flags(parser):
    """Give every command's arguments: whether each is required, its default and its choices."""
    found = {}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                found |= flags(command)
        elif not isinstance(action, argparse._HelpAction):
            for flag in action.option_strings or [action.dest]:
                about = [action.required, str(action.default), list(action.choices or [])]
                found[f"{parser.prog} {flag}"] = about
    return found


def declared_parameters(notebook):
    cells = nbformat.read(notebook, 4).cells
    values = {}
    exec(next(c.source for c in cells if "parameters" in c.metadata.get("tags", [])), {}, values)
    return {name: value for name, value in values.items() if not name.startswith("__")}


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
    pd.DataFrame(rows, columns=columns).to_csv("manifest.csv", index=False)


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
    small = [word for option in SMALL for word in ("--set", option)]
    acorns("run", "manifest.csv", "-o", "activations.csv", *small)
    acorns("run", "manifest.csv", "-o", "activations.parquet", "--save-model", "model.zip", *small)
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
        "counted": acornslib.count_looks(samples, window_ms=(0, 500)),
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


def store_answers():
    Path("answers").mkdir()
    answers = {
        "utterances": acornslib.load_corpus("manifest.csv").utterances,
        "sweep": pd.read_parquet("sweep/thresholds.parquet"),
        **analyses(),
    }
    activations, model = (
        acornslib.read_activations("activations.csv"),
        acornslib.Model.load("model.zip"),
    )
    answers["scores"] = acornslib.score(activations, by=["n_trained", "speaker"], theta_abs=0.6)
    answers["responses"] = acornslib.responses(activations)
    answers["recognised"] = model.recognise("anna.flac", end_s=0.3)
    model.learn(acornslib.encode(acornslib.load_corpus("manifest.csv"), codebooks=model.codebooks))
    answers["recognised_later"] = model.recognise("anna.flac", end_s=0.3)
    for name, table in answers.items():
        table.attrs = {}
        table.to_parquet(f"answers/{name}.parquet", index=False)


def answer_of(copy, parameters):
    cells = papermill.execute_notebook(copy, None, parameters, progress_bar=False).cells
    return next(c.outputs[0].data["text/markdown"] for c in cells if "answer" in c.metadata.tags)


def copy_chapters():
    """Each copy has a variable of the reader's own, and keeps the answer that it gave her."""
    Path("copies").mkdir()
    for name, parameters in COPIES.items():
        notebook, copy = nbformat.read(BOOK / f"{name}.ipynb", 4), f"copies/{name}.ipynb"
        code = [cell for cell in notebook.cells if cell.cell_type == "code"]
        for cell in code:
            cell.outputs, cell.execution_count = [], None
        code[0].source += '\nmy_lab = "ours"'
        nbformat.write(notebook, copy)
        notebook.metadata["run"] = {"parameters": parameters, "answer": answer_of(copy, parameters)}
        nbformat.write(notebook, copy)


def interrupt_sweep():
    """Leave the folder as a sweep that was killed after two of its four runs leaves it."""
    for file in [*Path("sweep").glob("*.parquet"), *sorted(Path("sweep/runs").iterdir())[2:]]:
        file.unlink()
    Path("sweep/.lock").unlink(missing_ok=True)


def stored_columns():
    files = sorted((BOOK.parent / "data" / "results").glob("*/*.parquet"))
    return {f"{file.parent.name}/{file.stem}": list(pd.read_parquet(file)) for file in files}


def store_interface():
    options = [acornslib.FrontEnd(), acornslib.Settings(), acornslib.Design()]
    interface = {
        "names": public_names(),
        "flags": flags(make_parser()),
        "options": {k: v for each in options for k, v in dataclasses.asdict(each).items()},
        "chapters": {p.stem: declared_parameters(p) for p in sorted(BOOK.glob("*.ipynb"))},
        "results": stored_columns(),
    }
    for name, entries in interface.items():
        lines = ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in entries.items())
        Path(f"{name}.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    store_files()
    store_answers()
    copy_chapters()
    interrupt_sweep()
    store_interface()
