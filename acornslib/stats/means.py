"""Means and differences between two conditions, with their intervals."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from .._io import parameters as p
from .._io.tables import column_names, require_numbers
from ..errors import InputError, notify, refuse, suggest

_CONTRAST = ["difference", "low", "high", "t", "p", "d", "n", "test", "n_left_out"]


def _half_width(sd: Any, n: Any, level: float) -> Any:
    return stats.t.ppf((1 + level) / 2, n - 1) * sd / np.sqrt(n)


def interval(values: Any, level: float = 0.95) -> tuple[float, float]:
    """Return the interval of the mean. One value says nothing of the spread: that gives NaN."""
    values = pd.Series(values, dtype=float)
    half = _half_width(values.std(), values.count(), level)
    return values.mean() - half, values.mean() + half


def unit_means(table: pd.DataFrame, value: str, by: list[str], over: list[str]) -> pd.DataFrame:
    require_numbers(table, value)
    if not over:
        raise InputError("over must name the unit that is sampled, such as seed or participant.")
    named = [value, *by, *over]
    refuse(f"The column {n!r} is given two roles." for n in named if named.count(n) > 1)
    refuse(f"Some rows have no {n}, and so no unit." for n in over if table[n].isna().any())
    if n_missing := table[value].isna().sum():
        notify(f"{n_missing:,} of {len(table):,} rows have no {value}, and are left out.")
    units = table.groupby([*by, *over], sort=False, dropna=False, observed=True)
    return units[value].mean().astype(float).reset_index()


def _refuse_clashes(given: Sequence[str], ours: Sequence[str]) -> None:
    refuse(f"The result has a column {n!r} of its own. Rename yours." for n in given if n in ours)


def mean_ci(
    table: pd.DataFrame,
    value: str,
    *,
    by: str | Sequence[str] = (),
    over: str | Sequence[str] = "seed",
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
        of units. One unit gives no interval.

    >>> table = pd.DataFrame({"seed": [0, 0, 1, 2], "crisp": [0.4, 0.6, 0.6, 0.7]})
    >>> mean_ci(table, "crisp").round(2)
       crisp   low  high  n
    0    0.6  0.35  0.85  3
    """
    level = p.checked("level", level, p.number(0.01, 0.9999))
    by = column_names(table, by)
    _refuse_clashes([value, *by], ["low", "high", "n"])
    units = unit_means(table, value, by, column_names(table, over))
    groups = units.groupby(by or np.zeros(len(units)), sort=False, dropna=False, observed=True)
    mean, sd, n = (groups[value].agg(name) for name in ("mean", "std", "count"))
    half = _half_width(sd, n, level)
    means = pd.DataFrame({value: mean, "low": mean - half, "high": mean + half, "n": n})
    return means.reset_index(drop=not by)


def check_levels(column: pd.Series, levels: Any) -> None:
    name, found = column.name, column.dropna().unique().tolist()
    if isinstance(levels, str) or np.ndim(levels) != 1 or not len(levels) == len(set(levels)) == 2:
        raise InputError(f"levels is {levels!r}, but must be two different values of {name}.")
    refuse(f"{name} is never {x!r}. {suggest(x, found)}" for x in levels if x not in found)


def _compare(first: pd.Series, second: pd.Series, level: float) -> list[Any]:
    """Compare two sets of units, each indexed by unit. Gives the columns of `_CONTRAST`."""
    paired = (first - second).dropna()
    with warnings.catch_warnings(action="ignore"):  # of too few units or no spread: both give NaN
        if len(paired):
            result, test = stats.ttest_1samp(paired, 0), "paired"
            difference, sd = paired.mean(), paired.std()
            n, n_left_out = len(paired), len(first) + len(second) - 2 * len(paired)
        else:
            result, test = stats.ttest_ind(first, second, equal_var=False), "Welch"
            difference = first.mean() - second.mean()
            n, n_left_out = len(first) + len(second), 0
            squares = sum(((each - each.mean()) ** 2).sum() for each in (first, second))
            sd = np.sqrt(np.divide(squares, n - 2))
        low, high = result.confidence_interval(level)
        d = np.divide(difference, sd)
    return [difference, low, high, result.statistic, result.pvalue, d, n, test, n_left_out]


def contrast(
    table: pd.DataFrame,
    value: str,
    *,
    between: str,
    levels: Sequence[Any],
    by: str | Sequence[str] = (),
    over: str | Sequence[str] = "seed",
    level: float = 0.95,
) -> pd.DataFrame:
    """Give the difference between two conditions, with its interval, test and effect size.

    The test is paired if any unit has both levels, and units with only one are then left out.
    If none has both, it is Welch's. Either is two-sided.

    Args:
        table: Any table, such as one from `score`.
        value: The column to compare.
        between: The column that holds the conditions.
        levels: Two of its values. The difference is the first minus the second.
        by: Columns to group by.
        over: The column or columns that name a unit: `seed`, or `participant`.
        level: The interval's level of confidence.

    Returns:
        The `by` columns, then `difference, low, high, t, p, d, n, test, n_left_out`. `d` is the
        difference over the SD of the pairs' differences or, for Welch's test, over the pooled SD.

    >>> table = pd.DataFrame({"seed": [0, 1, 2] * 2, "rank": [20] * 3 + [70] * 3})
    >>> table["crisp"] = [0.5, 0.6, 0.7, 0.6, 0.8, 1.0]
    >>> contrast(table, "crisp", between="rank", levels=[70, 20]).round(2).iloc[:, :8]
       difference   low  high     t     p    d  n    test
    0         0.2 -0.05  0.45  3.46  0.07  2.0  3  paired
    """
    level = p.checked("level", level, p.number(0.01, 0.9999))
    by, over = column_names(table, by), column_names(table, over)
    _refuse_clashes(by, _CONTRAST)
    column_names(table, between)
    check_levels(table[between], levels)

    units = unit_means(table[table[between].isin(levels)], value, [*by, between], over)
    groups = units.groupby(by, sort=False, dropna=False, observed=True) if by else [((), units)]
    rows = []
    for labels, group in groups:
        first, second = (group[group[between] == x].set_index(over)[value].dropna() for x in levels)
        rows.append([*labels, *_compare(first, second, level)])
    result = pd.DataFrame(rows, columns=[*by, *_CONTRAST])
    if n_left_out := result.n_left_out.sum():
        notify(f"{n_left_out:,} units have only one level of {between}, and are left out.")
    return result
