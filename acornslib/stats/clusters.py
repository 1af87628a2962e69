"""Finds where in time two conditions differ, by a permutation test with one error rate for all."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ..checks import checked, number, whole
from ..errors import InputError
from ..files.tables import require_numbers
from ..scores.units import Over, notify_of_left_out, sides_of, with_levels, with_units
from .means import require_one_design, unit_means

_BATCH = 500  # permutations at a time
_NO_SPREAD = 1e-12  # a variance below this share of the mean square is rounding

# Both take an array of permutations, and give t and its degrees of freedom at each time.
Test = Callable[..., tuple[np.ndarray, np.ndarray]]


def _mean_and_error(n: Any, total: Any, squares: Any) -> tuple[np.ndarray, np.ndarray]:
    """Give a mean, and its squared standard error, from sums over the units that have a value."""
    spread = squares - total**2 / n
    return total / n, np.where(spread > _NO_SPREAD * squares, spread, 0) / (n - 1) / n


def _t(difference: np.ndarray, squared_error: np.ndarray, n: np.ndarray) -> np.ndarray:
    """Give t. Where the units agree exactly it would be infinite, so their number stands in."""
    is_zero = np.abs(difference) < _NO_SPREAD
    without_spread = np.where(is_zero, 0, np.sign(difference) * n)
    return np.where(squared_error == 0, without_spread, difference / np.sqrt(squared_error))


def _one_sample(values: np.ndarray) -> Test:
    n, filled = np.isfinite(values).sum(axis=0), np.nan_to_num(values)

    def test(signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, error = _mean_and_error(n, signs @ filled, (filled**2).sum(axis=0))
        return _t(mean, error, n), n - 1

    return test


def _welch(values: np.ndarray) -> Test:
    is_there, filled = np.isfinite(values), np.nan_to_num(values)

    def describe(units: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        is_member = np.zeros((*units.shape[:-1], len(values)))
        np.put_along_axis(is_member, units.astype(int), 1, axis=-1)
        n = is_member @ is_there
        return n, *_mean_and_error(n, is_member @ filled, is_member @ filled**2)

    def test(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (n_a, mean_a, error_a), (n_b, mean_b, error_b) = describe(first), describe(second)
        error = error_a + error_b
        df = error**2 / (error_a**2 / (n_a - 1) + error_b**2 / (n_b - 1))
        return _t(mean_a - mean_b, error, n_a + n_b), np.where(error == 0, n_a + n_b - 2, df)

    return test


def _running_sums(t: np.ndarray, df: np.ndarray, alpha: float) -> np.ndarray:
    """Add up t along each run of significant times with one sign. Elsewhere it is 0."""
    sums = np.where(2 * stats.t.sf(np.abs(t), df) < alpha, t, 0)
    for time in range(1, sums.shape[-1]):
        goes_on = sums[..., time] * sums[..., time - 1] > 0
        sums[..., time] += np.where(goes_on, sums[..., time - 1], 0)
    return sums


def _clusters(sums: np.ndarray, times: pd.Index) -> pd.DataFrame:
    runs = pd.DataFrame({"time": times, "sum_t": sums})
    runs = runs[sums != 0].groupby(np.sign(runs.sum_t).diff().ne(0).cumsum())
    clusters = runs.agg(start=("time", "first"), end=("time", "last"), sum_t=("sum_t", "last"))
    return clusters.reset_index(drop=True)


def cluster_test(
    table: pd.DataFrame,
    value: str,
    *,
    between: str | None = None,
    levels: Sequence[Any] | None = None,
    chance: float | None = None,
    time: str = "time_ms",
    over: Over = "seed",
    alpha: float = 0.05,
    n_resamples: int = 2000,
    seed: int = 0,
    paired: bool | None = None,
) -> pd.DataFrame:
    """Find stretches of time in which two conditions differ, or one differs from chance.

    A t test is done at each time. Neighbouring times that pass `alpha` with one sign form a
    cluster. Each cluster's summed t is compared with the largest such sum in shuffled data. The
    conditions are shuffled within units if `contrast` would pair them. The p is two-sided.
    A small p shows a difference somewhere, and not that it starts or ends where its cluster does.

    Args:
        table: Any table with a column of times, such as `score` gives for bins of gaze. A unit
            may lack some times.
        value: The column to compare.
        between: The column that holds the conditions.
        levels: Two of its values. The difference is the first minus the second.
        chance: Compare the whole table with this number, in place of `between` and `levels`.
        time: The column of times. `n_trained` compares learning curves.
        over: The column or columns that name a unit: `seed`, or `participant`.
        alpha: The p that a single time needs, to join a cluster.
        n_resamples: The number of shuffles. If fewer exist, each is taken once.
        seed: Fixes the shuffles.
        paired: As in `contrast`.

    Returns:
        A row for each cluster, significant or not, with its first and last time (`start, end`),
        `sum_t`, `p`, `n` (the units) and `test`.

    >>> table = pd.DataFrame({"seed": np.repeat(range(8), 4), "time_ms": [0, 100, 200, 300] * 8})
    >>> table["fuzzy"] = 0.5 + 0.2 * (table.time_ms >= 200) + 0.01 * (table.seed - 3.5)
    >>> cluster_test(table, "fuzzy", chance=0.5).round(3)
       start  end   sum_t      p  n        test
    0    200  300  46.188  0.008  8  one-sample
    """
    alpha = checked("alpha", alpha, number(1e-6, 0.5))
    n_resamples = checked("n_resamples", n_resamples, whole(100, 1_000_000))
    seed = checked("seed", seed, whole(0, 2**32))
    table, units = with_units(table, over, *[between] if between else [])
    require_numbers(table, time)
    require_one_design(between, levels, chance)
    if table[time].isna().any():
        raise InputError(f"Some rows have no {time}.")
    times = pd.Index(np.unique(table[time]))

    def by_time(rows: pd.DataFrame) -> pd.DataFrame:
        means = unit_means(rows, value, [time], units).pivot(
            index=units, columns=time, values=value
        )
        return means.reindex(columns=times).dropna(how="all")

    if between is None or levels is None:
        name, groups = "one-sample", [by_time(table) - checked("chance", chance, number())]
    else:
        table, levels = with_levels(table, between, levels)
        first, second = (by_time(table[table[between] == level]) for level in levels)
        first, second, name, _ = sides = sides_of(first, second, paired)
        groups = [first - second] if name == "paired" else [first, second]
        notify_of_left_out([sides], between)
    if min(map(len, groups)) < 2:
        raise InputError(
            f"A cluster test needs two or more of {', '.join(units)} in each condition."
        )

    values = np.concatenate(groups)
    data: Sequence[np.ndarray]  # what SciPy shuffles: the units' places, or their signs
    if name == "Welch":
        test, data = _welch(values), np.split(np.arange(len(values)), [len(groups[0])])
        n_distinct = math.comb(len(values), len(groups[0]))
    else:
        test, data, n_distinct = _one_sample(values), [np.ones(len(values))], 2 ** len(values)
    with np.errstate(divide="ignore", invalid="ignore"):  # a time with under two units has no t
        clusters = _clusters(_running_sums(*test(*data), alpha), times)
        largest = stats.permutation_test(
            data,
            lambda *shuffled, axis: np.abs(_running_sums(*test(*shuffled), alpha)).max(axis),
            permutation_type="independent" if name == "Welch" else "samples",
            vectorized=True,
            n_resamples=n_resamples,
            batch=_BATCH,
            alternative="greater",
            rng=seed,
        ).null_distribution
    n_as_large = (largest >= np.abs(clusters[["sum_t"]].to_numpy()) * (1 - 1e-9)).sum(axis=1)
    observed = int(n_distinct > n_resamples)  # random shuffles may miss the order that was seen
    p_values = (n_as_large + observed) / (len(largest) + observed)
    return clusters.assign(p=p_values, n=len(values), test=name)
