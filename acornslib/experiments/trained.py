"""A trained learner with its front end, to save, to load and to ask about a recording."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from .. import __version__
from ..checks import checked, number, optional, whole
from ..errors import InputError
from ..files.corpora.audio import Clip, ClipReader
from ..files.disk import StrPath, read_bundle, require_version, write_bundle
from ..files.outputs import refuse_losses
from ..model.codebooks import Codebooks
from ..model.features import RATE_HZ, level_of
from ..model.nmf import NMF
from ..model.pairs import count_pairs
from ..model.settings import FrontEnd
from ..scores.activations import PREFIX
from .encoding import codebooks_in, seconds_needed, streams_of
from .extractors import Extractor
from .learners.choice import Choice
from .learners.compiled import Learner
from .options import Design, as_design
from .order import schedule_for
from .readings import Settings
from .speech import Speech

# 2 is the same, with MFCCs alone. 1 also has fewer options, and one keyword to a recent utterance.
FORMAT_VERSION = 3


@dataclass(eq=False)
class Model:
    """A trained learner and its front end.

    Attributes:
        learner: The `Learner`, or an object of your subclass of `model.NMF`.
        front_end: What made its counts; None for counts of your own.
        codebooks: To pass to `encode`, for speech to go on with. None if there was no audio.
    """

    learner: NMF
    front_end: FrontEnd | None = None
    codebooks: Codebooks | None = None
    _extractor: Extractor | None = field(default=None, init=False, repr=False)  # loaded once

    @classmethod
    def train(
        cls,
        speech: Speech,
        *,
        condition: str | Design = "blocked",
        seed: int = 0,
        settings: Settings | None = None,
        learner: Any = None,
    ) -> Self:
        """Train the NMF that `run_experiment` trains, with the same arguments."""
        nmf = Choice.of(settings, learner).new_nmf(speech, seed)
        model = cls(nmf, speech.front_end, speech.codebooks)
        return model.learn(speech, condition=condition, seed=seed)

    def learn(self, speech: Speech, *, condition: str | Design = "blocked", seed: int = 0) -> Self:
        """Go on training, on speech encoded with this model's codebooks. `seed` fixes its order."""
        if not speech._is_encoded_as(self.front_end, self.codebooks):
            raise InputError(
                "This speech was encoded with another front end than the model's. "
                "Use encode(corpus, codebooks=model.codebooks)."
            )
        schedule = schedule_for(speech, as_design(condition), seed)
        self.learner.partial_fit(speech.counts[schedule.rows], schedule.keywords.tolist())
        return self

    def _labels(
        self, clips: Sequence[np.ndarray], name: str, levels: Sequence[float]
    ) -> list[np.ndarray]:
        """Label some stretches of one recording, as the training speech was labelled."""
        assert self.codebooks
        if self.codebooks.front_end.features == "mfcc":
            streams = streams_of(clips, self.codebooks.front_end, levels)
        else:
            self._extractor = self._extractor or Extractor.behind(self.codebooks)
            streams = list(map(self._extractor.streams, clips, [name] * len(clips), levels))
        return list(map(self.codebooks.label, streams))

    def recognise(
        self,
        path: StrPath,
        *,
        start_s: float | None = None,
        end_s: float | None = None,
        channel: int | None = None,
    ) -> pd.DataFrame:
        """Respond to a recording, or part of one, without learning from it.

        Returns:
            One row, with `path`, `winner`, an `act_<keyword>` for each keyword, and `familiarity`.
        """
        if not self.codebooks:
            raise InputError("This model was not trained on audio, so it cannot hear a recording.")
        front_end = self.codebooks.front_end
        clip = Clip(
            Path(path),
            checked("start_s", start_s, optional(number(0, 1e9))),
            checked("end_s", end_s, optional(number(0, 1e9))),
            checked("channel", channel, optional(whole(1))),
        )
        with ClipReader() as reader:
            samples = reader.read(clip)
        if len(samples) < seconds_needed(front_end) * RATE_HZ:
            raise InputError(f"{path} is shorter than the {seconds_needed(front_end)} s needed.")
        labels = self._labels([samples], str(path), [level_of(samples)])
        if len(labels[0]) <= max(front_end.lags):
            raise InputError(f"{path} gives too few frames for a pair at the longest lag.")
        counts = count_pairs(labels, self.codebooks.sizes, front_end.lags)
        activations = self.learner.activations(counts)
        keywords = self.learner.classes_.tolist()
        row = pd.DataFrame(activations, columns=[PREFIX + keyword for keyword in keywords])
        row.insert(0, "winner", keywords[activations.argmax()])
        row.insert(0, "path", str(path))
        return row.assign(familiarity=self.learner.familiarity(counts))

    def save(self, path: StrPath, *, force: bool = False) -> None:
        """Write the model whole, as a zip of JSON and NumPy arrays. Opening it runs no code.

        An existing file is replaced only if acornslib wrote it, or with `force`.
        """
        if not isinstance(self.learner, Learner):
            raise InputError(
                f"A saved model holds no code, so it cannot keep a {type(self.learner).__name__}. "
                "Train that again when you need it: the same seed gives the same model."
            )
        refuse_losses([path], force)
        items = {
            "model": {"format_version": FORMAT_VERSION, "acornslib": __version__},
            "front_end": self.front_end and asdict(self.front_end),
            **self.learner._state(),
            **(asdict(self.codebooks) if self.codebooks else {}),
        }
        write_bundle(path, items, compress=True)

    @classmethod
    def load(cls, path: StrPath, *, features: Any = None) -> Self:
        """Read a saved model. It goes on exactly as if it had never been stopped.

        A file never imports or downloads anything by itself. So if the model was trained on other
        `features` than MFCCs, name them again here before it hears audio.
        """
        if not Path(path).is_file():
            raise InputError(f"There is no file {path}.")
        items = read_bundle(path)
        try:
            require_version(path, items["model"]["format_version"], FORMAT_VERSION)
            model = cls(
                Learner._from_state(items),
                items["front_end"] and FrontEnd(**items["front_end"]),
                codebooks_in(items) if "centres" in items else None,
            )
        except InputError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not a whole saved model ({error}).") from error
        return model if features is None else model._hearing_through(features)

    def _hearing_through(self, features: Any) -> Self:
        """Load the model's features under the name that they have today."""
        if not self.codebooks or self.codebooks.front_end.features == "mfcc":
            raise InputError("features is only for a model that has other features than MFCCs.")
        self.front_end = replace(self.codebooks.front_end, features=features)
        self.codebooks = replace(self.codebooks, front_end=self.front_end)
        self._extractor = Extractor.behind(self.codebooks, is_named=True)
        return self
