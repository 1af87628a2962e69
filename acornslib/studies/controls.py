"""Controls: results that should be at chance, other codebooks, and every order of speakers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from .. import parameters as p
from ..options import Design
from ..parameters import option
from ..schedule import make_schedule
from ..speech import Speech
from ..summary import Summary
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

    def compute(self) -> Tables:
        nulls, codebooks, orders = [], [], []
        references = []
        for corpus in self.corpus:
            speech = self.speech(corpus)
            blocks = make_schedule(speech, Design(), 0).blocks
            references.append({"corpus": speech.name, "crisp": linear_classifier(speech)})
            end = {"mixed": True, "checkpoints": blocks.ends[-1:]}
            for control, options in {
                "Untrained": {"checkpoints": [0]},
                "Shuffled labels": end | {"shuffle_labels": True},
                "Trained": end,
            }.items():
                nulls.append(
                    self._sweep(corpus, options).thresholds[_SCORES].assign(control=control)
                )

            variants: dict[str, dict[str, Any]] = {
                "All speakers": {},
                "First speaker only": {"codebook_speakers": blocks.speakers[:1]},
                "Standardised": {"standardise": True},
            }
            for name, options in variants.items() if speech.codebooks else ():
                summary = self._sweep(corpus, options | {"checkpoints": blocks.ends})
                scores = _with_positions(summary)[[*_SCORES, "position", "block"]]
                codebooks.append(scores.assign(codebooks=name))

            # Blocks may differ in length, so test wherever a block can end in some order.
            lengths = pd.Series([0, *blocks.ends]).diff().dropna().astype(int)
            ends = {0}
            for length in lengths:
                ends |= {position + length for position in ends}
            summary = self._sweep(
                corpus,
                {"checkpoints": sorted(ends - {0})},
                grid={"speaker_order": "all"},
                n_seeds=self.n_order_seeds,
            )
            orders.append(
                _with_positions(summary)[[*_SCORES, "speaker_order", "position", "block"]]
            )
        parts = {"nulls": nulls, "codebooks": codebooks, "orders": orders}
        tables = {name: pd.concat(each, ignore_index=True) for name, each in parts.items() if each}
        return tables | {"linear": pd.DataFrame(references)}
