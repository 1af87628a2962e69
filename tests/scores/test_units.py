"""What counts once, and when a test is paired."""

import io

import pandas as pd
import pytest
import scipy

from acornslib import InputError, Notice, compare
from acornslib.scores.units import unit_names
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


def nested(n_both, n):
    conditions = ["a"] * n_both + ["b"] * n
    table = pd.DataFrame({"child": [*range(n_both), *range(n)], "condition": conditions})
    return table.assign(x=[(7 * row**2) % 23 for row in range(len(table))])


@pytest.mark.parametrize("table", [groups(4), groups(8), nested(3, 20), nested(15, 19)])
def test_an_unclear_design_is_a_question(table, acorns):
    table.to_csv("own.csv", index=False)
    command = "compare", "own.csv", "--between", "condition", "a", "b", "--measure", "x"
    status, _, message = acorns(*command)
    assert (status, "--paired" in message, "--unpaired" in message) == (2, True, True)
    assert acorns(*command, "--paired")[0] == acorns(*command, "--unpaired")[0] == 0
    with pytest.raises(InputError, match="the design is unclear"):
        contrast(table, "x", strict=True, **DESIGN)


@pytest.mark.filterwarnings("ignore::acornslib.Notice")
def test_a_missing_score_or_a_thin_group_does_not_change_the_design():
    design = {"strict": True, **DESIGN}
    assert contrast(nested(16, 20), "x", **design).test.item() == "paired"
    timed = nested(20, 20).assign(x=lambda rows: rows.x.mask(rows.index < 10))
    assert contrast(timed, "x", **design)[["test", "n"]].values.tolist() == [["paired", 10]]
    bins = pd.concat([nested(20, 20).assign(bin=0), nested(10, 20).assign(bin=1)])
    assert contrast(bins, "x", by="bin", **design).n.tolist() == [20, 10]


@pytest.mark.parametrize(
    ("sizes", "has_p"),
    [((2, 30), False), ((4, 30), False), ((4, 9), False), ((4, 8), True), ((5, 30), True)],
)
def test_a_very_small_group_beside_a_large_one_gets_a_difference_and_no_p(sizes, has_p, recwarn):
    table = nested(*sizes)
    found = contrast(table, "x", paired=False, **DESIGN).iloc[0]
    means = table.groupby("condition").x.mean()
    assert found.difference == pytest.approx(means.a - means.b)
    assert found[["low", "high", "t", "p"]].notna().tolist() == [has_p] * 4
    assert any("too small" in str(each.message) for each in recwarn) != has_p


def test_a_unit_is_named_by_its_dataset_and_child_or_else_its_visit():
    rows = {"dataset": ["x", "x", "y", ""], "child": [1, None, 1, 1], "participant": list("abcd")}
    assert unit_names(pd.DataFrame(rows)).tolist() == ["x: 1", "x: b", "y: 1", "unnamed: 1"]
    assert unit_names(pd.DataFrame(rows)[:2]).tolist() == ["1", "b"]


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
