"""Time whole commands on infants' looks: a file for each child, and a new rule on Peekbank."""

import contextlib
import functools
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from .reading import WINDOW
from .timing import ACORNS, cost_of, report, side_by_side

N_CHILDREN, N_TRIALS = 60, 16
RULE = """def late(looks, window_ms):
    return looks.share(window_ms[0] + 500, window_ms[1])
"""


def ichart(n_children: int = N_CHILDREN) -> pd.DataFrame:
    """Make random looks, in iCoder's usual columns, and 210 frames at 30 a second."""
    rng = np.random.default_rng(0)
    child, trial = np.indices((n_children, N_TRIALS)).reshape(2, -1)
    about = {
        "Sub Num": child,
        "Months": 18 + child % 12,
        "Sex": np.where(child % 2, "F", "M"),
        "Order": np.where(child % 3, "A", "B"),
        "Tr Num": trial + 1,
        "Prescreen Notes": np.where(rng.random(len(trial)) < 0.02, "Inattentive", ""),
        "L-image": np.where(trial % 2, "ball", "cow"),
        "C-image": "",
        "R-image": np.where(trial % 2, "cow", "ball"),
        "Target Side": np.where(trial % 4 < 2, "l", "r"),
        "Target Image": np.where((trial + 1) % 4 < 2, "cow", "ball"),
        "Condition": np.where(trial < 8, "easy", "hard"),
        "CritOnSet": 2000,
        "Response": rng.choice(["T", "D", "A"], len(trial)),
        "First Shift Gap": rng.integers(2, 9, len(trial)),
        "RT": rng.integers(200, 2000, len(trial)),
        "CritOffSet": 2600,
    }
    looks = rng.choice(["1", "0", ".", "-"], (len(trial), 21), p=[0.55, 0.3, 0.1, 0.05])
    frames = [f"F{round(n * 100 / 3)}" for n in range(-60, 150)]
    return pd.DataFrame(about).join(pd.DataFrame(looks.repeat(10, axis=1), columns=frames))


def per_child() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        chart = ichart()
        chart.to_csv("all.txt", sep="\t", index=False)
        for child, rows in chart.groupby("Sub Num"):
            rows.to_csv(f"{child}.txt", sep="\t", index=False)
        files = [f"{child}.txt" for child in range(N_CHILDREN)]

        def gaze(*sources: str) -> None:
            cost_of(ACORNS, "gaze", *sources, *WINDOW, "-o", "trials.csv")

        def your_infants(*sources: str) -> None:
            settings = "--set", f"gaze=[{','.join(sources)}]", "--set", "onset_ms=0"
            cost_of(ACORNS, "report", "your-infants", *settings, "-o", "report.html")

        for name, command in {"gaze": gaze, "report your-infants": your_infants}.items():
            both = {"one": ["all.txt"], "many": files}
            works = {n: functools.partial(command, *sources) for n, sources in both.items()}
            one, many = side_by_side(works, n_rounds=3).values()
            what = f"acorns {name}, {N_CHILDREN} iCharts against one"
            report(what, f"{many:6.1f} s against {one:4.1f} s {many / one:4.1f}x")


def new_rule() -> None:
    """Time a new rule on Peekbank, which must be downloaded or under an absolute `ACORNS_DATA`."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("mine.py").write_text(RULE)
        start = time.perf_counter()
        _, peak = cost_of(ACORNS, "report", "peekbank", "--set", "rules=mine:late", "-o", "r.html")
        seconds = time.perf_counter() - start
    report("acorns report peekbank, with a new rule", f"{seconds:6.1f} s {peak:6.0f} MB")
