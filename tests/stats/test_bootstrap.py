import numpy as np
import pandas as pd
import pytest
import scipy

from acornslib import InputError, Notice
from acornslib.stats import bootstrap


def visits(n_children=30, seed=0):
    """Two visits of each child, in three labs."""
    rng, child = np.random.default_rng(seed), np.repeat(range(n_children), 2)
    values = rng.normal(size=(len(child), 4)) + rng.normal(size=(n_children, 1))[child]
    return pd.DataFrame(values, columns=[*"xyzw"]).assign(child=child, lab=child % 3)


def residuals(x, *others):
    design = np.column_stack([np.ones(len(x)), *others])
    return x - design @ np.linalg.lstsq(design, x)[0]


def correlation(x, y, *others):
    return np.corrcoef(residuals(x, *others), residuals(y, *others))[0, 1]


def slope(x, y, *others):
    return np.polyfit(residuals(y, *others), x, 1)[0]


@pytest.mark.parametrize(
    ("name", "columns", "plain"),
    [
        ("mean", "x", np.mean),
        ("d", "x", lambda x: x.mean() / x.std(ddof=1)),
        *(("correlation", columns, correlation) for columns in ("xy", "xyz", "xyzw")),
        *(("slope", columns, slope) for columns in ("xy", "xyz")),
    ],
)
def test_each_statistic_equals_a_plain_one_on_repeated_rows(name, columns, plain):
    table = visits().eval("y = y + 1e6")
    options = {"over": "child", "within": "lab", "n_resamples": 100}
    ours, theirs = (bootstrap(table, [*columns], each, **options) for each in (name, plain))
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-7)
    assert ours.value[0] == pytest.approx(plain(*table[table.lab == 0][[*columns]].to_numpy().T))


def test_the_interval_is_scipys_over_whole_units():
    table = visits(100)
    ours = bootstrap(table, "x", over="child", n_resamples=20_000, level=0.9).iloc[0]
    means = table.groupby("child").x.mean()
    options = {"method": "percentile", "confidence_level": 0.9, "n_resamples": 20_000, "rng": 1}
    theirs = scipy.stats.bootstrap([means], np.mean, **options).confidence_interval
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=0.01)
    assert (ours.n, ours.n_rows) == (100, 200)


def test_the_interval_covers_the_truth():
    """Of 400 intervals at 95%, about 380 should. Resampling rows would give about 356."""
    found = pd.concat(
        bootstrap(visits(100, n), "x", over="child", n_resamples=400) for n in range(400)
    )
    assert 368 <= ((found.low < 0) & (found.high > 0)).sum() <= 390


def test_one_average_resamples_units_and_the_other_groups_too():
    child = np.repeat(range(40), 50)
    table = pd.DataFrame(
        {"child": child % 20, "lab": child // 20, "x": child % 2 + 9 * (child // 20)}
    )
    found = bootstrap(table, "x", over="child", within="lab").set_index("lab")
    widths = found.high - found.low
    assert found.value.tolist() == pytest.approx([0.5, 9.5, 5, 5])
    assert found.n.tolist() == [20, 20, 40, 40]
    assert widths[0] == pytest.approx(2 * 1.96 * 0.5 / np.sqrt(20), rel=0.15)
    assert widths["these"] < widths[0] < 9 < widths["all"]


def test_groups_weigh_by_their_rows_or_as_told():
    table = pd.DataFrame({"seed": range(8), "lab": [*"aaaaaabb"], "x": [0] * 6 + [1] * 2})
    assert bootstrap(table, "x", within="lab").value.iloc[-1] == 0.25
    assert bootstrap(table, "x", within="lab", weight=lambda x: 1).value.iloc[-1] == 0.5


def test_a_gap_comes_from_the_same_resamples_and_the_same_groups():
    first = visits().eval("x = x + 10 * lab").assign(rule="a")
    table = pd.concat([first, first.query("lab > 0").eval("x = x - 1").assign(rule="b")])
    found = bootstrap(table, "x", over="child", within="lab", by="rule", against="a")
    gaps = found.query("rule == 'b'").set_index("lab")
    assert gaps.n_groups.to_dict() == {1: 1, 2: 1, "these": 2, "all": 2}
    np.testing.assert_allclose(gaps[["gap_value", "gap_low", "gap_high"]], 1)


def test_what_has_no_spread_has_no_value_and_one_unit_no_interval():
    table = visits().assign(z=0.1)
    assert bootstrap(table, ["x", "z"], "correlation", over="child").value.isna().all()
    assert bootstrap(table, "z", "d", over="child").value.isna().all()
    held, plain = (bootstrap(table, [*each], "correlation", over="child") for each in ("xyz", "xy"))
    pd.testing.assert_frame_equal(held, plain)
    assert bootstrap(table[:2], "x", over="child")[["low", "high"]].isna().all(axis=None)


def test_missing_values_are_counted():
    with pytest.warns(Notice, match="1 of 3 rows lack x"):
        assert bootstrap(pd.DataFrame({"seed": [0, 1, 2], "x": [1, None, 3]}), "x").value[0] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"statistic": "meen"}, "Did you mean 'mean'"),
        ({"statistic": "slope"}, "two or more columns"),
        ({"over": "kid"}, "no column 'kid'"),
        ({"by": "lab", "against": 7}, "no value of by"),
        ({"within": "kind"}, "may be called these or all"),
        ({"columns": "kind"}, "must hold numbers"),
        ({"n_resamples": 10}, "from 100"),
    ],
)
def test_a_slip_is_named(options, message):
    with pytest.raises(InputError, match=message):
        bootstrap(visits().assign(kind="all"), **{"columns": "x", "over": "child"} | options)
