"""Adapters that let a run use a baseline or a user's learner, and that check its answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ...checks import words_in
from ...errors import InputError
from .baselines import BASELINES
from .sources import blamed_on


class Classifier:
    """Adapts any object that has scikit-learn's `partial_fit` and `predict_proba`."""

    def __init__(self, own: Any, name: str, keywords: Sequence[str]) -> None:
        from sklearn.base import BaseEstimator
        from sklearn.utils import get_tags

        self._own, self.name, self.keywords, self.n_trained = own, name, list(keywords), 0
        self._needs_dense = isinstance(own, BaseEstimator) and not get_tags(own).input_tags.sparse
        # Sums come out the same however they are split, and are far quicker in one call.
        is_sum = type(own) in BASELINES.values() or type(own).__module__ == "sklearn.naive_bayes"
        self._step = 256 if is_sum else 1

    def _given(self, counts: sparse.csr_array) -> Any:
        return counts.toarray() if self._needs_dense else counts.copy()

    def partial_fit(self, counts: sparse.csr_array, keywords: Sequence[str]) -> None:
        """Teach one utterance at a time, so that where the checkpoints fall changes nothing.

        An utterance with several keywords is given once for each.
        """
        for start in range(0, len(keywords), self._step):
            part = slice(start, start + self._step)
            named = [words_in(cell) for cell in keywords[part]]
            rows = np.repeat(np.arange(len(named)), list(map(len, named)))
            with blamed_on(self.name, f"in partial_fit, after {self.n_trained} utterances"):
                self._own.partial_fit(
                    self._given(counts[start + rows]),
                    np.concatenate(named),
                    classes=np.array(self.keywords),
                )
            self.n_trained += len(keywords[part])

    def _respond(
        self, counts: sparse.csr_array, with_familiarity: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the activations, and no familiarity. Before any training they are all 0."""
        if not self.n_trained:
            return np.zeros((counts.shape[0], len(self.keywords))), np.zeros(0)
        return self._ask("predict_proba", counts), np.zeros(0)

    def _ask(self, method: str, counts: sparse.csr_array) -> np.ndarray:
        """Return the activations that a method gives, checked, and in the keywords' order."""
        shape, when = (counts.shape[0], len(self.keywords)), f"after {self.n_trained} utterances"
        with blamed_on(self.name, f"in {method}, {when}"):
            values = np.asarray(getattr(self._own, method)(self._given(counts)), float)
            order = [str(each) for each in getattr(self._own, "classes_", self.keywords)]
        if values.shape != shape:
            fault = f"an array of shape {values.shape}, and not utterances x keywords, {shape}."
        elif sorted(order) != sorted(self.keywords):
            fault = f"classes_ {order}, which are not the keywords, {self.keywords}."
        elif not np.isfinite(values).all():
            fault = "NaN or infinite activations. Does it divide by 0 for a word not yet heard?"
        elif (values < 0).any():
            fault = "negative activations. If these are logits, apply softmax first."
        else:
            return values[:, [order.index(keyword) for keyword in self.keywords]]
        raise InputError(f"The learner {self.name}, {when}, gave {fault}")


class Variant(Classifier):
    """Adapts a subclass of `NMF`. It calls only public methods, since any may be overridden."""

    def partial_fit(self, counts: sparse.csr_array, keywords: Sequence[str]) -> None:
        with blamed_on(self.name, f"to learn, within {self.n_trained + len(keywords)} utterances"):
            self._own.partial_fit(counts, keywords)
        self.n_trained += len(keywords)

    def _respond(
        self, counts: sparse.csr_array, with_familiarity: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        activations = self._ask("activations", counts)
        with blamed_on(self.name, f"in familiarity, after {self.n_trained} utterances"):
            return activations, self._own.familiarity(counts) if with_familiarity else np.zeros(0)
