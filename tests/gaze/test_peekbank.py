import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import acornslib
from acornslib import InputError, compare, read_gaze, score
from acornslib.gaze.files import peekbank

from ..conftest import needs

pytestmark = pytest.mark.filterwarnings("ignore::acornslib.Notice")

TOY = {
    "admins": [[5, 18.5, 90], [6, None, 90]],
    "trials": [[11, 1, 1, 0], [12, 2, 2, 1]],
    "trial_types": [[1, "dog", "cup", "easy", 1, 0], [2, "dax", "cup", None, 0, 1]],
    "runs": [
        [5, 11, -50, [[0, 1], [1, 3], [3, 1], [0, 4]]],
        [5, 12, 0, [[0, 8]]],
        [6, 11, 50, [[2, 1], [1, 2], [0, 1]]],
    ],
}


@pytest.fixture
def toy_bank(monkeypatch):
    path = Path("data/peekbank/datasets/toy.json")
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(TOY))
    source = peekbank.sources()["datasets/mahr_coartic.json"]._replace(
        name="peekbank/datasets/toy.json", sha256=hashlib.sha256(path.read_bytes()).hexdigest()
    )
    monkeypatch.setattr(peekbank, "sources", lambda: {"datasets/toy.json": source})
    monkeypatch.setenv("ACORNS_DATA", "data")
    return path


@pytest.mark.parametrize("name", ["peekbank:toy", "Peekbank: Toy", "peekbank"])
def test_a_dataset_by_hand(toy_bank, name):
    expected = pd.DataFrame(
        {
            "participant": ["5", "6"],
            "trial": "11",
            "item": "dog",
            "child": "90",
            "dataset": "toy",
            "age_months": [18.5, np.nan],
            "condition": "easy",
            "vanilla": True,
            "act_target": [2.0, 0],
            "act_distractor": [2.0, 2],
            "track_loss": [0.2, 0],
            "first_look": ["distractor", "missing"],
            "rt_ms": [75, np.nan],
        }
    )
    window = {"onset_ms": 0, "window_ms": (0, 125)}
    pd.testing.assert_frame_equal(read_gaze(name, **window)[list(expected)], expected)
    assert read_gaze(name, **window, keep_excluded=True).excluded.tolist() == [False, True, False]


def test_a_changed_file_a_wrong_name_and_a_needless_option_are_refused(toy_bank):
    window = {"onset_ms": 0, "window_ms": (0, 125)}
    with pytest.raises(InputError, match="Did you mean 'toy'"):
        read_gaze("peekbank:toys", **window)
    with pytest.raises(InputError, match="--codes has no effect on a dataset of Peekbank"):
        read_gaze("peekbank:toy", **window, codes="other:missing")
    with pytest.raises(InputError, match="is in both peekbank:toy and peekbank:toy"):
        read_gaze(["peekbank", "peekbank:toy"], **window)
    toy_bank.write_text("{}")
    with pytest.raises(InputError, match="not the expected file"):
        read_gaze("peekbank:toy", **window)


def test_a_dataset_and_a_file_of_samples_read_together(toy_bank):
    own = pd.DataFrame({"participant": "me", "trial": 1, "time_ms": [0, 10, 20], "look": "target"})
    trials = read_gaze(["peekbank:toy", own], onset_ms=0, window_ms=(5, 125))
    assert trials.act_target.tolist() == [2, 0, 2]


def test_every_file_has_a_pinned_address():
    assert len(peekbank.datasets_in("peekbank")) == 44
    source = peekbank.sources()["cdi.json"]
    assert source.url.endswith("/400acc8de980df117c50cb3195b188a3442fa056/slices/cdi.json")


@pytest.mark.parametrize(
    ("source", "sizes", "fuzzy", "n_crisp", "rts"),
    [
        ("peekbank:mahr_coartic", (1302, 0, 1187, 29), 0.6828, 884, (484, 675)),
        ("peekbank:adams_marchman_2018", (25016, 2516, 22459, 711), 0.6751, 16230, (9592, 750)),
        pytest.param(
            "peekbank", (134929, 13118, 113773, 5203), 0.6401, 77214, None, marks=pytest.mark.slow
        ),
    ],
)
def test_the_reference_values(source, sizes, fuzzy, n_crisp, rts):
    needs("peekbank")
    trials = read_gaze(source, onset_ms=0, window_ms=(300, 1800))
    scores, about = score(trials).iloc[0], trials.attrs
    n_visits = trials.participant.nunique()
    assert (about["n_recorded"], about["n_excluded_by_lab"], len(trials), n_visits) == sizes
    assert scores.fuzzy == pytest.approx(fuzzy, abs=5e-5)
    assert round(scores.crisp * scores.n) == n_crisp
    assert rts in (None, (trials.rt_ms.count(), trials.rt_ms.median()))


@pytest.mark.parametrize(
    ("name", "levels", "n", "differences", "p_values"),
    [
        (
            "mahr_coartic",
            ["facilitating", "neutral"],
            29,
            ["0.0712", "0.0638", "0.107"],
            ["0.0004", "0.040", "0.0015"],
        ),
        (
            "bacon_gendercues",
            ["Consistent", "Inconsistent"],
            38,
            ["0.0517", "0.0265", "0.0614"],
            ["0.024", "0.44", "0.127"],
        ),
    ],
)
def test_the_reference_contrasts(name, levels, n, differences, p_values):
    needs("peekbank")
    trials = read_gaze(f"peekbank:{name}", onset_ms=0, window_ms=(367, 2000))
    tests = compare(trials, between="condition", levels=levels)
    assert tests.n.tolist() == [n] * 3
    for ours, reference in zip([*tests.difference, *tests.p], differences + p_values, strict=True):
        assert f"{ours:.{len(reference) - 2}f}" == reference


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("newman_sinewave_2015", {"Full": 0.669, "8 channel": 0.646, "SWS": 0.561}),
        (
            "newman_genderdistractor",
            {"female_10db": 0.565, "male_10db": 0.563, "female_5db": 0.590, "male_5db": 0.615}
            | {"female_0db": 0.586, "male_0db": 0.653},
        ),
    ],
)
def test_the_reference_values_in_degraded_speech(name, expected):
    needs("peekbank")
    trials = read_gaze(f"peekbank:{name}", onset_ms=0, window_ms=(300, 1800))
    fuzzy = score(trials, by="condition").set_index("condition").fuzzy
    assert fuzzy.to_dict() == pytest.approx(expected, abs=5e-4)


def test_the_catalogue_and_the_vocabularies_match_the_trials():
    needs("peekbank")
    datasets, reports = acornslib.peekbank_datasets(), acornslib.peekbank_vocabulary()
    assert (len(datasets), datasets.n_children.sum()) == (44, 3915)
    said = reports.query("measure == 'production'")
    assert (said.n_words <= said.form_length).all()
    trials = read_gaze("peekbank:mahr_coartic", onset_ms=0, window_ms=(300, 1800))
    assert set(said.query("dataset == 'mahr_coartic'").child) == set(trials.child)


def test_no_report_exceeds_its_form():
    needs("peekbank")
    reports = peekbank.peekbank_vocabulary()
    assert (reports.n_words <= reports.form_length).all()
    assert set(reports.form_length[reports.form == "wgshort"]) == {89}
