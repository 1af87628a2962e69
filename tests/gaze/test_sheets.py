"""Sheets of children and of trials, and the count of what is excluded."""

import io
import warnings
from pathlib import Path

import pandas as pd
import pytest
import yaml

from acornslib import InputError, Looks, Notice, read_gaze

pytestmark = pytest.mark.filterwarnings("ignore::acornslib.Notice")

CHART = """Sub Num,Tr Num,Prescreen Notes,Condition,F0,F100,F200,F300
007,1,,easy,1,1,1,0
007,2,,easy,1,1,0,0
007,3,,hard,0,1,1,1
008,1,Fussy,easy,1,1,1,1
008,2,,easy,.,.,.,.
008,3,,hard,.,.,1,1
009,1,,easy,1,1,1,1
009,2,,easy,0,0,0,1
"""
CHILDREN = "Sub Num,CDI,include\n007,50.5,yes\n008,60,yes\n009,70,no\n"


def read(children=CHILDREN, **options):
    Path("chart.csv").write_text(CHART)
    Path("children.csv").write_text(children)
    options = {"window_ms": (0, 400), "participants": "children.csv"} | options
    return read_gaze("chart.csv", onset_ms=0, **options)


@pytest.mark.parametrize(
    "sheet",
    [
        CHILDREN,
        CHILDREN.replace("00", ""),
        CHILDREN.replace("Sub Num", "child"),
        CHILDREN.replace("Sub Num", "sub.num").replace("no", "No "),
        CHILDREN.replace("yes", "TRUE").replace("no", "FALSE"),
        CHILDREN.replace(",", ";").replace(".", ","),
        f"Our children\n\n{CHILDREN},,\n",
    ],
)
def test_a_sheet_joins_however_it_was_saved(sheet):
    trials = read(sheet, exclude="include=no")
    assert trials[["child", "CDI"]].to_numpy().tolist() == [["007", 50.5]] * 3 + [["008", 60]]


@pytest.mark.parametrize(
    ("sheet", "options", "message"),
    [
        (CHILDREN.replace("008,60,yes\n", ""), {}, r"no row for Sub Num '008' \(row 5\)"),
        (CHILDREN + "008,1,no\n", {}, r"'008' \(row 3\) stands again in row 5"),
        (CHILDREN.replace("Sub Num", "Name"), {}, "shares no column.*'Sub Num'"),
        (CHILDREN, {"exclude": "includ=no"}, "Did you mean 'include'"),
        (CHILDREN, {"exclude": "condition=esay"}, "Did you mean 'easy'"),
        (CHILDREN, {"exclude": "include"}, "COLUMN=VALUE"),
        ("child,include\n7,\n8,\n9,\n", {"exclude": "include=no"}, "include is never"),
        ("ID,Condition\n7,easy\n8,hard\n", {}, "no column of children.*'Sub Num'"),
        (
            CHILDREN,
            {"trials": pd.DataFrame({"Subject": 7, "trial": [1, 2, 3]})},
            "If 'Subject' holds no IDs",
        ),
        (CHILDREN, {"exclude": "CDI=<60"}, "a comparison by <, <="),
        (CHILDREN, {"exclude": "include!=yes"}, "a comparison by <, <="),
        (CHILDREN, {"exclude": "include<3"}, "with a number, but it holds .yes."),
        (CHILDREN, {"keep_notes": "Fusy"}, "no such note.*Fussy"),
        (CHILDREN, {"codes": "2:other"}, "never has that label"),
        (CHILDREN, {"min_trials": 3}, "fewer than 3 usable trials.*leaves 0 trials"),
    ],
)
def test_a_fault_is_named(sheet, options, message):
    with pytest.raises(InputError, match=message):
        read(sheet, **options)


def test_a_sheets_numbers_are_read_by_its_own_decimal_mark():
    assert read("child;CDI\n7;1,234\n8;2,5\n9;3\n").CDI[0] == 1.234
    assert read("child\tCDI\n7\t1.234\n8\t2.5\n9\t3\n").CDI[0] == 1.234
    with pytest.raises(InputError, match=r"children.csv, row 2: CDI.*for thousands"):
        read("child;CDI\n7;1.234\n8;2,5\n9;3\n")


def test_a_row_with_no_looks_is_named_and_not_quoted():
    with warnings.catch_warnings(record=True, action="always") as notices:
        read(CHILDREN + "010,1,has asthma\n")
    said = " ".join(str(each.message) for each in notices)
    assert "no looks match Sub Num '010' (row 5)" in said
    assert "asthma" not in said


def test_the_childrens_sheet_can_name_the_order_that_the_trials_sheet_needs():
    children = "child,List\n007,A\n008,B\n009,A\n"
    order = pd.DataFrame({"List": [*"AAABBB"], "trial": [1, 2, 3] * 2, "word": [*"abcdef"]})
    assert "".join(read(children, trials=order).word) == "abcfab"


