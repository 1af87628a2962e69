"""Gives bootstrap intervals over units that may be nested in groups, such as children in labs.

A resample is a row of weights that says how often each unit was drawn. Every built-in statistic is
a function of weighted means and covariances, so all resamples take one matrix product.
"""

import itertools
import warnings
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import checks
from ..errors import InputError, notify, refuse, suggest
from ..files.tables import column_names, require_numbers
from ..scores.units import Over, with_units
from .means import refuse_clashes

THESE, ALL = "these", "all"
_VALUES, _GAPS = ["value", "low", "high"], ["gap_value", "gap_low", "gap_high"]
_SIZES = ["n", "n_rows", "n_groups"]
_NO_SPREAD = 1e-12  # a variance below this share of the mean square is rounding
MAX_DRAWS = 100_000_000  # resamples times units


class _Moments(NamedTuple):
    n: np.ndarray  # resamples x series
    means: np.ndarray  # ... x columns
    covariances: np.ndarray  # ... x columns x columns


def _regressed_out(covariances: np.ndarray) -> np.ndarray:
    """Hold the last column constant, and drop it. One that never varies changes nothing."""
    shared, variance = covariances[..., :-1, -1:], covariances[..., -1:, -1:]
    explained = np.where(variance > 0, shared * shared.swapaxes(-1, -2) / variance, 0)
    return covariances[..., :-1, :-1] - explained


def _first_two(moments: _Moments) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    covariances = moments.covariances
    while covariances.shape[-1] > 2:
        covariances = _regressed_out(covariances)
    return covariances[..., 0, 0], covariances[..., 0, 1], covariances[..., 1, 1]


def _correlation(moments: _Moments) -> np.ndarray:
    first, shared, second = _first_two(moments)
    return shared / np.sqrt(first * second)


def _slope(moments: _Moments) -> np.ndarray:
    _, shared, second = _first_two(moments)
    return shared / second


def _d(moments: _Moments) -> np.ndarray:
    variance = moments.covariances[..., 0, 0] * moments.n / (moments.n - 1)
    return moments.means[..., 0] / np.sqrt(variance)


_OF_ONE_COLUMN = {"mean": lambda moments: moments.means[..., 0], "d": _d}
_STATISTICS = {**_OF_ONE_COLUMN, "correlation": _correlation, "slope": _slope}


def _draw(rng: np.random.Generator, n: int, n_resamples: int) -> np.ndarray:
    """Count how often each unit is drawn. The first row is all ones, and gives the estimate."""
    return np.vstack([np.ones(n), rng.multinomial(n, np.full(n, 1 / n), n_resamples)])


def _moments(values: np.ndarray, cell: np.ndarray, times: np.ndarray, n_series: int) -> _Moments:
    """Give each resample's size, means and covariances, for each series.

    `cell` numbers each row's unit and series, and `times` is resamples x units.
    """
    centre = values.mean(axis=0)  # taken off first, or large values would lose their spread
    terms = np.column_stack([np.ones(len(values)), values - centre])
    n_units, n_terms = times.shape[1], terms.shape[1]
    products = np.zeros((n_units * n_series, n_terms, n_terms))
    np.add.at(products, cell, terms[:, :, None] * terms[:, None, :])
    sums = (times @ products.reshape(n_units, -1)).reshape(len(times), n_series, n_terms, n_terms)
    n = sums[..., 0, 0]
    means, squares = sums[..., 0, 1:] / n[..., None], sums[..., 1:, 1:] / n[..., None, None]
    covariances = squares - means[..., :, None] * means[..., None, :]
    varies = np.einsum("...ii->...i", covariances > _NO_SPREAD * squares)
    return _Moments(n, means + centre, covariances * varies[..., :, None] * varies[..., None, :])


class _Result(NamedTuple):
    """Holds one group's statistic, or an average over groups."""

    draws: np.ndarray  # resamples x series
    rivals: np.ndarray  # the same, for the series that each is held against
    sizes: np.ndarray  # series x `_SIZES`
    weights: np.ndarray  # for each series


