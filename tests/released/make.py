"""Freezes a release: `python tests/released/make.py FOLDER`, with that release installed.

It writes one small file of each format, what the release read from each, and its interface.
The recordings are tones, and the sweep's speech is synthetic (text-to-speech).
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


def acorns(*words):
    assert main(words) == 0


def store_files():
    record_tones()
    small = [word for option in SMALL for word in ("--set", option)]
    acorns("run", "manifest.csv", "-o", "activations.csv", *small)
    acorns("run", "manifest.csv", "-o", "activations.parquet", "--save-model", "model.zip", *small)
    Path("sweep.yml").write_text(SWEEP)
    acornslib.sweep("sweep.yml", "sweep")


def store_answers():
    Path("answers").mkdir()
    answers = {
        "utterances": acornslib.load_corpus("manifest.csv").utterances,
        "sweep": pd.read_parquet("sweep/thresholds.parquet"),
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


def interrupt_sweep():
    """Leave the folder as a sweep that was killed after two of its four runs leaves it."""
    for file in [*Path("sweep").glob("*.parquet"), *sorted(Path("sweep/runs").iterdir())[2:]]:
        file.unlink()
    Path("sweep/.lock").unlink(missing_ok=True)


def store_interface():
    options = [acornslib.FrontEnd(), acornslib.Settings(), acornslib.Design()]
    interface = {
        "names": public_names(),
        "flags": flags(make_parser()),
        "options": {k: v for each in options for k, v in dataclasses.asdict(each).items()},
        "chapters": {p.stem: declared_parameters(p) for p in sorted(BOOK.glob("*.ipynb"))},
    }
    for name, entries in interface.items():
        lines = ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in entries.items())
        Path(f"{name}.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    store_files()
    store_answers()
    interrupt_sweep()
    store_interface()
