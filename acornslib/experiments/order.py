"""The model's schedule for some encoded speech, and the tables that show it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..errors import InputError, refuse
from ..model.schedule import Schedule, make_schedule
from .options import Design, as_design
from .speech import Speech


def _listed_rows(speech: Speech, names: Sequence[str]) -> np.ndarray:
    rows = pd.Index(speech.utterances.utterance).get_indexer(names)
    is_wrong = (rows < 0) | (speech.utterances.split.to_numpy()[rows] != "train")
    refuse(
        f"utterance_order names {names[n]!r}, which is not a training utterance of {speech.name}."
        for n in np.flatnonzero(is_wrong).tolist()
    )
    return rows


def schedule_for(speech: Speech, design: Design, seed: int) -> Schedule:
    """Plan a run on some speech."""
    if not isinstance(speech, Speech):
        raise InputError(f"This takes what encode returns, not {speech!r}.")
    if not speech.keywords:
        raise InputError(f"{speech.name} has no training utterances, and can only be test_speech.")
    said = speech.utterances
    rows = _listed_rows(speech, design.utterance_order) if design.utterance_order else None
    is_train = said.split == "train"
    return make_schedule(said.speaker, said.keyword, is_train, design=design, seed=seed, rows=rows)


def training_order(
    speech: Speech, *, condition: str | Design = "blocked", seed: int = 0
) -> pd.DataFrame:
    """Return the utterances in the order that `run_experiment` uses, with the same arguments.

    The columns are `n_trained`, `utterance`, `speaker` and `keyword` (as given to the learner).
    Saved as a table, it can be given back as the option `utterance_order`.
    """
    schedule = schedule_for(speech, as_design(condition), seed)
    order = speech.utterances.loc[schedule.rows, ["utterance", "speaker"]].reset_index(drop=True)
    order.insert(0, "n_trained", order.index + 1)
    return order.assign(keyword=schedule.keywords)


def speaker_blocks(speech: Speech, *, condition: str | Design = "blocked") -> pd.DataFrame:
    """Return the trained speakers in order, with the `start` and `end` of each one's turn.

    Both are numbers of training utterances. If the design interleaves the speakers, the numbers
    say where the turns would lie in the blocked condition.

    >>> from acornslib import encode, load_corpus
    >>> speaker_blocks(encode(load_corpus("synthetic"))).end.tolist()
    [540, 1080, 1620, 2160]
    """
    blocks = schedule_for(speech, as_design(condition), 0).blocks
    starts = [0, *blocks.ends[:-1]]
    return pd.DataFrame({"speaker": blocks.speakers, "start": starts, "end": blocks.ends})
