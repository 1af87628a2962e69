"""Which learner a run has: NMF under some settings, a baseline, or a user's own."""

from dataclasses import asdict, replace
from typing import Any, NamedTuple, Self

from ...errors import notify
from ..options import NMF, READINGS, Settings, changed
from ..speech import Speech
from .baselines import BASELINES
from .classifiers import Classifier, fresh, name_of
from .compiled import Learner, check_size


class Choice(NamedTuple):
    settings: Settings
    classifier: Any  # a name, an object or its maker; None for NMF

    @classmethod
    def of(cls, settings: Settings | None, learner: Any = None) -> Self:
        """Combine a run's two arguments."""
        settings = settings or Settings()
        if isinstance(learner, str):
            settings, learner = replace(settings, learner=learner), None
        if learner is None and settings.learner != NMF:
            learner = settings.learner
        return cls(settings, learner)

    @property
    def is_nmf(self) -> bool:
        return self.classifier is None

    @property
    def is_own(self) -> bool:
        """Whether it is a user's code, which may change unseen, and may not be safe in threads."""
        return not self.is_nmf and name_of(self.classifier) not in BASELINES

    @property
    def name(self) -> str:
        if not self.is_nmf:
            return name_of(self.classifier)
        ours = asdict(self.settings).items()
        return next((name for name, values in READINGS.items() if values.items() <= ours), NMF)

    def provenance(self) -> dict[str, Any]:
        return {"learner": self.name, "settings": asdict(self.settings) if self.is_nmf else None}

    def check(self, speech: Speech) -> None:
        """Find what would stop a run, before it starts."""
        if self.is_nmf:
            check_size(self.settings, speech.counts.shape[1], len(speech.keywords))
            return
        fresh(self.classifier, 0)
        if unused := [name for name in changed(self.settings) if name != "learner"]:
            notify(f"The learner {self.name} ignores these settings of NMF: {', '.join(unused)}.")

    def new(self, speech: Speech, seed: int) -> Learner | Classifier:
        if self.is_nmf:
            return new_nmf(speech, self.settings, seed)
        return Classifier(self.classifier, speech.keywords, seed)


def new_nmf(speech: Speech, settings: Settings | None, seed: int) -> Learner:
    """Make an untrained learner. Its label mass belongs to the corpus, not to the design."""
    totals = speech.counts.sum(axis=1)[(speech.utterances.split == "train").to_numpy()]
    return Learner(
        speech.keywords,
        n_features=speech.counts.shape[1],
        mean_count=totals.mean(dtype=float),
        settings=settings,
        seed=seed,
    )
