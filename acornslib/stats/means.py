"""Gives means, and differences between two conditions, with their intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from ..checks import checked, number, optional
from ..errors import InputError, notify, refuse
from ..files.tables import column_names, require_numbers
from ..prose import counted
from ..scores.units import (
    Over,
    Sides,
    notify_of_left_out,
    notify_of_shared_names,
    require_units,
    sides_of,
    with_levels,
    with_units,
)

NO_SPREAD = 1e-9  # a standard deviation below this share of the values is rounding
_LEAST_GROUP = 5  # a smaller group cannot be tested against one of over twice its size
NO_DESIGN = "Give between and levels, to compare two conditions; or else chance."
_CONTRAST = ["difference", "low", "high", "t", "p", "d", "n", "test", "n_left_out"]
_DESCRIPTION = ["df", "mean_first", "sd_first", "mean_second", "sd_second"]


def unit_means(table: pd.DataFrame, value: str, by: list[str], over: list[str]) -> pd.DataFrame:
    require_numbers(table, value)
    named = [value, *by, *over]
    refuse(f"The column {n!r} is given two roles." for n in named if named.count(n) > 1)
    require_units(table, over)
    if n_missing := table[value].isna().sum():
        notify(f"Left out {n_missing:,} of {counted(len(table), 'row')} for having no {value}.")
    units = table.groupby([*by, *over], sort=False, dropna=False, observed=True)
    return units[value].mean().astype(float).reset_index()


def refuse_clashes(given: Sequence[str], ours: Sequence[str]) -> None:
    refuse(f"The result has a column {n!r} of its own. Rename yours." for n in given if n in ours)


def require_one_design(between: str | None, levels: Any, chance: float | None) -> None:
    if (between is None) == (chance is None) or (between is None) != (levels is None):
        raise InputError(NO_DESIGN)


def mean_ci(
    table: pd.DataFrame,
    value: str,
    *,
    by: str | Sequence[str] = (),
    over: Over = "seed",
    level: float = 0.95,
) -> pd.DataFrame:
    """Give a column's mean over units, with its Student's t interval.

    Args:
        table: Any table, such as one from `score`.
        value: The column to average.
        by: Columns to group by.
        over: The column or columns that name a unit: `seed`, or `participant`.
        level: The interval's level of confidence.

    Returns:
        The `by` columns, the mean under the name of `value`, `low`, `high`, and `n`, the number
        of units. One unit, or units that do not vary, give no interval.

    >>> table = pd.DataFrame({"seed": [0, 0, 1, 2], "crisp": [0.4, 0.6, 0.6, 0.7]})
    >>> mean_ci(table, "crisp").round(2)
       crisp   low  high  n
    0    0.6  0.35  0.85  3
    """
    level = checked("level", level, number(0.01, 0.9999))
    by = column_names(table, by)
    refuse_clashes([value, *by], ["low", "high", "n"])
    table, over = with_units(table, over, *by)
    units = unit_means(table, value, by, over)
    groups = units.groupby(by or np.zeros(len(units)), sort=False, dropna=False, observed=True)
    mean, sd, n = (groups[value].agg(name) for name in ("mean", "std", "count"))
    sd = sd.where(sd > NO_SPREAD * mean.abs())
    half = stats.t.ppf((1 + level) / 2, n - 1) * sd / np.sqrt(n)
    means = pd.DataFrame({value: mean, "low": mean - half, "high": mean + half, "n": n})
    return means.reset_index(drop=not by)


def _holm(p_values: pd.Series, families: pd.Series) -> pd.Series:
    """Adjust each family's p values by Holm's method. A test that did not run is no member.

    >>> _holm(pd.Series([0.04, 0.01, None, 0.03, 0.02]), pd.Series(list("aaaab"))).tolist()
    [0.06, 0.03, nan, 0.06, 0.02]
    """
    rising = p_values.dropna().sort_values(kind="stable")
    n_left = rising.groupby(families).cumcount(ascending=False) + 1
    adjusted = (rising * n_left).groupby(families).cummax()
    return np.minimum(adjusted, 1).reindex(p_values.index)


def with_verdicts(tests: pd.DataFrame, alpha: float, by: Sequence[str] = ()) -> pd.DataFrame:
    """Correct each group's tests for their number, and say what each may be called."""
    families = tests.groupby(list(by) or np.zeros(len(tests)), dropna=False, observed=True).ngroup()
    p_holm = _holm(tests.p.astype(float), families)
    outcomes = [p_holm.isna(), p_holm < alpha], ["no test", "significant"]
    return tests.assign(p_holm=p_holm, verdict=np.select(*outcomes, "not significant"))


def _mean_and_sd(values: np.ndarray) -> list[float]:
    n = len(values)
    return [values.mean() if n else np.nan, values.std(ddof=1) if n > 1 else np.nan]


def _is_lopsided(n_first: int, n_second: int) -> bool:
    """Tell whether Welch's test would err too often: a very small group, beside a larger one."""
    fewer, more = sorted([n_first, n_second])
    return fewer < _LEAST_GROUP and more > 2 * fewer


def _varies(*groups: np.ndarray) -> bool:
    return any(each.std(ddof=1) > NO_SPREAD * max(1e-3, abs(each).max()) for each in groups)


