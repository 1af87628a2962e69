"""Compute what a paper reports within each level of a condition: means, and correlations."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import pearsonr

from .means import NO_SPREAD, contrast, with_verdicts

_LEAST_CORRELATED = 4  # units; fewer give no interval


def describe(rows: pd.DataFrame, measure: str, chance: Any, alpha: float) -> pd.DataFrame:
    """Give a measure's mean over participants in each `condition`, and test those against chance.

    `chance` is a number, a number for each row, or NaN for no test. The result names it only where
    it is one number. The tests are corrected together, by Holm's method.
    """
    rows = rows.assign(**{"(above)": rows[measure] - chance})
    means, tests = (
        contrast(rows, value, by="condition", over="participant", chance=0, describe=True)
        for value in (measure, "(above)")
    )
    means = means.rename(columns={"mean_first": "mean", "sd_first": "sd"})
    means = means[["condition", "mean", "sd", "low", "high", "n"]].assign(
        measure=measure,
        n_trials=means.condition.map(rows.groupby("condition")[measure].count()),
        chance=np.mean(chance) if np.std(chance) < NO_SPREAD else np.nan,
    )
    means = means.join(tests[["difference", "t", "df", "p", "d"]])
    return with_verdicts(means.query("n > 0"), alpha)


def correlate(
    rows: pd.DataFrame, traits: Sequence[str], measures: Sequence[str], alpha: float
) -> pd.DataFrame:
    """Correlate each participant's means within each `condition`, and correct by Holm's method."""
    fits = []
    for x, y in itertools.product(traits, measures):
        for condition, own in rows.groupby("condition", sort=False) if x != y else ():
            both = own.groupby("participant")[[x, y]].mean().dropna()
            numbers = [np.nan] * 4
            if len(both) >= _LEAST_CORRELATED and both.round(9).nunique().min() > 1:
                fit = pearsonr(both[x], both[y])
                numbers = [fit.statistic, *fit.confidence_interval(), fit.pvalue]
            fits.append([x, y, condition, len(both), *numbers])
    columns = ["x", "y", "condition", "n", "r", "low", "high", "p"]
    return with_verdicts(pd.DataFrame(fits, columns=columns), alpha)
