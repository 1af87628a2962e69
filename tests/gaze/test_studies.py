"""Real labs' raw files, held to values that were computed apart from this project."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from acornslib import Looks, compare, read_gaze, score, stats

from ..conftest import needs

pytestmark = pytest.mark.filterwarnings("ignore::acornslib.Notice")

WINDOW = (300, 1800)
POMPER = "datawiz/pomper_saffran_2016_raw_datawiz.txt"
FMW = "datawiz/FMW2013_English_18mos_n50toMF.txt"


def data(name):
    file = Path(os.environ.get("ACORNS_DATA", ""), name)
    if not file.is_file():
        pytest.skip(f"{name} is not under ACORNS_DATA")
    return file


@pytest.mark.parametrize(
    ("name", "counts", "fuzzy", "shifts"),
    [
        (POMPER, (957, 938, 60, 60), 0.7517, (437, 618.8)),
        (FMW, (2888, 2495, 50, 98), 0.5919, (957, 946.4)),
    ],
)
def test_a_raw_ichart_gives_the_labs_own_reaction_times(name, counts, fuzzy, shifts):
    trials = read_gaze(data(name), onset_ms=0, window_ms=WINDOW, rules="fuzzy")
    n_units = trials[["child", "participant"]].nunique()
    assert (trials.attrs["n_recorded"], len(trials), *n_units) == counts
    assert round(trials.fuzzy.mean(), 4) == fuzzy
    timed = trials.dropna(subset="shift_ms")
    assert (len(timed), round(timed.shift_ms.mean(), 1)) == shifts
    np.testing.assert_allclose(timed.shift_ms, timed.RT.astype(float), atol=1)
    np.testing.assert_allclose(timed.gap_ms, timed.rt_ms - timed.shift_ms)


def test_98_visits_are_tested_as_50_children():
    trials = read_gaze(data(FMW), onset_ms=0, window_ms=WINDOW)
    tests = compare(trials, between="Sex", levels=["F", "M"])[:2]
    expected = [[50, 0.029, 0.290], [50, 0.056, 0.113]]
    assert tests[["n", "difference", "p"]].round(3).to_numpy().tolist() == expected


@pytest.fixture
def published():
    options = {"participants": data("datawiz/pomper_children.csv"), "exclude": "include=no"}
    options |= {"include_end": True, "rules": ["fuzzy", "shift"]}
    return read_gaze(data(POMPER), onset_ms=0, window_ms=WINDOW, **options)


def test_each_trial_equals_the_authors_processed_table(published):
    key = pd.read_csv(data("datawiz/pomper_saffran_2016_datawiz_processed.TXT"), sep="\t")
    accuracy = key.set_index(["Sub.Num", "Tr.Num"]).Accuracy
    ours = published.astype({"child": int, "trial": int}).set_index(["child", "trial"]).fuzzy
    assert (len(accuracy), len(ours), published.child.nunique()) == (882, 877, 56)
    assert len(ours) + published.attrs["n_excluded_no_looks"] == 882
    np.testing.assert_allclose(ours.sort_index(), accuracy.dropna().sort_index())


def test_the_published_study_gives_the_authors_statistics(published):
    design = {"between": "condition", "levels": ["1A+1B", "2A+2B"]}
    fuzzy, shift = compare(published, measure=["fuzzy", "shift"], **design).itertuples()
    described = fuzzy.mean_first, fuzzy.sd_first, fuzzy.mean_second, fuzzy.sd_second, fuzzy.p
    assert np.round(described, 4).tolist() == [0.7729, 0.1002, 0.7300, 0.1072, 0.0149]
    assert (fuzzy.df, round(fuzzy.t, 3)) == (55, 2.515)
    assert (round(shift.mean_first, 1), round(shift.mean_second, 1)) == (640.4, 694.4)
    assert (shift.df, round(shift.t, 3), round(shift.p, 3)) == (54, -1.257, 0.214)
    (overall,) = compare(published, measure="fuzzy", chance=0.5).itertuples()
    assert (round(overall.mean_first, 4), overall.df, round(overall.t, 2)) == (0.7513, 55, 22.95)
    children = published.groupby("child")[["fuzzy", "PPVT.standard"]].mean()
    assert round(children.corr().iloc[0, 1], 3) == 0.154


def test_a_trackers_export_with_its_sheet_of_trials():
    eyes = {axis: f"{axis.upper()}GazePosLeftEye+{axis.upper()}GazePosRightEye" for axis in "xy"}
    trials = read_gaze(
        data("tobii/Coartic_Block1.gazedata"),
        trials=data("tobii/Coartic_Block1_trials.csv"),
        onset_ms="Target.OnsetTime",
        window_ms=(1500, 3000),
        columns={"time": "RTTime", "trial": "TrialId", **eyes},
        lost=-1,
        areas={"ImageL": [0.05, 0.25, 0.37, 0.75], "ImageR": [0.63, 0.25, 0.95, 0.75]},
    )
    assert (trials.attrs["n_recorded"], len(trials)) == (24, 20)
    assert trials[["act_target", "act_distractor"]].sum().tolist() == [733, 255]
    assert round(score(trials).fuzzy.item(), 4) == 0.7436


def test_the_cluster_is_that_of_eyetrackingr():
    """It takes the animate picture for the target throughout, and pools a child's samples."""
    needs("children")
    items = ["Bird", "Cow", "Dog", "Horse", "Bottle", "Spoon"]
    targets = {f"Familiar{item}": "Animate" for item in items}
    looks = Looks.read("eyetrackingr:word_recognition", onset_ms=15_500, targets=targets)
    bins = looks.activations((0, 5500), bin_ms=100)
    bins["is_animate"] = ~bins.item.str.contains("Bottle|Spoon")
    pooled = bins.groupby(["is_animate", "participant", "time_ms"], as_index=False)
    scores = pooled[["act_target", "act_distractor"]].sum()
    scores["fuzzy"] = scores.act_target / (scores.act_target + scores.act_distractor)
    clusters = stats.cluster_test(scores, "fuzzy", between="is_animate", levels=[True, False])
    assert clusters[["n", "sum_t"]].round(4).to_numpy().tolist() == [[27, 216.9278]]
