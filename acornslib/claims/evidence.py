"""A cohort's summaries as arrays, with the vocabulary that the claims are written in.

Arrays have seeds on their first axis, paired across conditions. Speakers are numbered in
training order, so 0 is the papers' A and -1 is their D.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._io.tables import select
from ..experiment.summary import Summary

N_PERMUTATIONS = 199
_TIED_WITHIN_DECIMALS = 9  # crisp scores often tie, and a CPU's rounding must not pick the winner
NO_FORGETTING = "blocked, no forgetting"


class NotTestable(Exception):
    """The corpus or the design cannot test a claim. The message says why."""


def _cube(table: pd.DataFrame, measure: str, **axes: Sequence[Any]) -> np.ndarray:
    """Arrange a column along the named axes."""
    cube = np.full([len(labels) for labels in axes.values()], np.nan)
    places = np.array([pd.Index(labels).get_indexer(table[name]) for name, labels in axes.items()])
    wanted = (places >= 0).all(axis=0)
    cube[tuple(places[:, wanted])] = table[measure].to_numpy()[wanted]
    return cube


def lowest(values: np.ndarray) -> np.ndarray:
    """Of several quantities (seeds x any), return the one whose mean is lowest."""
    values = values.reshape(len(values), -1)
    return values[:, values.mean(axis=0).round(_TIED_WITHIN_DECIMALS).argmin()]


def highest(values: np.ndarray) -> np.ndarray:
    return -lowest(-values)


def log_odds(proportions: np.ndarray) -> np.ndarray:
    """Scores of 0 and 1 are moved in by half a point, to keep them finite."""
    clipped = np.clip(proportions, 0.005, 0.995)
    return np.log(clipped / (1 - clipped))


class Evidence:
    def __init__(self, summary: Summary) -> None:
        conditions = summary.blocks.condition.unique()
        self._summaries = {name: summary.where(condition=name) for name in conditions}
        self._arrays: dict[tuple[Any, ...], np.ndarray] = {}
        self.blocks = summary.first_blocks()
        self.ends = list(self.blocks.ends)
        self.seeds = summary.blocks.seed.unique()
        self.chance = float(summary.keywords.chance.iloc[0])
        self.n_keywords = round(1 / self.chance)
        # Block ends x speakers: who is in training, who is still to come, and who has been.
        self.current = np.eye(len(self.ends), dtype=bool)
        self.unheard = np.triu(~self.current)
        self.past = np.tril(~self.current)

    def has(self, condition: str) -> bool:
        return condition in self._summaries

    def _summary(self, condition: str) -> Summary:
        if not self.has(condition):
            raise NotTestable(f"it needs the papers' {condition} design")
        return self._summaries[condition]

    def need_speakers(self, n: int) -> None:
        if len(self.ends) < n:
            raise NotTestable(f"it needs {n} or more trained speakers")

    def need_nine_keywords(self) -> None:
        if self.n_keywords != 9:
            raise NotTestable("a given threshold means the same only with nine keywords")

    def checkpoints(self, condition: str, first: int = 1, last: int | None = None) -> list[int]:
        found = np.unique(self._summary(condition).thresholds.n_trained)
        return found[(found >= first) & (found <= (last or self.ends[-1]))].tolist()

    def scores(
        self,
        condition: str,
        measure: str,
        at: int | Sequence[int],
        theta_abs: float = 0.0,
        theta_rel: float = 0.0,
    ) -> np.ndarray:
        """Return seeds x speakers, or seeds x checkpoints x speakers if `at` is a list."""
        table = select(
            self._summary(condition).thresholds, theta_abs=theta_abs, theta_rel=theta_rel
        )
        positions = np.atleast_1d(at).tolist()
        distinct = sorted(set(positions))
        cube = _cube(
            table, measure, seed=self.seeds, n_trained=distinct, speaker=self.blocks.speakers
        )
        if not cube.size or np.isnan(cube).any():
            where = f" at utterance {at}" if isinstance(at, int) else " at the checkpoints it names"
            raise NotTestable(f"it needs a test of every trained speaker{where}")
        return cube[:, np.searchsorted(distinct, at)]

    def by_keyword(self, condition: str, measure: str, at: Sequence[int]) -> np.ndarray:
        """Return arrangements x seeds x checkpoints x speakers x keywords x halves.

        Arrangement 0 is the true one. In the others, each speaker's test tokens are dealt to the
        keywords at random, in the same way for every seed, checkpoint and condition. They show
        how far identical keywords would differ by the sampling of tokens alone.
        """
        key = condition, measure, *at
        if key not in self._arrays:
            tokens = self._summary(condition).tokens
            keywords = sorted(tokens.keyword.unique())
            parts = [self._deal(tokens, measure, at, s, keywords) for s in self.blocks.speakers]
            self._arrays[key] = np.stack(parts, axis=3)
        return self._arrays[key]

    def _deal(
        self,
        tokens: pd.DataFrame,
        measure: str,
        at: Sequence[int],
        speaker: str,
        keywords: list[str],
    ) -> np.ndarray:
        tokens = select(tokens, speaker=speaker)
        items = tokens.drop_duplicates("utterance")
        cell = 2 * pd.Index(keywords).get_indexer(items.keyword) + items.half.to_numpy()
        sizes = np.bincount(cell, minlength=2 * len(keywords))
        if not len(items) or not sizes.all():
            raise NotTestable("it needs two or more test tokens of each keyword by each speaker")
        scores = _cube(tokens, measure, seed=self.seeds, n_trained=at, utterance=items.utterance)
        if np.isnan(scores).any():
            raise NotTestable(
                "it needs a test at each block's end, and half-way through the second"
            )
        order = _permutations(len(items), sorted(self.blocks.speakers).index(speaker))
        member = (cell[order][:, :, None] == np.arange(len(sizes))) / sizes
        return (scores @ member[:, None]).reshape(*member.shape[:1], *scores.shape[:2], -1, 2)


@functools.cache
def _permutations(n_tokens: int, speaker_number: int) -> np.ndarray:
    order = np.tile(np.arange(n_tokens), (1 + N_PERMUTATIONS, 1))
    order[1:] = np.random.default_rng(speaker_number).permuted(order[1:], axis=1)
    return order


def beyond_null(statistic: np.ndarray) -> np.ndarray:
    """From arrangements x seeds, return the true values less the null's 95th percentile."""
    return statistic[0] - max(0.0, np.quantile(statistic[1:].mean(axis=1), 0.95))


def chosen(
    pick: Callable[..., np.ndarray], choose_on: np.ndarray, measure_on: np.ndarray
) -> np.ndarray:
    """Pick along the last axis on some tokens (`np.argmax`, `np.argmin`); measure on others."""
    picked = pick(choose_on.round(_TIED_WITHIN_DECIMALS), axis=-1)
    return np.take_along_axis(measure_on, picked[..., None], axis=-1)[..., 0]


def gap(choose_on: np.ndarray, measure_on: np.ndarray) -> np.ndarray:
    """Return the best less the worst, chosen on some tokens and measured on others."""
    return chosen(np.argmax, choose_on, measure_on) - chosen(np.argmin, choose_on, measure_on)