def _compare(sides: Sides, level: float) -> list[Any]:
    """Give the columns of `_CONTRAST` and `_DESCRIPTION`."""
    first, second = sides.first.to_numpy(float), sides.second.to_numpy(float)
    groups = [first, second] if sides.test == "Welch" else [first - second]
    sizes, means = np.array([len(x) for x in groups]), _mean_and_sd(first) + _mean_and_sd(second)
    difference, design = means[0] - means[2], [int(sizes.sum()), sides.test, len(sides.left_out)]
    if sizes.min() < 2 or _is_lopsided(len(first), len(second)) or not _varies(*groups):
        return [difference, *[np.nan] * 5, *design, np.nan, *means]
    variances = np.array([each.var(ddof=1) for each in groups])
    errors = variances / sizes  # each group's squared standard error
    df = errors.sum() ** 2 / (errors**2 / (sizes - 1)).sum() if len(groups) > 1 else sizes[0] - 1
    error = np.sqrt(errors.sum())
    t, half = difference / error, error * special.stdtrit(df, (1 + level) / 2)
    d = difference / np.sqrt(np.average(variances, weights=sizes - 1))
    tested = [difference - half, difference + half, t, 2 * special.stdtr(df, -abs(t)), d]
    return [difference, *tested, *design, float(df), *means]


def _notify_of_small_groups(tests: Sequence[Sides]) -> None:
    sizes = sorted(sorted([len(each.first), len(each.second)]) for each in tests)
    if lopsided := [pair for pair in sizes if pair[0] and _is_lopsided(*pair)]:
        notify(
            f"A group of {lopsided[0][0]} is too small to test against one of {lopsided[0][1]:,}, "
            f"so there is a difference and no p. Welch's test errs too often under {_LEAST_GROUP}."
        )


def contrast(
    table: pd.DataFrame,
    value: str,
    *,
    between: str | None = None,
    levels: Sequence[Any] | None = None,
    by: str | Sequence[str] = (),
    over: Over = "seed",
    level: float = 0.95,
    paired: bool | None = None,
    chance: float | None = None,
    describe: bool = False,
    strict: bool = False,
) -> pd.DataFrame:
    """Give the difference between two conditions, or from chance, with a t test and effect size.

    The t test is two-sided. It is paired if a fifth or more of the units have both levels, or all
    of one level's do. It then leaves out the other units. Otherwise it is Welch's, and leaves out
    the units with both. A group of under five gets no p against a group of over twice its size.

    Args:
        table: Any table, such as one from `score`.
        value: The column to compare.
        between: The column that holds the conditions.
        levels: Two of its values. The difference is the first minus the second. `1A+1B` pools
            two values' rows.
        by: Columns to group by.
        over: The column or columns that name a unit: `seed`, or `participant`.
        level: The interval's level of confidence.
        paired: If true, pair the units that have both levels. If false, a name that occurs in both
            levels stands for two different units.
        chance: Compare the mean with this number, in place of `between` and `levels`.
        describe: Add `df, mean_first, sd_first, mean_second, sd_second`, of the compared units.
        strict: Stop and ask for `paired`, before pairing under four fifths of the units.

    Returns:
        The `by` columns, then `difference, low, high, t, p, d, n, test, n_left_out`. `d` is the
        difference over the SD of the pairs' differences or, for Welch's test, over the pooled SD.

    >>> table = pd.DataFrame({"seed": [0, 1, 2] * 2, "rank": [20] * 3 + [70] * 3})
    >>> table["crisp"] = [0.5, 0.6, 0.7, 0.6, 0.8, 1.0]
    >>> contrast(table, "crisp", between="rank", levels=[70, 20]).round(2).iloc[:, :8]
       difference   low  high     t     p    d  n    test
    0         0.2 -0.05  0.45  3.46  0.07  2.0  3  paired
    """
    level = checked("level", level, number(0.01, 0.9999))
    by = column_names(table, by)
    columns = _CONTRAST + _DESCRIPTION * describe
    refuse_clashes(by, columns)
    require_one_design(between, levels, chance)
    chance = checked("chance", chance, optional(number()))
    conditions = [between] if between else []
    table, over = with_units(table, over, *by, *conditions)
    if between:
        table, levels = with_levels(table, between, levels)

    units = unit_means(table, value, [*by, *conditions], over)
    units.index = pd.MultiIndex.from_frame(units[over]) if over[1:] else pd.Index(units[over[0]])
    units = units.rename_axis([None] * len(over))

    def halves(rows: pd.DataFrame) -> list[pd.Series]:
        return [rows[value][(rows[between] == x).to_numpy()] for x in levels or []]

    whole = [each.index.unique() for each in halves(units)]

    def sides_in(rows: pd.DataFrame) -> Sides:
        if not between:
            means = rows[value].dropna()
            return Sides(means, pd.Series(chance, means.index), "one-sample", means.index[:0])
        first, second = halves(rows)
        designs = (first.index, second.index), whole
        return sides_of(first.dropna(), second.dropna(), paired, *designs, strict=strict)

    groups = units.groupby(by, sort=False, dropna=False, observed=True) if by else [((), units)]
    tests = {labels: sides_in(group) for labels, group in groups}
    if between:
        notify_of_left_out(list(tests.values()), between)
        _notify_of_small_groups(list(tests.values()))
        if paired is None and any(each.test == "paired" for each in tests.values()):
            notify_of_shared_names(table, between, over)
    rows = [[*labels, *_compare(sides, level)] for labels, sides in tests.items()]
    return pd.DataFrame(rows, columns=[*by, *_CONTRAST, *_DESCRIPTION]).iloc[:, : len(by + columns)]
