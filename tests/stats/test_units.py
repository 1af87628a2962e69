"""What counts once, and when a test is paired."""

import io

import pandas as pd
import pytest
import scipy

from acornslib import Notice, compare
from acornslib.stats import cluster_test, contrast, mean_ci

DESIGN = {"between": "condition", "levels": ["a", "b"]}


def groups(n_shared):
    """Ten children in each condition, of whom some are in both."""
    children = [*range(10), *range(10 - n_shared, 20 - n_shared)]
    scores = [(7 * n**2) % 23 / 23 for n in range(20)]
    return pd.DataFrame({"child": children, "condition": [*"a" * 10, *"b" * 10], "x": scores})


@pytest.mark.parametrize(
    ("n_shared", "paired", "test", "n"),
    [
        (3, None, "Welch", 14),
        (4, None, "paired", 4),
        (3, True, "paired", 3),
        (10, False, "Welch", 20),
    ],
)
@pytest.mark.filterwarnings("ignore::acornslib.Notice")
def test_a_fifth_of_the_units_make_a_study_paired_unless_told(n_shared, paired, test, n):
    table = groups(n_shared)
    assert contrast(table, "x", paired=paired, **DESIGN)[["test", "n"]].values.tolist() == [
        [test, n]
    ]
    table = table.assign(time_ms=0, x=table.x + 9 * (table.condition == "a"))
    clusters = cluster_test(table, "x", paired=paired, **DESIGN)
    assert clusters[["test", "n"]].values.tolist() == [[test, n]]


def test_a_condition_that_few_met_is_paired_if_they_all_met_the_other():
    table = pd.DataFrame({"child": [0, 1, 2, *range(20)], "condition": ["a"] * 3 + ["b"] * 20})
    table["x"] = [5, 7, 12, *range(20)]
    with pytest.warns(Notice, match="17 units have only one level"):
        found = contrast(table, "x", **DESIGN)
    assert found[["test", "n", "difference"]].values.tolist() == [["paired", 3, 7]]


def test_a_stray_id_is_named_and_left_out():
    table = groups(1)
    with pytest.warns(Notice, match="without them: 9"):
        found = contrast(table, "x", **DESIGN)
    welch = scipy.stats.ttest_ind(table.x[:9], table.x[11:], equal_var=False)
    assert found.p.item() == pytest.approx(welch.pvalue)


def test_rounding_is_no_spread():
    table = groups(10).assign(x=lambda rows: rows.child / 10 + 0.3 * (rows.condition == "a"))
    found = contrast(table, "x", **DESIGN).iloc[0]
    assert found.difference == pytest.approx(0.3)
    assert found[["low", "high", "t", "p", "d"]].isna().all()
    assert mean_ci(table.assign(x=0.1), "x").low.isna().all()


def test_visits_are_one_child_and_are_told():
    rows = groups(10).assign(participant=range(20), keyword="t", act_t=lambda x: x.x, act_d=0.5)
    with pytest.warns(Notice, match="For 10 children, the two levels of condition are different"):
        assert compare(rows, **DESIGN).n[0] == 10
    with pytest.warns(Notice, match="10 children have several visits"):
        assert compare(rows, over="participant", **DESIGN).n[0] == 20


def test_a_dataframes_spellings_are_one_name():
    table = groups(10).astype({"child": str})
    untidy = table.copy()
    untidy.loc[0, ["child", "condition"]] = "0.0", "A "
    with pytest.warns(Notice, match="read as one"):
        pd.testing.assert_frame_equal(
            contrast(untidy, "x", **DESIGN), contrast(table, "x", **DESIGN)
        )


def test_files_that_each_number_their_own_children(acorns):
    rows = groups(10).assign(keyword="t", act_t=lambda x: x.x, act_d=0.5)
    for name, part in rows.groupby("condition"):
        part.rename(columns=str.upper if name == "a" else str).to_csv(f"{name}.csv", index=False)
    command = "compare", "*.csv", "--between", "condition", "a", "b"
    assert acorns(*command)[2].count("10 IDs recur across files") == 1
    assert pd.read_csv(io.StringIO(acorns(*command, "--unpaired")[1])).n[0] == 20


def test_rows_of_neither_level_are_counted(acorns):
    rows = groups(10).assign(keyword="t", act_t=lambda x: x.x, act_d=0.5)
    rows.loc[0, "condition"] = "aa"
    rows.to_csv("a.csv", index=False)
    assert (
        "not compared: 'aa' (1)" in acorns("compare", "a.csv", "--between", "condition", *"ab")[2]
    )
