"""One run: a learner follows a schedule, is tested at checkpoints, and yields activations."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__
from ..errors import InputError, refuse
from ..files.cache import digest
from ..files.corpora.corpus import each_word
from ..model.pairs import as_counts
from ..scores.activations import PREFIX
from .learners.choice import Choice
from .options import Design, as_design
from .order import schedule_for
from .readings import Settings
from .speech import Speech

MAX_ROWS = 20_000_000


def _tested_rows(speech: Speech, n_checkpoints: int) -> np.ndarray:
    """Return the positions of the tests and probes, unless the table would be too long."""
    rows = np.flatnonzero(speech.utterances.split != "train")
    if not len(rows):
        raise InputError(f"{speech.name} has no test utterances. Give some the split test.")
    if len(rows) * n_checkpoints > MAX_ROWS:
        raise InputError(
            f"{n_checkpoints:,} checkpoints x {len(rows):,} tests exceed the limit of "
            f"{MAX_ROWS:,} rows. Raise later_step, or give fewer checkpoints."
        )
    return rows


def _to_test_on(speech: Speech, test_speech: Speech | None) -> Speech:
    """Return the speech to test on, after checking that the learner can answer it."""
    if test_speech is None:
        return speech
    if not isinstance(test_speech, Speech):
        raise InputError(f"test_speech takes what encode returns, not {test_speech!r}.")
    is_alike = test_speech._is_encoded_as(speech.front_end, speech.codebooks)
    if not is_alike or test_speech.counts.shape[1] != speech.counts.shape[1]:
        raise InputError(
            "test_speech was encoded with another front end than the training speech. "
            "Use encode(corpus, codebooks=speech.codebooks)."
        )
    refuse(
        f"test_speech has the keyword {word!r}, which {speech.name} does not train. Correct its "
        "spelling, or give it the split probe."
        for word in each_word(test_speech.utterances.query("split == 'test'").keyword).unique()
        if word not in speech.keywords
    )
    return test_speech


class Experiment:
    """Plans one run, carries it out with a learner, and turns the responses into a table."""

    def __init__(self, speech: Speech, design: Design, seed: int, tests: Speech | None) -> None:
        self.schedule = schedule_for(speech, design, seed)
        self.speech, self.design, self.seed = speech, design, seed
        self.tests = _to_test_on(speech, tests)
        self.tested = _tested_rows(self.tests, len(self.schedule.checkpoints))
        self.has_probes = (self.tests.utterances.split == "probe").any()

    def responses(self, choice: Choice) -> dict[str, np.ndarray]:
        """Train a new learner along the schedule, and test it at each checkpoint.

        The result has `activations`, as keywords x checkpoints x tests, and `familiarity`.
        """
        learner, schedule = choice.new(self.speech, self.seed), self.schedule
        test_counts = as_counts(self.tests.counts[self.tested])
        shape = len(self.speech.keywords), len(schedule.checkpoints), len(self.tested)
        activations, familiarity = np.empty(shape), []
        for index, checkpoint in enumerate(schedule.checkpoints):
            new = slice(learner.n_trained, checkpoint)
            learner.partial_fit(
                self.speech.counts[schedule.rows[new]], schedule.keywords[new].tolist()
            )
            response = learner._respond(test_counts, with_familiarity=self.has_probes)
            activations[:, index] = response[0].T
            familiarity.append(response[1])
        return {"activations": activations, "familiarity": np.concatenate(familiarity)}

    def _speaker_status(self) -> pd.Series:
        """Say for each checkpoint and test whether its speaker was unheard, current or past."""
        trained, tested = self.speech.utterances.speaker, self.tests.utterances.speaker
        speakers = pd.factorize(pd.concat([trained, tested]))[0]
        heard, asked = speakers[self.schedule.rows], speakers[len(trained) + self.tested]
        at = np.array(self.schedule.checkpoints)[:, None]
        first_heard = np.full(speakers.max() + 1, len(heard))
        np.minimum.at(first_heard, heard, np.arange(len(heard)))
        current = self.design.mixed | (heard[at - 1] == asked)
        status = np.where(first_heard[asked] >= at, 0, np.where(current, 1, 2))
        return pd.Series(pd.array(["unheard", "current", "past"], dtype=str).take(status.ravel()))

    def table(
        self, choice: Choice, responses: Mapping[str, np.ndarray], condition: str
    ) -> pd.DataFrame:
        """Label the responses, and record how they were made."""
        speech, tests, checkpoints = self.speech, self.tests, self.schedule.checkpoints
        repeated = tests.utterances.iloc[np.tile(self.tested, len(checkpoints))]
        repeated = repeated.reset_index(drop=True)
        by_keyword = zip(speech.keywords, responses["activations"], strict=True)
        columns = {
            "condition": condition,
            "seed": int(self.seed),
            "n_trained": np.repeat(checkpoints, len(self.tested)),
            **{name: repeated.pop(name) for name in ("utterance", "speaker", "keyword")},
            **{PREFIX + keyword: values.ravel() for keyword, values in by_keyword},
            "speaker_status": self._speaker_status(),
            **{name: repeated[name] for name in repeated if name != "split" or self.has_probes},
        }
        if len(responses["familiarity"]):
            columns["familiarity"] = responses["familiarity"]
        design = asdict(self.design)
        if order := self.design.utterance_order:  # pandas copies attrs at every step, so be brief
            design["utterance_order"] = digest(order)
        table = pd.DataFrame(columns, copy=False)
        table.attrs = {
            "acornslib": __version__,
            "corpus": speech.name,
            "corpus_digest": speech._digest,
            "front_end": speech.front_end and asdict(speech.front_end),
            **choice.provenance(),
            "design": design,
            "blocks": asdict(self.schedule.blocks),
        }
        if tests is not speech:
            table.attrs |= {"test_corpus": tests.name, "test_corpus_digest": tests._digest}
        return table


def run_experiment(
    speech: Speech,
    *,
    condition: str | Design = "blocked",
    seed: int = 0,
    settings: Settings | None = None,
    learner: Any = None,
    test_speech: Speech | None = None,
) -> pd.DataFrame:
    """Do one run: train the learner, test it at each checkpoint, and return its activations.

    Args:
        speech: From `encode`, or your own `Speech`.
        condition: `"blocked"`, `"mixed"`, or a `Design`.
        seed: Fixes the learner's start and the order of the utterances.
        settings: The learner's settings; the defaults if unset.
        learner: A version of NMF (`"calibrated"`, `"converged"`, `"joint"`), a baseline such
            as `"naive-bayes"` or `"random"`, or `"module:function"`. Or an object, of which the
            run trains a copy. Its class must be a subclass of `model.NMF`, or have the methods
            `partial_fit(X, y, classes=)` and `predict_proba(X)`.
        test_speech: Other speech whose test utterances replace those of `speech`, such as other
            voices or the result of `degrade`. Encode it with `codebooks=speech.codebooks`.

    Returns:
        One row for each checkpoint and test utterance, with `condition, seed, n_trained, utterance,
        speaker, keyword`, an `act_<keyword>` for each keyword, `speaker_status`, and the
        corpus's other columns. A corpus with probes adds `split`, and for NMF `familiarity`.
        The provenance is in `attrs`.

    >>> from acornslib import encode, load_corpus
    >>> len(run_experiment(encode(load_corpus("synthetic")), condition="mixed"))
    40320
    """
    design, choice = as_design(condition), Choice.of(settings, learner)
    experiment = Experiment(speech, design, seed, test_speech)
    if not choice.is_nmf:
        choice.check(speech)
    return experiment.table(choice, experiment.responses(choice), design.condition)
