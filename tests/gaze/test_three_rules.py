"""The three rules for users' input, each held over every layout on seeded studies."""

import re
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from acornslib import InputError
from acornslib.gaze.options import TableOptions

from . import studies
from .studies import END_MS, FILES, KEY, LAYOUTS, WINDOW, made_up, numbers, one_trial

pytestmark = pytest.mark.filterwarnings("ignore::acornslib.Notice")


@pytest.fixture(params=LAYOUTS)
def layout(request):
    return request.param


@pytest.fixture
def read(layout, monkeypatch):
    return lambda study, **options: studies.read(study, layout, monkeypatch, **options)


@pytest.fixture
def rng(layout):
    return np.random.default_rng(LAYOUTS.index(layout))


@pytest.fixture
def study(layout):
    return made_up(LAYOUTS.index(layout))


def by_hand(study):
    def of_trial(rows):
        inside = rows.look[rows.time.between(*WINDOW, inclusive="left")].value_counts()
        late = rows[rows.time >= 0].set_index("time").look
        landing = late.eq("target").idxmax() if late[0] == "distractor" else np.nan
        leaving = late.index[(late == "distractor") & (late.index < landing)].max()
        return {
            "track_loss": inside.get("missing", 0) / inside.sum(),
            "first_look": late[0],
            "rt_ms": float(landing),
            "shift_ms": leaving + float(studies.STEP_MS),
            "share": inside.target / (inside.target + inside.distractor),
        }

    found = {key: of_trial(rows) for key, rows in study.groupby(KEY)}
    return pd.DataFrame.from_dict(found, "index").rename_axis(KEY)


def test_every_layout_gives_the_numbers_that_are_worked_by_hand(read, study):
    assert_frame_equal(numbers(read(study)), by_hand(study))


@pytest.mark.parametrize("layout", [x for x in FILES if x != "iChart"])
def test_a_lost_sample_counts_alike_whether_it_is_marked_or_absent(read, study):
    is_absent = (study.look == "missing") & study.time.between(0, WINDOW[1])
    gaps = study.assign(run=is_absent.cumsum())[~is_absent]  # `run` ends a look at each gap
    assert_frame_equal(numbers(read(gaps)), by_hand(study))


# What the user said takes effect, or the command stops.


def children(**columns):
    return pd.DataFrame({"child": range(101, 105), **columns})


def test_a_sheet_excludes_the_same_children(read, study, rng):
    yes, no = [("yes", "no"), (True, False), (1, None)][rng.integers(3)]
    is_out = rng.permutation([True, True, False, False])
    sheet = children(Excluded=[yes if out else no for out in is_out])
    expected = by_hand(study).drop(sheet.child[is_out])
    assert_frame_equal(numbers(read(study, participants=sheet)), expected)
    on_request = {"keep_excluded": True, "exclude": {"excluded": yes}}
    assert_frame_equal(numbers(read(study, participants=sheet, **on_request)), expected)


def test_a_sheet_of_trials_excludes_the_same_trials(read, study, rng):
    sheet = study[KEY].drop_duplicates().assign(word_ms=lambda x: 10_000 * x.trial)
    sheet["excluded"] = rng.permutation(len(sheet)) < 4
    sheet["rate"] = rng.permutation(len(sheet)) + 10
    kept = sheet[~sheet.excluded & (sheet.rate >= 12.5)].set_index(KEY).index
    found = read(study, trials=sheet, exclude="rate<12.5")
    assert_frame_equal(numbers(found), by_hand(study).loc[kept])


def test_each_column_of_a_sheet_that_has_a_meaning_arrives(read, study):
    words = ["cow", "cup", "dog", "hat"]
    about = {"age_months": [18.5, 20, 24, 30], "condition": [*"abab"]}
    about |= {"item": words, "distractor": words[::-1]}
    found = read(study, participants=children(**about))
    assert found[list(about)][::3].to_dict("list") == about


CHANGES = {
    "onset_ms": 50,
    "end_ms": 700,
    "columns": "track_loss:lost",
    "time_unit": "20fps",
    "codes": "other:missing",
    "targets": {1: "left", 2: "left", 3: "left"},
    "trials": pd.DataFrame({"trial": [1, 2, 3], "block": 1}),
    "participants": children(site="north"),
    "areas": {"left": [0, 0, 0.6, 1], "right": [0.7, 0, 1, 1]},
    "screen": [0, 0, 2, 2],
    "lost": 0.5,
    "valid": "0,1",
    "mirror": True,
    "exclude": "trial=2",
    "keep_notes": "Fussy",
    "max_track_loss": 0.05,
    "min_trials": 4,
    "min_total_trials": 4,
    "include_end": True,
    "baseline_ms": [-100, 0],
    "window_ms": [200, 900],
    "bin_ms": 300,
    "rules": "logit",
    "theta_abs": 0.6,
}


def test_every_option_is_tried():
    others = {"keep_excluded"}  # in the tests of sheets
    assert CHANGES.keys() | others == {each.name for each in fields(TableOptions)}


