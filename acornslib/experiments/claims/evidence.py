"""Gives a cohort's scores as the arrays that the claims are written in.

The first axis of an array has the learners, paired across conditions, and then the resamplings of
`sampling.py`. Speakers are numbered in training order, so 0 is the papers' A and -1 is their D.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...model.schedule import Blocks
from .responses import Responses
from .sampling import Sampling, resampled_weights

N_PERMUTATIONS = 199
_TIED_WITHIN_DECIMALS = 9  # crisp scores often tie, and a CPU's rounding must not pick the winner
NO_FORGETTING = "blocked, no forgetting"


class NotTestable(Exception):
    """Says why the corpus, the design or the table cannot test a claim."""


def lowest(values: np.ndarray) -> np.ndarray:
    """Return the quantity whose mean is lowest. The quantities lie along all axes but the first."""
    values = values.reshape(len(values), -1)
    return values[:, values.mean(axis=0).round(_TIED_WITHIN_DECIMALS).argmin()]


def highest(values: np.ndarray) -> np.ndarray:
    return -lowest(-values)


def log_odds(proportions: np.ndarray) -> np.ndarray:
    """Return values whose mean is the log-odds of the pooled proportion; NaN if that is 0 or 1.

    They lie on its tangent. A single learner's own log-odds would often be infinite.
    """
    pooled = proportions.mean(axis=0)
    pooled = np.where(abs(pooled - 0.5) < 0.5 - 1e-9, pooled, np.nan)
    return np.log(pooled / (1 - pooled)) + (proportions - pooled) / (pooled * (1 - pooled))


class Evidence:
    def __init__(self, conditions: Mapping[str, Responses], blocks: Blocks | None) -> None:
        """Take each condition's responses. `blocks` is None if the speakers' order is unknown."""
        self._conditions, self._blocks = conditions, blocks
        self._arrays: dict[tuple[Any, ...], np.ndarray] = {}
        first = next(iter(conditions.values()))
        if not all(each.learners.equals(first.learners) for each in conditions.values()):
            raise InputError("Runs are paired by seed, so each condition needs the same seeds.")
        self.sampling = Sampling(first.learners.codebook_seed.to_numpy())
        self.chance, self.n_keywords = first.chance, first.n_keywords
        self.speakers = list(blocks.speakers if blocks else first.tokens.speaker.unique())
        self.ends = list(blocks.ends) if blocks else [int(first.checkpoints[-1])]
        # Block ends x speakers: who is in training, who is still to come, and who has been.
        self.current = np.eye(len(self.speakers), dtype=bool)
        self.unheard = np.triu(~self.current)
        self.past = np.tril(~self.current)

    @property
    def blocks(self) -> Blocks:
        if not self._blocks:
            raise NotTestable("it needs to know where each speaker's block ends: give blocks")
        return self._blocks

    def has(self, condition: str) -> bool:
        return condition in self._conditions

    def _responses(self, condition: str) -> Responses:
        if not self.has(condition):
            raise NotTestable(f"it needs the papers' {condition} design")
        responses = self._conditions[condition]
        trained = self.blocks.speakers if condition == "blocked" else self.speakers
        if untested := [name for name in trained if name not in set(responses.tokens.speaker)]:
            raise NotTestable(f"it needs test utterances of speaker {untested[0]}")
        return responses

    def need_speakers(self, n: int) -> None:
        if len(self.speakers) < n:
            raise NotTestable(f"it needs {n} or more trained speakers")

    def need_nine_keywords(self) -> None:
        if not np.isclose(self.chance, 1 / 9):
            raise NotTestable("a given threshold means the same only with nine keywords")

    def checkpoints(self, condition: str, first: int = 1, last: int | None = None) -> list[int]:
        found, last = self._responses(condition).checkpoints, last or self.ends[-1]
        if not (within := found[(found >= first) & (found <= last)].tolist()):
            raise NotTestable(f"it needs a test from utterance {first} on")
        return within

    def _at(self, condition: str, scores: np.ndarray, at: int | Sequence[int]) -> np.ndarray:
        """Pick checkpoints along the second axis."""
        positions = np.atleast_1d(at)
        found = pd.Index(self._responses(condition).checkpoints).get_indexer(positions)
        for position, index in zip(positions, found, strict=True):
            if index < 0:
                raise NotTestable(f"it needs a {condition} test at utterance {position}")
            if np.isnan(scores[:, index]).any():
                raise NotTestable(
                    f"it needs all of a speaker's tests, by every seed, at {position}"
                )
        return scores[:, found if np.ndim(at) else found[0]]

    def scores(
        self,
        condition: str,
        measure: str,
        at: int | Sequence[int],
        theta_abs: float = 0.0,
        theta_rel: float = 0.0,
    ) -> np.ndarray:
        """Return values x speakers, or values x checkpoints x speakers if `at` is a list."""
        key = condition, measure, theta_abs, theta_rel
        if key not in self._arrays:
            responses = self._responses(condition)
            scores, means = responses.scored(measure, theta_abs, theta_rel), []
            for number, speaker in enumerate(self.speakers):
                own = (responses.tokens.speaker == speaker).to_numpy()
                weights = _token_weights(tuple(responses.tokens.keyword[own]), number)
                resampled = weights @ scores[:, :, own].mean(axis=0).T / own.sum()
                means.append(np.vstack([scores[:, :, own].mean(axis=2), resampled]))
            self._arrays[key] = np.stack(means, axis=2)
        return self._at(condition, self._arrays[key], at)

    def by_keyword(self, condition: str, measure: str, at: Sequence[int]) -> np.ndarray:
        """Return arrangements x learners x checkpoints x speakers x keywords x halves.

        A keyword's tokens are dealt alternately into two halves. Arrangement 0 is the true one. In
        the next `N_PERMUTATIONS`, each speaker's tokens go to the keywords at random, in the same
        way for every learner, checkpoint and condition: they show how far identical keywords would
        differ. The rest resample the tokens. `observed` and `beyond_null` take that axis away.
        """
        responses, parts = self._responses(condition), []
        for number, speaker in enumerate(self.speakers):
            own = (responses.tokens.speaker == speaker).to_numpy()
            keywords = responses.tokens.keyword[own]
            if (keywords.value_counts() > 1).sum() < responses.tokens.keyword.nunique():
                raise NotTestable(
                    "it needs two or more test tokens of each keyword by each speaker"
                )
            scores = self._at(condition, getattr(responses, measure)[:, :, own], at)
            means = scores.reshape(-1, own.sum()) @ _arrangements(tuple(keywords), number)
            parts.append(means.reshape(len(means), *scores.shape[:2], -1, 2))
        return np.stack(parts, axis=3)


@functools.lru_cache(maxsize=64)
def _token_weights(keywords: tuple[str, ...], speaker_number: int) -> np.ndarray:
    """Resample within each keyword, or across them all if some have a single token."""
    _, strata, sizes = np.unique(keywords, return_inverse=True, return_counts=True)
    return resampled_weights(strata * (sizes.min() > 1), np.random.default_rng([speaker_number, 1]))


@functools.lru_cache(maxsize=8)
def _arrangements(keywords: tuple[str, ...], speaker_number: int) -> np.ndarray:
    """Return arrangements x tokens x cells: each token's weight in each half of each keyword."""
    codes = pd.Series(pd.factorize(pd.Series(keywords))[0])
    cell = (2 * codes + codes.groupby(codes).cumcount() % 2).to_numpy()
    member = (cell[:, None] == np.arange(cell.max() + 1)) / np.bincount(cell)
    rng = np.random.default_rng(speaker_number)
    orders = rng.permuted(np.tile(np.arange(len(cell)), (N_PERMUTATIONS, 1)), axis=1)
    resampled = resampled_weights(cell, rng)[:, :, None] * member
    return np.concatenate([member[None], member[orders], resampled])


