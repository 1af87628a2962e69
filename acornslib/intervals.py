"""Means with Student's t intervals, over seeds or over learners."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit


def _half_width(sd: Any, n: Any, level: float) -> Any:
    return stdtrit(n - 1, (1 + level) / 2) * sd / np.sqrt(n)


def interval(values: Any, level: float = 0.95) -> tuple[float, float]:
    """Return the interval of the mean. One value says nothing of the spread: that gives NaN."""
    values = pd.Series(values, dtype=float)
    half = _half_width(values.std(), values.count(), level)
    return values.mean() - half, values.mean() + half


def cohort_means(table: pd.DataFrame, by: Sequence[str], measure: str) -> pd.DataFrame:
    """Average within each learner, then give `mean`, `low` and `high` (95%) across learners."""
    learners = table.groupby([*by, "seed"], sort=False)[measure].mean()
    across = learners.groupby(list(by), sort=False).agg(["mean", "std", "count"])
    half = _half_width(across.pop("std"), across.pop("count"), 0.95)
    return across.assign(low=across["mean"] - half, high=across["mean"] + half).reset_index()


def contrast(
    table: pd.DataFrame, by: Sequence[str], measure: str, these: Any, those: Any
) -> pd.DataFrame:
    """Give `mean`, `low` and `high` of the difference between two sets of rows, paired by seed."""
    first, second = (
        table[rows].groupby([*by, "seed"], sort=False)[measure].mean() for rows in (these, those)
    )
    return cohort_means(first.sub(second.reindex(first.index)).reset_index(), by, measure)