def test_no_option_is_passed_over(read, study):
    usual, passed_over = read(study), []
    for name, value in CHANGES.items():
        try:
            passed_over += [name] * read(study, **{name: value}).equals(usual)
        except InputError:
            continue
    assert passed_over == []


def test_each_id_in_a_list_goes_or_is_refused(read, study, rng):
    given = ["participant=101,103", {"participant": "101, 103"}][rng.integers(2)]
    assert set(read(study, exclude=given).participant) == {"102", "104"}
    with pytest.raises(InputError, match="participant is never '113'"):
        read(study, exclude="participant=101,113")


# A guess that could change a result is an error that asks.


@pytest.mark.parametrize("layout", list(FILES))
def test_a_second_session_is_never_merged_with_the_first(layout, study, rng):
    again = pd.concat(one_trial(rng, 101, trial) for trial in (1, 2, 3)).reset_index(drop=True)
    both, options = FILES[layout](study)
    both = pd.concat([both.assign(day=1), FILES[layout](again)[0].assign(day=2)])
    options = {"onset_ms": 0, "window_ms": WINDOW} | options
    with pytest.raises(InputError, match="session:NAME"):
        studies.read_gaze(both, **options)
    options["columns"] = "session:day," + options.get("columns", "")
    found = studies.read_gaze(both, **options)
    assert (found.child.nunique(), found.participant.nunique()) == (4, 5)
    second = found[found.participant == "101, session 2"]
    assert_frame_equal(numbers(second.assign(participant=second.child)), by_hand(again))


def test_an_answer_that_may_mean_no_is_asked_about(read, study, rng):
    other = str(rng.choice(["N", "no - fussy", "No (cried)"]))
    sheet = children(include=["yes", "no", other, "yes"])
    with pytest.raises(InputError, match=re.escape(f"Should '{other}' go too")):
        read(study, participants=sheet, exclude="include=no")
    found = read(study, participants=sheet, exclude={"include": ["no", other]})
    assert set(found.participant) == {"101", "104"}


def test_two_sources_that_disagree_are_both_named(read, study):
    trials = study[KEY].drop_duplicates().assign(word_ms=lambda x: 10_000 * x.trial)
    given = {"participants": children(age_months=18), "trials": trials.assign(age_months=30)}
    with pytest.raises(InputError, match=r"sheet of trials has .*age_months '18"):
        read(study, **given)


@pytest.mark.parametrize(
    "options",
    [{"window_ms": (0.3, 1.8)}, {"onset_ms": 2.5}, {"end_ms": 3}, {"baseline_ms": "-2,0"}],
)
@pytest.mark.parametrize("layout", ["ours"])
def test_seconds_are_never_taken_for_ms(read, study, options):
    with pytest.raises(InputError, match="Did you mean seconds"):
        read(study, **options)


# Every row is accounted for, and one odd trial changes no other.


def test_every_trial_is_kept_or_counted(read, study, rng):
    study.loc[(study.child == 102) & (study.trial == 1), "look"] = "missing"
    sheet = children(excluded=[1, 0, 0, 0], include=["yes", "yes", "no", "yes"])
    found = read(study, participants=sheet, exclude="include=no", max_track_loss=0.3)
    counts = {name[2:]: n for name, n in found.attrs.items() if name.startswith("n_")}
    assert counts.pop("recorded") == 12 == len(found) + sum(counts.values())
    assert list(counts.values())[:3] == [3, 3, 1]


def test_every_sample_is_counted_once(read, layout, study):
    found = read(study, window_ms=(studies.FIRST_MS, END_MS))
    n_samples = found[["act_target", "act_distractor"]].sum().to_numpy()
    per_sample = studies.STEP_MS if layout == "a row for each look" else 1
    assert (n_samples / per_sample).tolist() == study.look.value_counts()[
        studies.LOOKS[:2]
    ].tolist()


@pytest.mark.parametrize(("child", "end_ms"), [(105, 700), (102, 5000)])
def test_one_more_trial_of_any_length_changes_no_other(read, study, rng, child, end_ms):
    options = {"window_ms": (100, 3000), "end_ms": None}
    more = pd.concat([study, one_trial(rng, child, 4, end_ms)]).sort_values(KEY, kind="stable")
    found = numbers(read(more.reset_index(drop=True), **options))
    assert_frame_equal(found.drop((child, 4)), numbers(read(study, **options)))


@pytest.mark.parametrize("layout", list(FILES))
def test_a_broken_clock_can_be_excluded(layout, study):
    rows, options = FILES[layout](study)
    twice = pd.concat([rows, FILES[layout](study[study.child == 104])[0]])
    options = {"onset_ms": 0, "window_ms": WINDOW} | options
    with pytest.raises(InputError):
        studies.read_gaze(twice, **options)
    found = studies.read_gaze(twice, exclude="participant=104", **options)
    assert_frame_equal(numbers(found), by_hand(study).drop(104))


@pytest.mark.parametrize("layout", list(FILES))
def test_splitting_a_study_into_files_changes_nothing(read, study, rng):
    apart = read(study, files=np.sort(rng.integers(5, size=12))[study.groupby(KEY).ngroup()])
    assert_frame_equal(apart.drop(columns="file"), read(study))
