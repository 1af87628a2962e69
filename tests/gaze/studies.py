"""One made-up study, written in every layout that is read."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd

from acornslib import read_gaze
from acornslib.gaze.files import peekbank

STEP_MS, FIRST_MS, END_MS = 25, -200, 1200
WINDOW = (100, 1000)
LOOKS = ["target", "distractor", "other", "missing"]
KEY = ["child", "trial"]


def one_trial(rng, child, trial, end_ms=END_MS):
    """Give looks of 100 ms, with one at each picture in the window."""
    times = np.arange(FIRST_MS, end_ms, STEP_MS)
    looks = rng.choice(LOOKS, len(times) // 4, p=[0.45, 0.3, 0.1, 0.15])
    looks[[5, 8]] = rng.permutation(LOOKS[:2])
    about = {"child": child, "trial": trial, "side": ["left", "right"][trial % 2]}
    return pd.DataFrame({**about, "time": times, "look": looks.repeat(4)})


def made_up(seed, n_children=4, n_trials=3):
    rng, children, trials = np.random.default_rng(seed), range(101, 101 + n_children), n_trials
    each = [one_trial(rng, child, n + 1) for child in children for n in range(trials)]
    return pd.concat(each, ignore_index=True)


def runs(study):
    """Give a row for each unbroken look, with its `length` in samples."""
    keys = study.drop(columns="time")
    each = study.groupby((keys != keys.shift()).any(axis=1).cumsum())
    return each.first().assign(length=each.size())


def sides(study):
    other = study.side.map({"left": "right", "right": "left"})
    return study.look.mask(study.look == "target", study.side).mask(
        study.look == "distractor", other
    )


def _named(study, child, trial, time, **columns):
    return pd.DataFrame({child: study.child, trial: study.trial, time: study.time, **columns})


def _ours(study):
    return _named(study, "participant", "trial", "time_ms", look=study.look), {}


def _eyetrackingr(study, **columns):
    columns = columns or {"AOI": sides(study).replace(["other", "missing"], "")}
    rows = _named(study, "ParticipantName", "Trial", "TimeFromTrialOnset", **columns)
    return rows.assign(TrackLoss=study.look == "missing", Target=study.side), {}


def _hits(study):
    return _eyetrackingr(study, Left=sides(study) == "left", Right=sides(study) == "right")


def _peekbank(study):
    rows = _named(study, "administration_id", "trial_id", "t_norm", aoi=study.look)
    return rows.join(study.filter(["length"])), {}


def _coordinates(study):
    x = sides(study).map({"left": 0.2, "right": 0.8, "other": 0.5, "missing": 1.4})
    rows = _named(study, "id", "trial", "t", x=x, y=0.3, Target=study.side)
    areas = {"left": [0, 0, 0.4, 1], "right": [0.6, 0, 1, 1]}
    return rows, {"columns": "participant:id,time:t,x:x,y:y", "areas": areas, "screen": "0,0,1,1"}


def _looks(study):
    looks = runs(study)
    rows = _named(looks, "participant", "trial", "time_ms", look=looks.look)
    return rows.assign(lasts=STEP_MS * looks.length), {"columns": "duration:lasts"}


def _sessions(study):
    """Give each child one clock, and no column of trials."""
    clock = study.time + 10_000 * study.trial
    rows = pd.DataFrame({"participant": study.child, "time_ms": clock, "look": study.look})
    sheet = study[KEY].drop_duplicates().assign(word_ms=lambda x: 10_000 * x.trial)
    return rows, {"trials": sheet, "onset_ms": "word_ms", "end_ms": END_MS}


def _codes(study):
    return study.look.map(dict(zip(LOOKS, ["1", "0", "0.5", "-"], strict=True)))


def _ichart(study):
    wide = study.assign(look=_codes(study)).pivot(index=KEY, columns="time", values="look")
    return wide.add_prefix("F").rename_axis(["Sub Num", "Tr Num"]).reset_index(), {}


def _peyecoder(study):
    return _named(study, "Sub Num", "Trial Number", "Time Centered", Accuracy=_codes(study)), {}


FILES = {
    "ours": _ours,
    "eyetrackingR": _eyetrackingr,
    "a column for each area": _hits,
    "Peekbank's": _peekbank,
    "run lengths": lambda study: _peekbank(runs(study)),
    "coordinates": _coordinates,
    "a row for each look": _looks,
    "whole sessions": _sessions,
    "iChart": _ichart,
    "peyecoder": _peyecoder,
}
LAYOUTS = [*FILES, "a dataset"]


def _as_dataset(study, monkeypatch):
    looks = runs(study).assign(look=lambda x: x.look.map(LOOKS.index))
    data = {
        "admins": [[child, None, child] for child in study.child.unique().tolist()],
        "trials": [[n, n, 1, 0] for n in study.trial.unique().tolist()],
        "trial_types": [[1, "", "", None, 1, 0]],
        "runs": [
            [*map(int, key), FIRST_MS, rows[["look", "length"]].to_numpy().tolist()]
            for key, rows in looks.groupby(KEY)
        ],
    }
    path = Path("data/peekbank/datasets/toy.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data))
    checksum = hashlib.sha256(path.read_bytes()).hexdigest()
    source = peekbank.Source("peekbank/datasets/toy.json", "", checksum)
    monkeypatch.setattr(peekbank, "sources", lambda: {"datasets/toy.json": source})
    monkeypatch.setenv("ACORNS_DATA", "data")
    return "peekbank:toy"


def read(study, layout, monkeypatch, files=0, **options):
    """Write the study, in a file for each value of `files`, and give its table of trials."""
    if layout == "a dataset":
        sources, usual = _as_dataset(study, monkeypatch), {}
    else:
        sources, usual = [], FILES[layout](study)[1]
        for name, part in study.groupby(np.broadcast_to(files, len(study))):
            FILES[layout](part)[0].to_csv(f"{name}.csv", index=False)
            sources.append(f"{name}.csv")
    if "columns" in usual and "columns" in options:
        options["columns"] += "," + usual["columns"]
    return read_gaze(sources, **{"onset_ms": 0, "window_ms": WINDOW} | usual | options)


def numbers(trials):
    """Give what must be the same in every layout, by child and trial."""
    share = trials.act_target / (trials.act_target + trials.act_distractor)
    found = trials[["track_loss", "first_look", "rt_ms", "shift_ms"]].assign(share=share)
    keys = [trials.participant.astype(int).rename("child"), trials.trial.astype(int)]
    return found.set_index(keys).sort_index()
