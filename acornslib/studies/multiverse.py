"""The multiverse: every claim, judged across wide ranges of the settings that the papers omit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._io import parameters as p
from .._io.parameters import option
from .._io.tables import select
from ..claims import judge_claims
from ..errors import progress
from ..experiment.schedule import make_schedule
from ..options import Design
from ..sweeps import cached_summary, cached_sweep
from .controls import linear_classifier
from .study import Study, Tables, corpus_option, seeds_option

DISTRIBUTIONS: dict[str, dict[str, Any]] = {
    "forgetting": {"log_uniform_below_one": [0.99, 0.9999], "exactly": 1, "share": 0.1},
    "test_iterations": {"log_uniform": [1, 50]},
    "rank": {"log_uniform": [20, 200]},
    "memory": {"log_uniform": [1, 10]},
    "train_iterations": {"log_uniform": [1, 20]},
    "label_weight": {"log_uniform": [0.1, 10]},
    "prior_mass": {"log_uniform": [1, 1000]},
    "smoothing": {"log_uniform": [1, 1000]},
}


@dataclass(frozen=True, kw_only=True)
class Multiverse(Study):
    name = "multiverse"

    corpus: Sequence[str] = corpus_option("synthetic", "caregiver-y2")
    n_samples: int = option(200, p.whole(1, 100_000), "Settings to draw")
    n_seeds: int = seeds_option(2, "Paired learners for each setting")

    def iterations_alone(self) -> pd.DataFrame:
        """Vary only the test iterations, and score the end of the mixed condition."""
        tables = []
        for corpus in self.corpus:
            end = make_schedule(self.speech(corpus), Design(), 0).blocks.ends[-1]
            summary = cached_summary(
                corpus=[corpus],
                condition="mixed",
                n_seeds=5 * self.n_seeds,
                set={"checkpoints": [end]},
                grid={"test_iterations": [1, 2, 3, 5, 10, 20, 50]},
                thresholds=[0],
            )
            learners = summary.thresholds.groupby(["corpus", "test_iterations", "seed"], sort=False)
            tables.append(learners[["chance", "crisp", "fuzzy"]].mean().reset_index())
        return pd.concat(tables, ignore_index=True)

    def compute(self) -> Tables:
        settings, effects = [], []
        for corpus in self.corpus:
            speech = self.speech(corpus)
            blocks = make_schedule(speech, Design(), 0).blocks
            # Of the positions that claims name, the early ones in middle blocks are not needed.
            unused = {blocks.at(block, 1 / 6) for block in range(1, len(blocks.ends) - 1)}
            checkpoints = sorted(blocks.named_by_claims(len(speech.keywords)) - unused)
            half_way = (1 / len(speech.keywords) + linear_classifier(speech)) / 2
            runs, folder = cached_sweep(
                corpus=[corpus],
                condition=["blocked", "mixed"],
                n_seeds=self.n_seeds,
                set={"checkpoints": checkpoints},
                sample=DISTRIBUTIONS,
                n_samples=self.n_samples,
                thresholds=[0.1, 0.2, 0.3, 0.4, 0.5],
            )
            for setting, own in progress(runs.groupby("setting"), "Judging", self.n_samples):
                summary, labels = folder.read(own), {"corpus": speech.name, "setting": setting}
                final = select(summary.thresholds, condition="mixed", n_trained=blocks.ends[-1])
                crisp, fuzzy = final.crisp.mean(), final.fuzzy.mean()
                drawn = {name: own[name].iloc[0] for name in DISTRIBUTIONS}
                outcome = {"final_crisp": crisp, "final_fuzzy": fuzzy, "learns": crisp >= half_way}
                settings.append(labels | drawn | outcome)
                claims = judge_claims(summary).query("status != 'arithmetic'")
                claims = claims.drop_duplicates("claim").dropna(subset="effect")
                effects.append(claims.assign(**labels)[[*labels, "claim", "effect"]])
        return {
            "settings": pd.DataFrame(settings),
            "effects": pd.concat(effects, ignore_index=True),
            "iterations": self.iterations_alone(),
        }


def _explained(setting: pd.Series, effect: pd.Series) -> float:
    """Return the share of the effect's rank variance that lies between fifths of a setting.

    Unlike a correlation, this also finds a setting whose middle values are the best.
    """
    ranks = effect.rank()
    if not ranks.var() > 0:
        return 0.0
    return ranks.groupby(np.ceil(5 * setting.rank(pct=True))).transform("mean").var() / ranks.var()


def shares(tables: Tables) -> pd.DataFrame:
    """For each claim, give the share of settings on the paper's side, and which setting decides."""
    joined, rows = tables["effects"].merge(tables["settings"]), []
    for (corpus, claim), every in joined.groupby(["corpus", "claim"], sort=False):
        learners = every[every.learns]
        explained = {name: _explained(learners[name], learners.effect) for name in DISTRIBUTIONS}
        rows.append(
            {
                "corpus": corpus,
                "claim": claim,
                "share_all": (every.effect > 0).mean(),
                "share_learners": (learners.effect > 0).mean(),
                "decided_by": max(explained, key=explained.__getitem__),
                "explained": max(explained.values()),
            }
        )
    return pd.DataFrame(rows)
