"""Controls: results that should be at chance, other codebooks, and every order of speakers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._io import parameters as p
from .._io.parameters import option
from ..experiment.schedule import Blocks, make_schedule
from ..experiment.summary import Summary
from ..options import Design
from ..speech.counts import Speech
from ..sweeps import cached_summary
from .study import SETTINGS, Study, Tables, corpus_option, seeds_option

_SCORES = ["corpus", "seed", "n_trained", "speaker", "chance", "crisp", "fuzzy"]


def linear_classifier(speech: Speech) -> float:
    """Return the test accuracy of ridge regression on tf-idf weighted counts, trained in batch."""
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.linear_model import RidgeClassifier
    from sklearn.pipeline import make_pipeline

    keywords = speech.utterances.keyword.to_numpy()
    train, test = ((speech.utterances.split == split).to_numpy() for split in ("train", "test"))
    classifier = make_pipeline(TfidfTransformer(sublinear_tf=True), RidgeClassifier())
    classifier.fit(speech.counts[train], keywords[train])
    return classifier.score(speech.counts[test], keywords[test])


def _with_positions(summary: Summary) -> pd.DataFrame:
    """Add each speaker's place in the order, and the number of the block that has just ended."""
    blocks = summary.blocks.assign(position=summary.blocks.groupby("run").cumcount() + 1)
    ended = blocks.rename(columns={"end": "n_trained", "position": "block"})
    scores = summary.thresholds.merge(blocks[["run", "speaker", "position"]])
    return scores.merge(ended[["run", "n_trained", "block"]])


@dataclass(frozen=True, kw_only=True)
class Controls(Study):
    name = "controls"
    takes = SETTINGS

    corpus: Sequence[str] = corpus_option()
    n_seeds: int = seeds_option(20)
    n_order_seeds: int = option(3, p.whole(1, 10_000), "Learners for each order of speakers")

    def _sweep(self, corpus: str, options: dict[str, Any], **spec: Any) -> Summary:
        spec = {"corpus": [corpus], "n_seeds": self.n_seeds, "thresholds": [0], **spec}
        return cached_summary(**spec, set={**self.options, **options})

    def _nulls(self, corpus: str, blocks: Blocks) -> Iterator[pd.DataFrame]:
        end: dict[str, Any] = {"mixed": True, "checkpoints": blocks.ends[-1:]}
        controls = {
            "Untrained": end | {"checkpoints": [0]},
            "Shuffled labels": end | {"shuffle_labels": True},
            "Trained": end,
        }
        for control, options in controls.items():
            yield self._sweep(corpus, options).thresholds[_SCORES].assign(control=control)

    def _codebooks(self, corpus: str, blocks: Blocks) -> Iterator[pd.DataFrame]:
        variants: dict[str, dict[str, Any]] = {
            "All speakers": {},
            "First speaker only": {"codebook_speakers": blocks.speakers[:1]},
            "Standardised": {"standardise": True},
        }
        for name, options in variants.items():
            summary = self._sweep(corpus, options | {"checkpoints": blocks.ends})
            yield _with_positions(summary)[[*_SCORES, "position", "block"]].assign(codebooks=name)

    def _orders(self, corpus: str, blocks: Blocks) -> pd.DataFrame:
        ends = {0}  # blocks may differ in length, so test wherever one can end in some order
        for length in np.diff([0, *blocks.ends]).tolist():
            ends |= {position + length for position in ends}
        summary = self._sweep(
            corpus,
            {"checkpoints": sorted(ends - {0})},
            grid={"speaker_order": "all"},
            n_seeds=self.n_order_seeds,
        )
        return _with_positions(summary)[[*_SCORES, "speaker_order", "position", "block"]]

    def compute(self) -> Tables:
        parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
        for corpus in self.corpus:
            speech = self.speech(corpus)
            blocks = make_schedule(speech, Design(), 0).blocks
            linear = {"corpus": [speech.name], "crisp": [linear_classifier(speech)]}
            parts["linear"].append(pd.DataFrame(linear))
            parts["nulls"] += self._nulls(corpus, blocks)
            parts["orders"].append(self._orders(corpus, blocks))
            if speech.codebooks:
                parts["codebooks"] += self._codebooks(corpus, blocks)
        return {name: pd.concat(each, ignore_index=True) for name, each in parts.items()}
