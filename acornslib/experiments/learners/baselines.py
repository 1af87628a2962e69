"""Baselines with no patterns and no forgetting: a sum for each word, or a guess.

A tempered baseline picks the same winner as its plain form. Its temperature only sets how much of
the activation the winner gets, and is fitted so that claim 6 holds on `synthetic`.
"""

import zlib
from typing import Any, Self

import numpy as np
from scipy import sparse


class _Sums:
    """Adds up each keyword's training utterances."""

    classes_: np.ndarray
    sums_: np.ndarray  # features x keywords
    n_heard_: np.ndarray

    def partial_fit(self, X: sparse.csr_array, y: np.ndarray, classes: np.ndarray) -> Self:
        if not hasattr(self, "classes_"):
            self.classes_, self.n_heard_ = classes, np.zeros(len(classes))
            self.sums_ = np.zeros((X.shape[1], len(classes)))
        is_of = y[:, None] == self.classes_
        self.sums_ += X.T @ is_of.astype(float)
        self.n_heard_ += is_of.sum(axis=0)
        return self


def _softmax(evidence: np.ndarray) -> np.ndarray:
    from scipy import special  # slow to import

    return special.softmax(evidence, axis=1)


class NaiveBayes(_Sums):
    """Multinomial naive Bayes on the counts, with one count added to each. It gives posteriors."""

    def _evidence(self, X: sparse.csr_array) -> np.ndarray:
        totals = self.sums_.sum(axis=0) + len(self.sums_)
        evidence = X @ np.log1p(self.sums_) - np.outer(X.sum(axis=1, dtype=float), np.log(totals))
        with np.errstate(divide="ignore"):  # a word that was never heard has no chance
            return evidence + np.log(self.n_heard_)

    def predict_proba(self, X: sparse.csr_array) -> np.ndarray:
        return _softmax(self._evidence(X))


class TemperedNaiveBayes(NaiveBayes):
    """Naive Bayes with its evidence divided by the counts, so that length makes it no surer."""

    temperature = 0.121

    def predict_proba(self, X: sparse.csr_array) -> np.ndarray:
        n_counts = np.maximum(X.sum(axis=1, dtype=float), 1)
        return _softmax(self._evidence(X) / n_counts[:, None] / self.temperature)


class NearestCentroid(_Sums):
    """Gives the cosine of an utterance with each word's mean, both on the counts' square roots."""

    def partial_fit(self, X: sparse.csr_array, y: np.ndarray, classes: np.ndarray) -> Self:
        return super().partial_fit(X.sqrt(), y, classes)

    def predict_proba(self, X: sparse.csr_array) -> Any:
        lengths = np.outer(np.sqrt(X.sum(axis=1, dtype=float)), np.linalg.norm(self.sums_, axis=0))
        return X.sqrt() @ self.sums_ / np.where(lengths > 0, lengths, 1)


class TemperedCentroid(NearestCentroid):
    """Gives the softmax of the cosines."""

    temperature = 0.018

    def predict_proba(self, X: sparse.csr_array) -> np.ndarray:
        cosines = np.where(self.n_heard_ > 0, super().predict_proba(X), -np.inf)
        return _softmax(cosines / self.temperature)


class Guesser:
    """Answers at random, with a new draw from a symmetric Dirichlet distribution each time."""

    concentration = 0.2  # of nine words, the winner gets 56%: near the papers' 60% for the target

    def __init__(self, seed: int) -> None:
        self._seed, self._history = seed, 0

    def partial_fit(self, X: sparse.csr_array, y: np.ndarray, classes: np.ndarray) -> Self:
        self.classes_, self._history = classes, zlib.crc32("".join(y).encode(), self._history)
        return self

    def predict_proba(self, X: sparse.csr_array) -> np.ndarray:
        rng = np.random.default_rng([self._seed, self._history])  # so earlier tests change nothing
        return rng.dirichlet(np.full(len(self.classes_), self.concentration), X.shape[0])


TEMPERED = {"tempered-bayes": TemperedNaiveBayes, "tempered-centroid": TemperedCentroid}
BASELINES = {
    "naive-bayes": NaiveBayes,
    "nearest-centroid": NearestCentroid,
    **TEMPERED,
    "random": Guesser,
}
