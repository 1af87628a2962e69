"""A cohort as the replication chapters see it: its people, its landmarks and its numbers."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from .._io import parameters as p
from .._io.parameters import option
from .._io.tables import select
from ..claims import judge_claims
from ..claims.evidence import NO_FORGETTING
from ..claims.scorecard import run_cohort
from ..corpora import load_corpus
from ..experiment.run import run_experiment
from ..experiment.schedule import Schedule, make_schedule
from ..experiment.summary import Summary
from ..learners.nmf import check_size
from ..options import OPTIONS, Analysis, sort_options
from ..speech.counts import Speech
from ..speech.encoding import encode
from ..studies.study import seeds_option
from .text import Estimate, changes, escape, listing, speech_heading, speech_label

PUBLISHED_THRESHOLDS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)


@dataclass(frozen=True, kw_only=True)
class OnCorpus(Analysis):
    takes = tuple(name for name in OPTIONS if name != "mixed")

    corpus: str = option("synthetic", p.path, "synthetic, caregiver-y2, fsdd, or a manifest's path")

    @functools.cached_property
    def speech(self) -> Speech:
        return encode(load_corpus(self.corpus), front_end=sort_options(self.options).front_end)


@dataclass(frozen=True, kw_only=True)
class Replication(OnCorpus):
    n_seeds: int = seeds_option(20)

    def check(self) -> Schedule:
        """Try the options on the corpus, so that errors and notices show however much is cached."""
        check_size(self.settings, self.speech.counts.shape[1], len(self.speech.keywords))
        return make_schedule(self.speech, sort_options(self.options).design, 0)

    def cohort(self) -> "Cohort":
        options, ends = dict(self.options), self.check().blocks.ends
        if "checkpoints" in options:  # the prose needs the ends of the blocks
            options["checkpoints"] = sorted({*options["checkpoints"], *ends})
        summary = run_cohort(self.corpus, self.n_seeds, options, getattr(self, "thresholds", ()))
        return Cohort(summary, self.corpus, self.options, self.speech.speakers)

    def final_activations(self, end: int) -> pd.DataFrame:
        """Test each learner of the first condition once, at the end of training."""
        design = replace(sort_options(self.options).design, checkpoints=[end])
        runs = [
            run_experiment(self.speech, condition=design, seed=seed, settings=self.settings)
            for seed in range(self.n_seeds)
        ]
        return pd.concat(runs, ignore_index=True)


@dataclass(frozen=True, kw_only=True)
class Thresholds(Replication):
    thresholds: Sequence[float] = option(
        PUBLISHED_THRESHOLDS, p.several(p.number(0, 1)), "The thresholds of figure T2"
    )


class Cohort:
    """`blocked` names the condition that stands in for the papers' blocked one."""

    def __init__(
        self,
        summary: Summary,
        corpus: str,
        options: Mapping[str, Any],
        speakers: Sequence[str] = (),
    ) -> None:
        self.summary, self.corpus, self.options = summary, corpus, options
        self.blocks = summary.first_blocks()
        self.blocked = summary.blocks.condition.iloc[0]
        tested = list(summary.keywords.speaker.unique())
        self.speakers = [
            s for s in dict.fromkeys([*speakers, *self.blocks.speakers, *tested]) if s in tested
        ]
        in_order = [s for s in self.blocks.speakers if s in tested] or self.speakers
        self.first, self.last = in_order[0], in_order[-1]
        self.first_end, self.end = self.blocks.ends[0], self.blocks.ends[-1]
        self.chance = summary.keywords.chance.iloc[0]
        self.n_keywords = round(1 / self.chance)
        self.n_seeds = summary.blocks.seed.nunique()
        self.has_papers_shape = self.blocked == "blocked" and (
            len(self.blocks.ends),
            self.n_keywords,
        ) == (4, 9)

    @functools.cached_property
    def checks(self) -> pd.DataFrame:
        return judge_claims(self.summary)

    def _by_seed(self, condition: str, measure: str, at: int, **labels: Any) -> pd.Series:
        labels = {"theta_abs": 0, "theta_rel": 0, **labels}
        rows = select(self.summary.thresholds, condition=condition, n_trained=at, **labels)
        return rows.groupby("seed")[measure].mean()

    def score(self, condition: str, measure: str, at: int, **labels: Any) -> Estimate:
        """Return a score at a checkpoint, averaged over the speakers unless one is named."""
        return Estimate.of(self._by_seed(condition, measure, at, **labels))

    def change(
        self, condition: str, measure: str, start: int, stop: int, **labels: Any
    ) -> Estimate:
        before, after = (self._by_seed(condition, measure, at, **labels) for at in (start, stop))
        return Estimate.of(after - before)

    def near(self, position: float) -> int:
        """Return the checkpoint nearest to a position."""
        return int(
            min(self.summary.thresholds.n_trained.unique(), key=lambda at: abs(at - position))
        )

    def without_forgetting(self) -> str:
        if self.blocked != "blocked":
            return ""
        kept = self.score(NO_FORGETTING, "crisp", self.end, speaker=self.first)
        return (
            f"How much of that is our forgetting rate? With no forgetting at all, speaker "
            f"{escape(self.first)} ends at {kept}."
        )

    def keyword_range(self, speaker: str, at: int) -> tuple[float, float]:
        rows = select(self.summary.keywords, condition=self.blocked, speaker=speaker, n_trained=at)
        crisp = rows.groupby("keyword").crisp.mean()
        return crisp.min(), crisp.max()

    @property
    def source_of_means(self) -> str:
        return f"{speech_heading(self.corpus)}. Means of {self.n_seeds} learners."

    @property
    def source(self) -> str:
        return f"{self.source_of_means} Bands: 95% intervals."

    def in_force(self) -> str:
        order = listing(map(escape, self.blocks.speakers))
        design = f"Speakers are heard in the order {order}"
        if len(self.blocks.speakers) == 1:
            design = f"Only {order} is heard, so what follows on changes of speaker does not apply"
        elif self.blocked != "blocked":
            design = f'The design "{self.blocked}", with {order}, stands in for the blocked one'
        return (
            f"> **Speech:** {escape(speech_label(self.corpus))}, with {self.n_keywords} "
            "keywords and "
            f"{self.end:,} training utterances. {design}. There are {self.n_seeds} "
            "learners in each "
            f"condition; brackets give 95% intervals over them. {changes(self.options)}"
        )