def _pooled(groups: Sequence[_Result], times: np.ndarray) -> _Result:
    """Average over the groups that have a value. `times` is resamples x groups."""
    draws, rivals, sizes, weights = map(np.array, zip(*groups, strict=True))

    def average(values: np.ndarray) -> np.ndarray:
        counted = np.where(np.isnan(values), 0, times.T[:, :, None] * weights[:, None, :])
        return np.nansum(values * counted, axis=0) / counted.sum(axis=0)

    return _Result(average(draws), average(rivals), sizes.sum(axis=0), weights.sum(axis=0))


def _interval(draws: np.ndarray, level: float) -> list[np.ndarray]:
    quantile = np.nanquantile if np.isnan(draws).any() else np.quantile
    return [draws[0], *quantile(draws[1:], [(1 - level) / 2, (1 + level) / 2], axis=0)]


def _summary(results: Sequence[_Result], level: float, has_gaps: bool) -> pd.DataFrame:
    parts = []
    for draws, rivals, sizes, _ in results:
        gaps = _interval(rivals - draws, level) if has_gaps else []
        parts.append(np.column_stack([*_interval(draws, level), *gaps, sizes]))
    table = pd.DataFrame(np.vstack(parts), columns=[*_VALUES, *_GAPS * has_gaps, *_SIZES])
    table.loc[table.n < 2, table.columns.str.endswith(("low", "high"))] = np.nan
    return table.astype(dict.fromkeys(_SIZES, int))


def _check_statistic(statistic: str, n_columns: int) -> None:
    checks.refuse_unknown([statistic], _STATISTICS, "statistic")
    if (statistic in _OF_ONE_COLUMN) != (n_columns == 1):
        needed = "one column" if statistic in _OF_ONE_COLUMN else "two or more columns"
        raise InputError(f"The statistic {statistic} takes {needed}, not {n_columns}.")


def _usable_rows(table: pd.DataFrame, columns: list[str], labels: list[str]) -> pd.DataFrame:
    for name in columns:
        require_numbers(table, name)
    refuse_clashes(labels, [*_VALUES, *_GAPS, *_SIZES])
    refuse(f"Some rows have no {n}." for n in labels if table[n].isna().any())
    refuse(f"{n} holds an infinity." for n in columns if np.isinf(table[n].astype(float)).any())
    rows = table.dropna(subset=columns)
    if rows.empty:
        raise InputError(f"No row has {' and '.join(columns)}.")
    if n_missing := len(table) - len(rows):
        notify(
            f"{n_missing:,} of {len(table):,} rows lack {' or '.join(columns)}, and are left out."
        )
    return rows


