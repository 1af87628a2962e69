"""Tests whether two scoring rules give one contrast different effect sizes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ..checks import checked, number
from ..errors import InputError, suggest
from ..scores.units import Over, sides_of, with_levels, with_units
from .means import unit_means

_LEAST_UNITS = 4  # in each group, since one is left out and a spread must remain
_NO_SPREAD = 1e-14


def _without_each(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the mean and the sum of squares of each column: of all rows, then without each row."""
    n, apart = len(values), values - values.mean(axis=0)
    means = np.vstack([values.mean(axis=0), values.mean(axis=0) - apart / (n - 1)])
    squares = (apart**2).sum(axis=0)
    return means, np.vstack([squares, squares - apart**2 * n / (n - 1)])


def _d(difference: Any, variance: Any) -> np.ndarray:
    """Give the effect size d. It is 0 if everyone has the same score in both conditions."""
    without_spread = np.where(np.abs(difference) < _NO_SPREAD, 0, np.nan)
    return np.where(variance > _NO_SPREAD, difference / np.sqrt(variance), without_spread)


def _jackknife(groups: Sequence[np.ndarray]) -> tuple[float, float, int]:
    """Give the first column's d minus the second's, its standard error, and its freedom."""
    df = sum(map(len, groups)) - len(groups)
    if min(map(len, groups)) < _LEAST_UNITS:
        return np.nan, np.nan, df
    parts = [_without_each(values) for values in groups]
    mean, squares = (sum(part[kind][0] for part in parts) for kind in (0, 1))
    variance = 0.0
    with np.errstate(all="ignore"):
        for means, sums in parts:
            d = _d(mean - means[0] + means[1:], (squares - sums[0] + sums[1:]) / (df - 1))
            variance += (len(d) - 1) * np.var(d[:, 0] - d[:, 1])
        first, second = _d(mean, squares / df)
    return first - second, np.sqrt(variance), df


def effect_gaps(
    table: pd.DataFrame,
    value: str = "score",
    *,
    between: str,
    levels: Sequence[Any],
    against: str,
    by: str = "rule",
    over: Over = None,
    paired: bool | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Give how far each rule's effect size falls short of a reference rule's, with intervals.

    The effect size is `contrast`'s `d`, on the units that both rules score. The intervals come
    from a jackknife over units, with Bonferroni's correction for their number.

    Args:
        table: Such as one from `score_trials`. Higher must be better under every rule.
        value: The column to compare.
        between: The column that holds the conditions.
        levels: Two of its values. The effect is the first minus the second.
        against: The reference rule.
        by: The column that holds the rules.
        over: The unit, as in `contrast`.
        paired: As in `contrast`.
        level: The confidence that all the intervals hold.

    Returns:
        A row for each other rule, with `by`, `gap`, `low`, `high` and `n`. With under four units in
        a group, or where a rule shows an effect with no spread, there is no interval.
    """
    level = checked("level", level, number(0.01, 0.9999))
    table, over = with_units(table, over, by, between)
    table, levels = with_levels(table, between, levels)
    if against not in (rules := table[by].unique().tolist()):
        raise InputError(f"{by} is never {against!r}. {suggest(against, rules)}")
    means = unit_means(table, value, [by, between], over)
    first, second = (
        means[means[between] == x].pivot(index=over, columns=by, values=value) for x in levels
    )
    rows = []
    for rule in (rule for rule in rules if rule != against):
        a, b = (each.reindex(columns=[against, rule]).dropna() for each in (first, second))
        a, b, test, _ = sides_of(a, b, paired, (first.index, second.index))
        groups = [(a - b).to_numpy()] if test == "paired" else [a.to_numpy(), -b.to_numpy()]
        gap, error, df = _jackknife(groups)
        half = error * stats.t.isf((1 - level) / 2 / (len(rules) - 1), df)
        rows.append([rule, gap, gap - half, gap + half, sum(map(len, groups))])
    return pd.DataFrame(rows, columns=[by, "gap", "low", "high", "n"])
