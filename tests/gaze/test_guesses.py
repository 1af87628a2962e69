"""Where a reader could guess: clocks, labels, notes and repeats."""

import re

import numpy as np
import pandas as pd
import pytest

from acornslib import InputError, Notice, read_gaze, read_looks
from acornslib.files.disk import shipped
from acornslib.gaze.files.meanings import WORDS

pytestmark = pytest.mark.filterwarnings("ignore::acornslib.Notice")


def read(rows, window_ms=(0, 1000), **options):
    return read_gaze(rows, onset_ms=0, window_ms=window_ms, **options)


def trial(times, look="target", **columns):
    return pd.DataFrame({"participant": "a", "trial": 1, "time_ms": times, "look": look} | columns)


FIXATIONS = trial([0, 130, 410, 500], ["distractor", "target", "away", "target"]).assign(
    stop=[130, 410, 470, 1000], lasts=[130, 280, 60, 500]
)


@pytest.mark.parametrize("columns", ["end:stop", "duration:lasts"])
def test_a_look_counts_for_as_long_as_it_lasts(columns):
    found = read(FIXATIONS, columns=columns).iloc[0]
    assert [found.act_target, found.act_distractor, found.track_loss] == [780, 130, 0.09]


def test_a_look_may_last_until_the_next_row():
    rows = pd.concat([FIXATIONS, trial([1000])])
    assert read(rows, columns="end:next").act_target.item() == 780


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (FIXATIONS, {}, "end:NAME, or duration:NAME"),
        (
            pd.concat([trial(range(0, 999, 20), participant="b"), FIXATIONS]),
            {},
            "rows of a are not",
        ),
        (
            FIXATIONS.assign(stop=[200, 410, 470, 999]),
            {"columns": "end:stop"},
            "into the next look",
        ),
        (FIXATIONS.eval("lasts = lasts / 1000"), {"columns": "duration:lasts"}, "what the unit is"),
        (trial(range(90)), {}, "count frames.*30fps"),
        (
            pd.concat([trial([0, 50, 100]), trial([0, 0.05, 0.1], participant="b")]),
            {},
            "0.05 for b",
        ),
        (trial([0, 50], condition=["x", "y"]), {}, "condition is '.'. Other rows of its trial"),
    ],
)
def test_what_would_be_a_guess_is_refused(rows, options, message):
    with pytest.raises(InputError, match=message):
        read(rows, **options)


def test_frames_have_a_rate_and_a_webcams_jitter_is_no_fault():
    assert read(trial(range(90)), time_unit="30fps").act_target.item() == 30
    found = read(trial(np.random.default_rng(0).integers(25, 45, 40).cumsum() - 50))
    assert found.track_loss.item() == 0


def test_absent_time_is_lost_unless_most_trials_lack_it():
    whole = [trial(range(0, 800, 50), trial=n) for n in (1, 2)]
    rows = pd.concat([*whole, trial([600, 650], "distractor", trial=3)])
    with pytest.warns(Notice, match="Most trials run only from 0 to 800 ms"):
        found = read(rows)
    assert found.track_loss.tolist() == [0, 0, 14 / 16]
    assert found.first_look.tolist() == ["target", "target", "missing"]


def test_event_rows_and_areas_that_are_not_on_show():
    rows = trial([0, 0, 50, 100], Event=["Start", "", "", ""]).drop(columns="look")
    rows = rows.assign(Target=["", "-1", "1", "0"], Distractor=["", "-1", "0", "1"])
    found = read(rows, (0, 150), columns="participant:participant,time:time_ms").iloc[0]
    assert [found.act_target, found.act_distractor, found.track_loss] == [1, 1, 1 / 3]


@pytest.mark.parametrize(
    ("label", "counts"),
    [
        ("Not looking", [0, 0.5]),
        ("-1", [0, 0.5]),
        ("outside", [0, 0]),
        ("right", [1, 0]),
        ("lap", None),
    ],
)
def test_the_only_other_label_is_the_distractor_only_if_it_says_so(label, counts):
    rows = trial([0, 50], ["left", label], Target="left")
    if counts is None:
        with pytest.raises(InputError, match="--codes lap:distractor"):
            read(rows)
    else:
        assert read(rows)[["act_distractor", "track_loss"]].values.tolist() == [counts]


def test_each_label_in_the_manuals_table_is_taken_as_it_says():
    page = shipped("book/manual/trackers.md").read_text("utf-8")
    rows = re.findall(r"^\| (`[^|]*`) \| (The target|The distractor|Neither|Missing)", page, re.M)
    looks = {"The target": "target", "The distractor": "distractor"}
    looks |= {"Neither": "other", "Missing": "missing"}
    shown = {looks[taken_as]: re.findall("`(.*?)`", labels) for labels, taken_as in rows}
    assert shown == {look: WORDS[look] for look in looks.values()}
    for look, labels in shown.items():
        samples = trial(50 * np.arange(len(labels)), labels)
        assert set(read_looks(samples, onset_ms=0).look) == {look}


@pytest.mark.parametrize(
    ("label", "columns", "codes", "look"),
    [
        ("dog", {"Target": "dog"}, "dog:other", "other"),
        ("foil", {"Target": "foil"}, None, "target"),
        ("centre", {"Target": "centre"}, None, "target"),
        ("away", {"Target": "dog"}, "away:distractor", "distractor"),
        ("bottom", {"Target": "top"}, None, "distractor"),
        ("bottom", {"Target": "top", "Distractor": "bottom"}, None, "distractor"),
    ],
)
def test_the_first_row_of_that_table_that_fits_decides(label, columns, codes, look):
    samples = trial([0, 50], [label, columns["Target"]], **columns)
    assert read_looks(samples, onset_ms=0, codes=codes).look[0] == look


def ichart(notes=("", "", "", ""), **columns):
    about = {"Sub Num": 1, "Tr Num": [1, 2, 3, 4], "Prescreen Notes": notes}
    return pd.DataFrame(about | {"F0": 0, "F100": [0, 1, 1, 0], "F200": 1} | columns)


def test_notes_are_listed_and_may_be_kept():
    with pytest.warns(Notice, match=r"'Fine' \(2\)"):
        assert len(read(ichart(["Fine", "fine", "", ""]))) == 2
    most = ichart(["Fine", "Fine", "Cried, left", ""])
    with pytest.raises(InputError, match='--keep-notes "Fine"'):
        read(most)
    assert read(most, keep_notes=["fine"]).trial.tolist() == ["1", "2", "4"]
    assert len(read(most, keep_notes="Cried, left")) == 2
    assert len(read(most, keep_notes="none")) == 1
    assert len(read(most.assign(Inversion="Trial Order"))) == 4


def test_a_trial_for_each_onset():
    onsets = pd.concat([ichart(CritOnset=2000), ichart(CritOnset=3500)])
    assert read(onsets).trial.tolist()[::4] == ["1 at 2000", "1 at 3500"]


@pytest.mark.parametrize("again", [ichart(), ichart(F0=1), ichart(F0=1)[:1]])
def test_trials_that_come_again_are_a_second_visit_only_if_the_user_says_so(again):
    with pytest.raises(InputError, match=r"has that trial already.*session:NAME"):
        read(pd.concat([ichart(), again]))
    ichart().to_csv("may.csv", index=False)
    again.to_csv("june.csv", index=False)
    found = read(["may.csv", "june.csv"], columns="session:file")
    assert found.participant.unique().tolist() == ["1, session may.csv", "1, session june.csv"]
    assert set(found.child) == {"1"}
