"""Gives intervals that cover learners, draws of the codebooks, and the sample of test tokens.

A check's values are one for each learner, followed by the learners' mean under each of
`N_RESAMPLES` resamplings of the test tokens. The resampled values have the same mean as the others.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats

N_RESAMPLES = 200


def resampled_weights(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw tokens again within each stratum. Return how much each counts, resamples x tokens.

    Drawing n - 1 of a stratum's n tokens gives the variance of their mean without bias.
    """
    weights = np.ones((N_RESAMPLES, len(strata)))
    for stratum in np.unique(strata):
        members = strata == stratum
        if (n := members.sum()) > 1:
            weights[:, members] = rng.multinomial(n - 1, [1 / n] * n, N_RESAMPLES) * n / (n - 1)
    return weights - weights.mean(axis=0) + 1


class Sampling(NamedTuple):
    draws: np.ndarray  # each learner's draw of the codebooks

    def of_learners(self, values: np.ndarray) -> np.ndarray:
        return values[: len(self.draws)]

    def interval(self, values: np.ndarray, level: float) -> tuple[float, float]:
        """Add the variance between runs to that between samples of tokens, as Welch's test does.

        Learners that share codebooks are not independent, so several draws count as one run each.
        """
        runs, resamples = np.split(values, [len(self.draws)])
        mean, draws = runs.mean(), np.unique(self.draws)
        if len(draws) > 1:
            runs = np.array([runs[self.draws == draw].mean() for draw in draws])
        n_freedoms = np.array([max(1, len(runs) - 1), len(resamples) - 1])
        between_runs = runs.var() / n_freedoms[0]
        variances = np.array([between_runs, resamples.var(ddof=1)]) + 1e-30  # both may be 0
        freedom = variances.sum() ** 2 / (variances**2 / n_freedoms).sum()
        half = stats.t.ppf((1 + level) / 2, freedom) * np.sqrt(variances.sum())
        return mean - half, mean + half
