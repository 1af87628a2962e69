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
from ..model.nmf import NMF
from ..model.pairs import as_counts
from ..model.schedule import Schedule
from ..scores.activations import PREFIX
from .learners.adapters import Classifier
from .learners.choice import Choice
from .options import Design, as_design
from .order import schedule_for
from .readings import Settings
from .speech import Speech

MAX_ROWS = 20_000_000


def tested_rows(speech: Speech, n_checkpoints: int) -> np.ndarray:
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


def to_test_on(speech: Speech, test_speech: Speech | None) -> Speech:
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


def _speaker_status(
    trained: pd.Series, tested: pd.Series, schedule: Schedule, mixed: bool
) -> pd.Series:
    """Say for each checkpoint and test whether its speaker was unheard, current or past."""
    speakers = pd.factorize(pd.concat([trained, tested]))[0]
    heard, asked = speakers[schedule.rows], speakers[len(trained) :]
    at = np.array(schedule.checkpoints)[:, None]
    first_heard = np.full(speakers.max() + 1, len(heard))
    np.minimum.at(first_heard, heard, np.arange(len(heard)))
    current = mixed | (heard[at - 1] == asked)
    status = np.where(first_heard[asked] >= at, 0, np.where(current, 1, 2))
    return pd.Series(pd.array(["unheard", "current", "past"], dtype=str).take(status.ravel()))


def run_experiment(
    speech: Speech,
    *,
    condition: str | Design = "blocked",
    seed: int = 0,
    settings: Settings | None = None,
    learner: Any = None,
    test_speech: Speech | None = None,
) -> pd.DataFrame:
    """Train one learner, test it frozen at each checkpoint, and return its raw activations.

    Args:
        speech: From `encode`, or your own `Speech`.
        condition: `"blocked"`, `"mixed"`, or a `Design`.
        seed: Fixes the learner's start and the order of the utterances.
        settings: The learner's settings; the defaults if unset.
        learner: A reading of NMF (`"calibrated"`, `"converged"`, `"joint"`), a baseline such
            as `"naive-bayes"` or `"random"`, or `"module:function"`. Or an object, which is copied
            and left as it is: one of a subclass of `model.NMF`, or any with
            `partial_fit(X, y, classes=)` and `predict_proba(X)`.
        test_speech: Take the tests of this in place of `speech`'s own: other voices, or the same
            ones from `degrade`. It must be encoded with `codebooks=speech.codebooks`.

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
    schedule = schedule_for(speech, design, seed)
    if not choice.is_nmf:
        choice.check(speech)
    tests = to_test_on(speech, test_speech)
    responses = follow(choice.new(speech, seed), speech, tests, schedule)
    return as_table(speech, tests, design, seed, choice, schedule, responses)


def run_and_finish(
    speech: Speech, design: Design, seed: int, settings: Settings
) -> tuple[pd.DataFrame, NMF]:
    """Return a run's activations, and its learner, trained on past the last checkpoint."""
    schedule, choice = schedule_for(speech, design, seed), Choice.of(settings)
    learner = choice.new_nmf(speech, seed)
    responses = follow(learner, speech, speech, schedule)
    _train_until(len(schedule.rows), learner, speech, schedule)
    return as_table(speech, speech, design, seed, choice, schedule, responses), learner


def _train_until(
    position: int, learner: NMF | Classifier, speech: Speech, schedule: Schedule
) -> None:
    new = slice(learner.n_trained, position)
    learner.partial_fit(speech.counts[schedule.rows[new]], schedule.keywords[new].tolist())


def follow(
    learner: NMF | Classifier, speech: Speech, tests: Speech, schedule: Schedule
) -> dict[str, np.ndarray]:
    """Train a learner along a schedule, and test it at each checkpoint.

    The result has `activations`, as keywords x checkpoints x tests, and `familiarity`.
    """
    rows = tested_rows(tests, len(schedule.checkpoints))
    test_counts = as_counts(tests.counts[rows])
    has_probes = (tests.utterances.split == "probe").any()
    activations = np.empty((len(speech.keywords), len(schedule.checkpoints), len(rows)))
    familiarity = []
    for index, checkpoint in enumerate(schedule.checkpoints):
        _train_until(checkpoint, learner, speech, schedule)
        response = learner._respond(test_counts, with_familiarity=has_probes)
        activations[:, index] = response[0].T
        familiarity.append(response[1])
    return {"activations": activations, "familiarity": np.concatenate(familiarity)}


def as_table(
    speech: Speech,
    tests: Speech,
    design: Design,
    seed: int,
    choice: Choice,
    schedule: Schedule,
    responses: Mapping[str, np.ndarray],
    condition: str | None = None,
) -> pd.DataFrame:
    """Turn what `follow` returned into a table of activations, with its provenance."""
    rows, activations = tested_rows(tests, len(schedule.checkpoints)), responses["activations"]
    has_probes = (tests.utterances.split == "probe").any()
    repeated = tests.utterances.iloc[np.tile(rows, len(schedule.checkpoints))]
    repeated = repeated.reset_index(drop=True)
    columns = {
        "condition": design.condition if condition is None else condition,
        "seed": int(seed),
        "n_trained": np.repeat(schedule.checkpoints, len(rows)),
        **{name: repeated.pop(name) for name in ("utterance", "speaker", "keyword")},
        **{PREFIX + name: activations[k].ravel() for k, name in enumerate(speech.keywords)},
        "speaker_status": _speaker_status(
            speech.utterances.speaker, tests.utterances.speaker.iloc[rows], schedule, design.mixed
        ),
        **{name: repeated[name] for name in repeated if name != "split" or has_probes},
    }
    if len(responses["familiarity"]):
        columns["familiarity"] = responses["familiarity"]
    table = pd.DataFrame(columns, copy=False)
    table.attrs = {
        "acornslib": __version__,
        "corpus": speech.name,
        "corpus_digest": speech._digest,
        "front_end": speech.front_end and asdict(speech.front_end),
        **choice.provenance(),
        # pandas copies attrs at every step, which a listed order would make very slow.
        "design": {**asdict(design), "utterance_order": digest(design.utterance_order)}
        if design.utterance_order
        else asdict(design),
        "blocks": asdict(schedule.blocks),
    }
    if tests is not speech:
        table.attrs |= {"test_corpus": tests.name, "test_corpus_digest": tests._digest}
    return table
