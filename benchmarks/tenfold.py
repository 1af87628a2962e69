"""A usual study and one ten times as large, from raw files to trials and to the report."""

import contextlib
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from .looks import N_CHILDREN, ichart
from .timing import ACORNS, cost_of, report

N_TRIALS, N_SAMPLES = 24, 1390  # for each child: 600 children have 20 million samples
AREAS = {"left": [0.05, 0.25, 0.4, 0.75], "right": [0.6, 0.25, 0.95, 0.75]}
STUDY = {"window_ms": [300, 1800], "participants": "children.csv", "exclude": "include=no"}
TRACKED = {
    "onset_ms": "onset_ms",
    "trials": "sheet.csv",
    "columns": "time:clock,x:x_left+x_right,y:y_left+y_right",
    "lost": -1,
    "areas": AREAS,
}


def _raw_ichart(n_children: int) -> dict[str, object]:
    """As DataWiz writes it: a header for each child, with no heading before `F0`."""
    chart = ichart(n_children)
    header = [" " if name.startswith("F-") else name for name in chart]
    with Path("raw.txt").open("w") as file:
        for _, rows in chart.groupby("Sub Num"):
            rows.to_csv(file, sep="\t", header=header, index=False)
    return {"gaze": "raw.txt", "onset_ms": 0}


def _session() -> pd.DataFrame:
    """One child at 300 Hz, with both eyes."""
    rng, n = np.random.default_rng(0), N_TRIALS * N_SAMPLES
    trial, step = np.divmod(np.arange(n), N_SAMPLES)
    rows = pd.DataFrame({"trial": trial + 1, "clock": (6000 * trial + step * 10 / 3).round(1)})
    place = rng.choice([0.2, 0.5, 0.8], n // 120 + 1).repeat(120)[:n]
    for eye in ("left", "right"):
        is_lost = rng.random(n) < 0.1
        for axis, middle in (("x", place), ("y", 0.5)):
            rows[f"{axis}_{eye}"] = np.where(is_lost, -1, rng.normal(middle, 0.04, n).round(4))
    return rows


def _tracked(n_children: int, is_one_file: bool) -> dict[str, object]:
    """The children share their looks, and differ in where the target is."""
    child, trial = np.indices((n_children, N_TRIALS)).reshape(2, -1)
    sheet = {"participant": child, "trial": trial + 1, "onset_ms": 6000 * trial + 1500}
    sheet["target"] = np.random.default_rng(0).choice(["L", "R"], len(trial))
    sheet["condition"] = np.where(trial % 2, "easy", "hard")
    pd.DataFrame(sheet).to_csv("sheet.csv", index=False)
    header, *lines = _session().to_csv(index=False).encode().splitlines(keepends=True)
    if not is_one_file:
        for each in range(n_children):
            Path(f"{each}.gaze").write_bytes(b"".join([header, *lines]))
        return {"gaze": "*.gaze", **TRACKED}
    with Path("all.csv").open("wb") as file:
        file.write(b"participant," + header)
        for each in range(n_children):
            file.write((b"%d," % each).join([b"", *lines]))
    return {"gaze": "all.csv", **TRACKED}


def _flags(settings: dict[str, object]) -> list[str]:
    flags = [str(settings["gaze"]), "--window-ms", "300", "1800"]
    for name in settings.keys() - {"gaze", "window_ms", "areas"}:
        flags += [f"--{name.replace('_', '-')}", str(settings[name])]
    for name, corners in AREAS.items() if "areas" in settings else ():
        flags += ["--area", name, *map(str, corners)]
    return flags


def _costs(write: Callable[[int], dict[str, object]], n_children: int) -> list[tuple[float, float]]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        children = pd.DataFrame({"participant": range(n_children)})
        children["include"] = np.where(children.participant % 20, "yes", "no")
        children.to_csv("children.csv", index=False)
        settings = write(n_children) | STUDY
        Path("study.yml").write_text(yaml.safe_dump(settings))
        return [
            cost_of(ACORNS, "gaze", *_flags(settings), "-o", "trials.csv"),
            cost_of(ACORNS, "report", "your-infants", "--settings", "study.yml", "-o", "r.html"),
        ]


def main() -> None:
    studies: dict[str, Callable[[int], dict[str, object]]] = {
        "600 children in a raw iChart": _raw_ichart,
        "20 million samples, a file for each child": lambda n: _tracked(n, is_one_file=False),
        "20 million samples in one file": lambda n: _tracked(n, is_one_file=True),
    }
    for name, write in studies.items():
        # The machine's speed drifts, so the usual study is timed on both sides of the large one.
        before, large, after = (_costs(write, times * N_CHILDREN) for times in (1, 10, 1))
        usual = np.mean([before, after], axis=0)
        for command, (less, _), (cpu, peak) in zip(("gaze", "report"), usual, large, strict=True):
            report(
                f"acorns {command}, {name}",
                f"{cpu:6.1f} s of CPU {cpu / less:4.1f}x {peak:6.0f} MB",
            )
