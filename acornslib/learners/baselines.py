"""Two baselines with no patterns, no random start and no forgetting: a sum for each word."""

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


class NaiveBayes(_Sums):
    """Multinomial naive Bayes on the counts, with one count added to each. It gives posteriors."""

    def predict_proba(self, X: sparse.csr_array) -> np.ndarray:
        from scipy import special  # slow to import

        totals = self.sums_.sum(axis=0) + len(self.sums_)
        evidence = X @ np.log1p(self.sums_) - np.outer(X.sum(axis=1, dtype=float), np.log(totals))
        with np.errstate(divide="ignore"):  # a word that was never heard has no chance
            return special.softmax(evidence + np.log(self.n_heard_), axis=1)


class NearestCentroid(_Sums):
    """Gives the cosine of an utterance with each word's mean, both on the counts' square roots."""

    def partial_fit(self, X: sparse.csr_array, y: np.ndarray, classes: np.ndarray) -> Self:
        return super().partial_fit(X.sqrt(), y, classes)

    def predict_proba(self, X: sparse.csr_array) -> Any:
        lengths = np.outer(np.sqrt(X.sum(axis=1, dtype=float)), np.linalg.norm(self.sums_, axis=0))
        return X.sqrt() @ self.sums_ / np.where(lengths > 0, lengths, 1)


BASELINES = {"naive-bayes": NaiveBayes, "nearest-centroid": NearestCentroid}
