"""Frequency at ceiling: do frequent words stay ahead in graded scores once accuracy is equal?"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._io import parameters as p
from .._io.parameters import option
from ..errors import InputError, progress
from ..experiment.run import run_experiment
from ..experiment.schedule import deal, training_order
from ..options import Design
from ..scoring import judge
from ..speech.counts import Speech
from .study import SETTINGS, Study, Tables, corpus_option, seeds_option

CEILING = 0.95  # the crisp accuracy that both frequencies must reach


def skewed_order(speech: Speech, tokens: dict[str, int], n_balanced: int, seed: int) -> list[str]:
    """Spread each word's tokens evenly, then end on `n_balanced` rounds of all the words."""
    pool = training_order(speech, condition="mixed", seed=seed)
    take = pool.groupby("keyword").cumcount()
    skewed = np.flatnonzero((take >= n_balanced) & (take < n_balanced + pool.keyword.map(tokens)))
    skewed = deal(skewed, pd.factorize(pool.keyword)[0], "even", np.random.default_rng([seed, 2]))
    return [*pool.utterance[skewed], *pool.utterance[take < n_balanced]]


@dataclass(frozen=True, kw_only=True)
class Frequency(Study):
    name = "frequency"
    takes = SETTINGS

    corpus: Sequence[str] = corpus_option()
    n_seeds: int = seeds_option(20, "Pairs of learners, with the frequencies swapped")
    ratios: Sequence[float] = option(
        (1.0, 1.5, 2.0, 4.0), p.several(p.number(1, 100)), "Tokens of a frequent word per rare one"
    )
    one_speaker: bool = option(True, p.flag, "Each pair hears one speaker; else all of them, mixed")
    n_balanced: int = option(10, p.whole(0), "Tokens of every word in the closing, balanced run")

    def _learners(self, speech: Speech, seed: int) -> Iterator[dict[str, Any]]:
        if self.one_speaker:
            splits = speech.utterances.groupby("speaker", sort=False).split.agg(set)
            speakers = [speaker for speaker, own in splits.items() if own >= {"train", "test"}]
            rows = np.flatnonzero(speech.utterances.speaker == speakers[seed % len(speakers)])
            speech = Speech(speech.utterances.iloc[rows], speech.counts[rows], speech.name)
        words = np.random.default_rng([seed, 3]).permutation(speech.keywords).tolist()
        half = len(words) // 2  # an odd word out has the middle frequency, and is not scored
        most = speech.utterances.query("split == 'train'").keyword.value_counts().min()
        per_pair = 2 * int((most - self.n_balanced) * (1 + 1 / max(self.ratios)) / 2)
        if per_pair < 1 + max(self.ratios):
            raise InputError(f"{speech.name} has too few tokens for these ratios and n_balanced.")
        groups = words[:half], words[half : 2 * half]
        rates = dict.fromkeys([self.settings.forgetting, 1.0])
        for ratio, (rare, frequent) in itertools.product(self.ratios, (groups, groups[::-1])):
            n_rare = int(np.ceil(per_pair / (1 + ratio)))
            tokens = dict.fromkeys(words, per_pair // 2) | dict.fromkeys(rare, n_rare)
            tokens |= dict.fromkeys(frequent, per_pair - n_rare)
            order = skewed_order(speech, tokens, self.n_balanced, seed)
            design = Design(utterance_order=order, checkpoints=[len(order)])
            for forgetting in rates:
                settings = replace(self.settings, forgetting=forgetting)
                judged = judge(
                    run_experiment(speech, condition=design, seed=seed, settings=settings)
                )
                for frequency, group in (("rare", rare), ("frequent", frequent)):
                    own = [speech.keywords.index(word) for word in group]
                    fuzzy = np.mean([judged.shares[k, judged.target == k].mean() for k in own])
                    bias = np.mean([judged.shares[k, judged.target != k].mean() for k in own])
                    yield {
                        "corpus": speech.name,
                        "seed": seed,
                        "ratio": ratio,
                        "forgetting": forgetting,
                        "frequency": frequency,
                        "n_tokens": tokens[group[0]] + self.n_balanced,
                        "n_trained": len(order),
                        "crisp": judged.crisp[np.isin(judged.target, own)].mean(),
                        "fuzzy": fuzzy,
                        "corrected": fuzzy - bias,
                    }

    def compute(self) -> Tables:
        rows = [
            row
            for speech in map(self.speech, self.corpus)
            for seed in progress(range(self.n_seeds), "Learners")
            for row in self._learners(speech, seed)
        ]
        return {"learners": pd.DataFrame(rows)}