def test_each_step_is_counted_in_trials_and_in_children():
    read()
    options = {"participants": "children.csv", "exclude": {"include": "no"}}
    with pytest.warns(Notice, match="include is no. No trial is left of 009"):
        looks = Looks.read("chart.csv", onset_ms=0, max_track_loss=0.4, min_trials=2, **options)
    steps = looks.usable((0, 400)).exclusions()
    assert steps.drop(columns=["reason", "setting"]).to_numpy().tolist() == [
        [0, 0, 8, 3, []],
        [1, 1, 7, 3, []],  # the note
        [2, 1, 5, 2, ["009"]],
        [1, 1, 4, 2, []],  # no look
        [1, 1, 3, 1, ["008"]],  # track loss
        [1, 1, 2, 1, []],  # her one hard trial
    ]


def test_a_child_is_counted_once_where_a_whole_dataset_goes():
    chart = pd.read_csv(io.StringIO(CHART)).assign(dataset=[*"aaaaaabb"])
    steps = Looks.read(chart, onset_ms=0, exclude="dataset=b").exclusions()
    assert steps.n_children_left.tolist() == [3, 3, 2]
    assert steps.lost.tolist() == [[], [], ["b: 9"]]


def test_the_command_excludes_by_several_columns_and_spares_the_sheet(acorns):
    read()
    command = [
        "gaze",
        "chart.csv",
        "--onset-ms",
        "0",
        "--window-ms",
        "0",
        "400",
        "--participants",
        "children.csv",
    ]
    out = ["--exclude", "Sub Num=7", "--exclude", "condition=HARD"]
    assert acorns(*command, *out, "-o", "trials.csv")[0] == 0
    assert pd.read_csv("trials.csv").child.tolist() == [9, 9]
    assert acorns(*command, "-o", "children.csv")[0] == 2
    assert Path("children.csv").read_text() == CHILDREN


def test_the_last_frame_counts_only_if_asked_for_and_in_one_bin():
    def n_on_target(**options):
        trials = read(window_ms=(0, 200), **options)
        return trials.query("child == '007' and trial == '1'").act_target.tolist()

    assert n_on_target() == [2]
    assert n_on_target(include_end=True) == [3]
    assert n_on_target(include_end=True, bin_ms=100) == [1, 2]


def test_a_sheet_fills_the_ages_that_a_chart_lacks():
    chart = pd.read_csv(io.StringIO(CHART)).assign(Months=[18, 18, 18, None, None, None, 0, 0])
    sheet = pd.DataFrame({"child": [7, 8, 9], "age_months": [18, 20.5, 22]})
    trials = read_gaze(chart, onset_ms=0, window_ms=(0, 400), participants=sheet)
    assert trials.groupby("child").age_months.first().tolist() == [18, 20.5, 22]


def test_a_trial_with_no_looks_is_named_in_full():
    sheet = pd.DataFrame({"child": [7, 7, 7, 7, 8, 8, 8, 9, 9], "trial": [*"123412312"]})
    with pytest.warns(Notice, match=r"no looks match child '7', Trial '4' \(row 3\)\.$"):
        read(trials=sheet)


@pytest.mark.parametrize(
    ("exclude", "kept"),
    [
        ("CDI<60", {"008", "009"}),
        ("CDI <= 60", {"009"}),
        (["CDI>60", "CDI<51"], {"008"}),
        ({"CDI": ">=60"}, {"007"}),
        ("trial>2", {"007", "009"}),
    ],
)
def test_a_comparison_excludes(exclude, kept):
    assert set(read(exclude=exclude).child) == kept


def test_a_number_that_yaml_may_have_misread_asks_for_quotes():
    chart = pd.read_csv(io.StringIO(CHART.replace("009", "010")), dtype=str)
    options = {"onset_ms": 0, "window_ms": (0, 400)}
    with pytest.raises(InputError, match='as in "010"'):
        read_gaze(chart, exclude=yaml.safe_load("child: [010]"), **options)
    assert set(read_gaze(chart, exclude={"child": ["010", 7]}, **options).child) == {"008"}


def test_a_child_needs_enough_trials_over_all_conditions():
    assert set(read(min_total_trials=2).child) == {"007", "009"}
    assert set(read(min_total_trials=3).child) == {"007"}
    with pytest.raises(InputError, match="fewer than 3 usable trials for a child in all"):
        read(min_total_trials=3, min_trials=2)


def test_an_answer_that_is_neither_yes_nor_no_stays():
    trials = read("child,bilingual\n7,unknown\n8,yes\n9,no\n", exclude="bilingual=yes")
    assert set(trials.child) == {"007", "009"}