def bootstrap(
    table: pd.DataFrame,
    columns: str | Sequence[str],
    statistic: str | Callable[..., float] = "mean",
    *,
    over: Over = "seed",
    within: str | None = None,
    by: str | None = None,
    against: Hashable | None = None,
    weight: Callable[..., float] | None = None,
    n_resamples: int = 2000,
    level: float = 0.95,
    seed: int = 0,
) -> pd.DataFrame:
    """Give a statistic of a table's rows, with a percentile interval that resamples whole units.

    Args:
        table: Any table, such as one from `score_trials`. Rows are not averaged first.
        columns: The column or columns that the statistic takes.
        statistic: `mean`; `d`, the mean over the standard deviation; the `correlation` of two
            columns; or the `slope` of the first on the second. The last two control for any further
            columns. Or a function that takes an array for each column, which is far slower.
        over: The column or columns that name a unit. A unit's rows stay together.
        within: A column that names groups of units, such as `dataset`. The statistic is computed
            within each, and then averaged over them.
        by: A column such as `rule`. Each of its values gets the statistic, from the same resamples.
        against: One of those values. The columns `gap_value, gap_low, gap_high` then say how far
            each falls short of it. A pooled gap is over the groups that have both.
        weight: A function that takes an array for each column, and gives a group's weight in the
            average. If unset, that is its number of rows.
        n_resamples: The number of resamples. Any in which the statistic has no value is left out.
        level: The interval's level of confidence.
        seed: Fixes the resamples.

    Returns:
        `within` and `by`, then `value, low, high`, `n` (the units), `n_rows` and `n_groups`. One
        unit gives no interval. After the groups come two averages: `these` resamples the units
        alone, and so speaks for these groups; `all` resamples the groups too.

    >>> table = pd.DataFrame({"child": list("aabbccdd"), "score": [0, 0, 0, 0, 1, 1, 1, 1]})
    >>> bootstrap(table, "score", over="child")
       value  low  high  n  n_rows  n_groups
    0    0.5  0.0   1.0  4       8         1
    """
    n_resamples = checks.checked("n_resamples", n_resamples, checks.whole(100, 1_000_000))
    level = checks.checked("level", level, checks.number(0.01, 0.9999))
    rng = np.random.default_rng(checks.checked("seed", seed, checks.whole(0, 2**32)))
    columns = column_names(table, columns)
    labels = column_names(table, [name for name in (within, by) if name is not None])
    table, over = with_units(table, over, *labels)
    if not callable(statistic):
        _check_statistic(statistic, len(columns))
    table = _usable_rows(table, columns, [*labels, *over])
    names = pd.Index(table[by].unique().tolist() if by else [""])
    if against is not None and against not in names:
        advice = suggest(against, names) if by else "Give by."
        raise InputError(f"against is {against!r}, which is no value of by. {advice}")
    if within and table[within].isin([THESE, ALL]).any():
        raise InputError(f"No {within} may be called {THESE} or {ALL}: the averages are.")
    all_values = table[columns].to_numpy(float)
    all_units = table.groupby(over, sort=False).ngroup().to_numpy()
    all_series = names.get_indexer(table[by]) if by else np.zeros(len(table), int)

    groups = table.groupby(within).indices if within else {"": np.arange(len(table))}
    units = [pd.factorize(all_units[rows])[0] for rows in groups.values()]
    n_units = [unit.max() + 1 for unit in units]
    if sum(n_units) * n_resamples > MAX_DRAWS:
        raise InputError(f"Units times resamples exceed {MAX_DRAWS:,}. Lower n_resamples.")

    def resample(rows: np.ndarray, unit: np.ndarray, times: np.ndarray) -> _Result:
        values, series = all_values[rows], all_series[rows]
        draws = np.full((len(times), len(names)), np.nan)
        sizes, weights = np.zeros((len(names), len(_SIZES))), np.zeros(len(names))
        for number in np.unique(series):
            own = series == number
            sizes[number] = len(np.unique(unit[own])), own.sum(), 1
            weights[number] = weight(*values[own].T) if weight else own.sum()
            if callable(statistic):
                resamples = (values[own].repeat(n[unit[own]], axis=0) for n in times.astype(int))
                draws[:, number] = [statistic(*x.T) if len(x) else np.nan for x in resamples]
        if not callable(statistic):
            cell = unit * len(names) + series
            draws = _STATISTICS[statistic](_moments(values, cell, times, len(names)))
        draws[~np.isfinite(draws)] = np.nan
        rivals = draws[:, [0 if against is None else names.get_loc(against)]]
        return _Result(draws, np.broadcast_to(rivals, draws.shape), sizes, weights)

    no_spread_is_nan = warnings.catch_warnings(action="ignore", category=RuntimeWarning)
    with no_spread_is_nan, ThreadPoolExecutor(1) as helper:  # it draws ahead, and in order
        drawn = helper.map(lambda n: _draw(rng, n, n_resamples), n_units)
        results = dict(zip(groups, map(resample, groups.values(), units, drawn), strict=True))
        if within:
            each, times = list(results.values()), _draw(rng, len(groups), n_resamples)
            results |= {THESE: _pooled(each, np.ones_like(times)), ALL: _pooled(each, times)}
        found = _summary(list(results.values()), level, against is not None)
    keys = pd.DataFrame(itertools.product(results, names), columns=[within, by])
    return keys[labels].join(found)[found.n > 0].reset_index(drop=True)
