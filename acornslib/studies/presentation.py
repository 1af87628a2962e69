"""Order of presentation: block length in learning, and in a headturn study's familiarisation."""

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
from ..options import Design
from ..scoring import score
from ..speech.counts import Speech
from .heldout import HeldOut, held_out_speech, training_counts
from .study import SETTINGS, Study, Tables, corpus_option, seeds_option

Rows = Iterator[dict[str, Any]]


def _rotations(speakers: list[str]) -> list[list[str]]:
    return [speakers[shift:] + speakers[:shift] for shift in range(len(speakers))]


def _familiarisation(
    case: HeldOut, familiar: list[str], novel: list[str], n_tokens: int, seed: int
) -> Speech:
    """Keep a few tokens of the familiar words by each talker; make the new voice's the probes."""
    rows = case.speech.utterances
    heard = rows[(rows.split == "train") & rows.keyword.isin(familiar)].groupby(
        ["speaker", "keyword"]
    )
    if heard.size().min() < n_tokens:
        raise InputError(
            f"n_familiarisation is {n_tokens}, but a speaker has only {heard.size().min()} tokens."
        )
    probes = rows[(rows.split == "test") & rows.keyword.isin(familiar + novel)].assign(
        split="probe"
    )
    chosen = pd.concat([heard.sample(n_tokens, random_state=seed), probes])
    return Speech(chosen, case.speech.counts[chosen.index.to_numpy()])


@dataclass(frozen=True, kw_only=True)
class Presentation(Study):
    name = "presentation"
    takes = tuple(name for name in SETTINGS if name != "forgetting")

    corpus: Sequence[str] = corpus_option()
    n_seeds: int = seeds_option(6, "Cohorts, each with a learner for every new and last speaker")
    block_lengths: Sequence[int] = option(
        (1, 9, 45, 180), p.several(p.whole(1)), "Lengths of a turn, beside the whole speaker"
    )
    forgetting_rates: Sequence[float] = option(
        (0.995, 0.999, 1.0), p.several(p.number(0.5, 1)), "Forgetting rates"
    )
    n_familiarisation: int = option(5, p.whole(1), "Headturn: tokens of each word by each talker")
    familiarisation_rates: Sequence[float] = option(
        (0.9, 0.995, 1.0), p.several(p.number(0.5, 1)), "Headturn: forgetting rates"
    )

    def _designs(self, case: HeldOut, cell: int) -> Rows:
        """Train with every block length, and test on everybody at the end."""
        speech, whole = case.with_all_tests, int(training_counts(case.speech).min())
        n_train, order = whole * len(case.others), case.others
        base = Design(
            speaker_order=order,
            speaker_shares=dict.fromkeys(order, 1 / len(order)),
            test_only_speakers=[s for s in speech.speakers if s not in order],
            checkpoints=[n_train],
        )
        lengths = sorted({min(length, whole) for length in (*self.block_lengths, whole)})
        for length, forgetting in itertools.product(lengths, self.forgetting_rates):
            activations = run_experiment(
                speech,
                condition=replace(base, block_length=length),
                seed=cell,
                settings=replace(self.settings, forgetting=forgetting),
            )
            scores = score(activations, by="speaker").set_index("speaker")
            for test, speaker in (("retention", order[0]), ("generalisation", case.speaker)):
                yield {
                    "block_length": length,
                    "whole": length == whole,
                    "forgetting": forgetting,
                    "test": test,
                    **scores.loc[speaker, ["chance", "crisp", "fuzzy"]],
                }

    def _headturn(self, case: HeldOut, cell: int) -> Rows:
        """Familiarise two learners on opposite word pairs, so that each pair is novel to one."""
        words = np.random.default_rng([cell, 2]).permutation(case.speech.keywords).tolist()[:4]
        if len(words) < 4:
            raise InputError("The headturn study needs four or more keywords.")
        for familiar, novel in ((words[:2], words[2:]), (words[2:], words[:2])):
            speech = _familiarisation(case, familiar, novel, self.n_familiarisation, cell)
            end = [int(training_counts(speech).sum())]
            for mixed, forgetting in itertools.product((False, True), self.familiarisation_rates):
                design = Design(mixed=mixed, speaker_order=case.others, checkpoints=end)
                settings = replace(self.settings, forgetting=forgetting)
                probes = run_experiment(speech, condition=design, seed=cell, settings=settings)
                known = probes.keyword.isin(familiar)
                leads = np.subtract.outer(
                    *(probes.familiarity[k].to_numpy() for k in (known, ~known))
                )
                yield {
                    "condition": design.condition,
                    "forgetting": forgetting,
                    "familiar": ",".join(familiar),
                    "preference": (leads > 0).mean(),
                    "lead_nats": leads.mean(),
                }

    def compute(self) -> Tables:
        blocks, headturn = [], []
        for corpus in self.corpus:
            cases = [
                case._replace(others=order)
                for case in held_out_speech(corpus, self.options)
                for order in _rotations(case.others)
            ]
            cohorts = list(itertools.product(range(self.n_seeds), cases))
            for cell, (seed, case) in enumerate(progress(cohorts, "Learners")):
                labels = {
                    "corpus": case.speech.name,
                    "seed": seed,
                    "held_out": case.speaker,
                    "last": case.others[-1],
                }
                blocks += [labels | row for row in self._designs(case, cell)]
                headturn += [labels | row for row in self._headturn(case, cell)]
        return {"blocks": pd.DataFrame(blocks), "headturn": pd.DataFrame(headturn)}
