"""Track loss is the share of the window in which the eyes were not found on the screen."""

import numpy as np
import pandas as pd
import pytest

from acornslib import InputError, Looks, read_gaze

pytestmark = pytest.mark.filterwarnings("ignore::acornslib.Notice")

AREAS = {"left": [0, 0, 0.4, 1], "right": [0.6, 0, 1, 1]}
XY = {"columns": "x:x,y:y", "areas": AREAS}


def trial(times=range(0, 1000, 100), **columns):
    return pd.DataFrame({"participant": "a", "trial": 1, "time_ms": times, **columns})


def read(rows, **options):
    """Give the samples on each picture, and the track loss."""
    found = read_gaze(rows, **{"onset_ms": 0, "window_ms": (0, 1000)} | options)
    return found[["act_target", "act_distractor", "track_loss"]].round(9).iloc[0].tolist()


@pytest.mark.parametrize("label", ["", ".", "NA", "none"])
def test_no_label_is_neither_picture_where_the_eyes_were_found(label):
    rows = trial(look=["target"] * 4 + [label] * 6, blink=[0] * 8 + [1] * 2)
    assert read(rows, columns="track_loss:blink") == [4, 0, 0.2]
    assert read(rows, columns="validity:blink", valid=0) == [4, 0, 0.2]


def test_with_no_such_column_an_empty_label_is_lost_and_none_is_asked_about():
    rows = trial(look=["target"] * 4 + [""] * 6)
    assert read(rows) == [4, 0, 0.6]
    rows = rows.replace("", "none").assign(Distractor="distractor")
    with pytest.raises(InputError, match="none:missing, or --codes none:other"):
        read(rows)
    assert [read(rows, codes=f"none:{x}")[2] for x in ("missing", "other")] == [0.6, 0]


def test_a_sample_off_the_screen_is_lost_and_a_limit_needs_the_screen():
    rows = trial(x=[0.2, 0.8, 0.5, 1.0] + [0.2] * 6, y=[0.5] * 4 + [1.3] * 6, Target="left")
    assert read(rows, **XY, screen=[1, 1, 0, 0]) == [1, 2, 0.6]
    with pytest.raises(InputError, match="--screen X0 Y0 X1 Y1"):
        read(rows, **XY, max_track_loss=0.5)
    with pytest.raises(InputError, match="--screen X0 Y0 X1 Y1"):
        Looks.read(rows, onset_ms=0, **XY).activations((0, 1000), max_track_loss=0.5)
    with pytest.raises(InputError, match="area right is not on the screen"):
        read(rows, **XY, screen=[0, 0, 0.5, 1])


def test_only_valid_eyes_are_averaged():
    codes = {"lv": ["0"] * 5 + ["4"] * 5, "rv": ["4", "4", "4", "1", "1", "0", "0", "2", "4", ""]}
    rows = trial(lx=0.1, rx=0.9, ly=0.5, ry=0.5, Target="left", **codes)
    options = {"columns": "x:lx+rx,y:ly+ry,validity:lv+rv", "areas": AREAS}
    assert read(rows, **options, valid="0,1") == [3, 2, 0.3]
    with pytest.raises(InputError, match="--valid 0,1"):
        read(rows, **options)
    with pytest.raises(InputError, match="never has a code of --valid"):
        read(rows, **options, valid="Valid")


def test_naming_one_value_for_no_eye_hides_no_other():
    place = [0.2] * 6 + [-1, -1, 0, 0]
    rows = trial(x=place, y=place, Target="left")
    with pytest.raises(InputError, match="give --lost=-1,0"):
        read(rows, **XY, lost=-1)
    assert read(rows, **XY, lost="-1,0") == [6, 0, 0.4]
    assert read(rows, **XY, lost="-1,none") == [8, 0, 0.2]


def test_on_an_uneven_clock_a_sample_lasts_until_the_next_up_to_a_limit():
    waits = np.tile([12, 20, 31, 77], 4)  # the median is 20, so a sample lasts up to 100 ms
    times = np.concatenate([[0], waits.cumsum(), 900 + waits.cumsum()])
    rows = trial(times, look=np.where(times == 63, "missing", "target"))
    assert read(rows)[2] == (77 + 912 - 560 - 100) / 1000
    looks = Looks.read(rows, onset_ms=0)
    assert looks.time_on("target", 0, 140).item() == 63


def test_a_tracker_that_is_quicker_than_its_clock_loses_nothing():
    rows = trial(np.arange(2400) // 2, look=["target"] * 500 + ["distractor"] * 1900)
    assert read(rows) == [500, 1500, 0]
    assert Looks.read(rows, onset_ms=0).time_on("target", 0, 1000).item() == 250


def test_time_counts_as_lost_up_to_a_trials_stated_end_and_not_past_it():
    rows = trial(range(0, 600, 100), look="target", over=800)
    assert read(rows) == [6, 0, 0]
    assert read(rows, end_ms="over") == [6, 0, 0.25]
    assert read(rows, end_ms=400) == [4, 0, 0]


def test_one_childs_value_for_no_eye_is_seen_among_many():
    place = np.where(np.arange(2000) < 2, 0, 0.2)
    rows = trial(np.arange(2000) % 10 * 100, x=place, y=place, Target="left")
    with pytest.raises(InputError, match="give --lost 0"):
        read(rows.assign(participant=np.arange(2000) // 10), **XY)