def observed(statistic: np.ndarray) -> np.ndarray:
    """Turn a statistic, arrangements x learners, into a check's values."""
    resampled = statistic[1 + N_PERMUTATIONS :].mean(axis=1)
    return np.append(statistic[0], resampled - resampled.mean() + statistic[0].mean())


def beyond_null(statistic: np.ndarray) -> np.ndarray:
    """Return the `observed` values less the null's 95th percentile."""
    null = statistic[1 : 1 + N_PERMUTATIONS].mean(axis=1)
    return observed(statistic) - max(0.0, np.quantile(null, 0.95))


def chosen(
    pick: Callable[..., np.ndarray], choose_on: np.ndarray, measure_on: np.ndarray
) -> np.ndarray:
    """Pick along the last axis on some tokens (`np.argmax`, `np.argmin`); measure on others."""
    picked = pick(choose_on.round(_TIED_WITHIN_DECIMALS), axis=-1)
    return np.take_along_axis(measure_on, picked[..., None], axis=-1)[..., 0]


def gap(choose_on: np.ndarray, measure_on: np.ndarray) -> np.ndarray:
    """Return the best less the worst, chosen on some tokens and measured on others."""
    return chosen(np.argmax, choose_on, measure_on) - chosen(np.argmin, choose_on, measure_on)
