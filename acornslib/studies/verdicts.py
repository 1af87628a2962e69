"""The replication on several corpora: the real corpora's curves, and the scorecard."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from .._io import parameters as p
from .._io.parameters import option
from ..claims.scorecard import run_cohort, scorecard
from ..experiment.summary import Summary
from ..options import OPTIONS
from .study import SETTINGS, Study, Tables, corpus_option, seeds_option


@dataclass(frozen=True, kw_only=True)
class RealSpeech(Study):
    name = "real-speech"
    takes = SETTINGS

    corpus: Sequence[str] = corpus_option("caregiver-y2", "fsdd")
    n_seeds: int = seeds_option(20)

    def compute(self) -> Tables:
        cohorts = [run_cohort(corpus, self.n_seeds, self.options) for corpus in self.corpus]
        summary = Summary.concat(cohorts)
        published_range = summary.thresholds.query("theta_abs <= 0.5 and theta_rel <= 0.5")
        return summary._replace(thresholds=published_range.reset_index(drop=True))._asdict()


@dataclass(frozen=True, kw_only=True)
class Scorecard(Study):
    name = "scorecard"
    takes = tuple(OPTIONS)

    corpus: Sequence[str] = corpus_option()
    n_seeds: int = seeds_option(20)
    converged: bool = option(True, p.flag, "Judge a second time, with the test run to convergence")

    def compute(self) -> Tables:
        readings = {"default": dict(self.options)}
        if self.converged:
            readings["converged"] = {**self.options, "test_iterations": "converged"}
        cards = [
            scorecard(corpus, n_seeds=self.n_seeds, **options).assign(
                corpus=Path(corpus).name, reading=reading
            )
            for corpus in self.corpus
            for reading, options in readings.items()
        ]
        return {"checks": pd.concat(cards, ignore_index=True)}
