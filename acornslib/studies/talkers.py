"""One talker or many, at equal exposure: generalisation to a speaker who is never heard."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._io import parameters as p
from .._io.parameters import option
from ..errors import progress
from ..experiment.run import run_experiment
from ..intervals import contrast
from ..options import Design
from ..scoring import Judged, judge
from .heldout import held_out_speech, training_counts
from .study import SETTINGS, Study, Tables, corpus_option, seeds_option


def two_picture_logit(judged: Judged) -> float:
    """Return the mean log-odds of the target against one distractor, over all distractors."""
    logs = np.log(judged.shares)
    target = np.log(judged.fuzzy)
    return float(np.mean(target - (logs.sum(axis=0) - target) / (len(logs) - 1)))


@dataclass(frozen=True, kw_only=True)
class Talkers(Study):
    name = "talkers"
    takes = SETTINGS

    corpus: Sequence[str] = corpus_option()
    n_seeds: int = seeds_option(20, "Learners for each set of talkers")
    max_talkers: int = option(3, p.whole(2, 10), "The most talkers that a learner hears")
    theta_abs: float = option(0.3, p.number(0, 1), "The threshold of the third scoring rule")

    def _learners(self, corpus: str) -> Iterator[dict[str, Any]]:
        for held_out, others, speech, _ in held_out_speech(corpus, self.options):
            n_train = int(training_counts(speech).min())
            sizes = range(1, self.max_talkers + 1)
            groups = [group for n in sizes for group in itertools.combinations(others, n)]
            for talkers, seed in itertools.product(groups, range(self.n_seeds)):
                design = Design(
                    mixed=True,
                    n_train=n_train,
                    checkpoints=[n_train],
                    test_only_speakers=[s for s in speech.speakers if s not in talkers],
                    speaker_shares=dict.fromkeys(talkers, 1 / len(talkers)),
                )
                judged = judge(
                    run_experiment(speech, condition=design, seed=seed, settings=self.settings)
                )
                yield {
                    "corpus": speech.name,
                    "held_out": held_out,
                    "talkers": ",".join(talkers),
                    "n_talkers": len(talkers),
                    "seed": seed,
                    "n_trained": n_train,
                    "chance": judged.chance[0],
                    "crisp": judged.crisp.mean(),
                    "fuzzy": judged.fuzzy.mean(),
                    "threshold": (judged.crisp & judged.decided(self.theta_abs, 0)).mean(),
                    "logit": two_picture_logit(judged),
                }

    def compute(self) -> Tables:
        rows = (row for corpus in self.corpus for row in self._learners(corpus))
        return {"learners": pd.DataFrame(progress(rows, "Learners"))}


def talker_effects(
    learners: pd.DataFrame, measure: str, by: Sequence[str] = ("corpus",)
) -> pd.DataFrame:
    """Return the benefit of the most talkers over one, paired by seed, with its interval."""
    most = learners.groupby("corpus").n_talkers.transform("max")
    return contrast(learners, by, measure, learners.n_talkers == most, learners.n_talkers == 1)
