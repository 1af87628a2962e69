"""Any classifier as a learner: finding a user's own, copying it, and checking what it answers."""

import inspect
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ...errors import InputError
from ...files.cache import digest
from ...files.cells import words_in
from ...files.plugins import blamed, imported
from .baselines import BASELINES

METHODS = {"partial_fit": "partial_fit(X, y, classes=...)", "predict_proba": "predict_proba(X)"}


def _is_maker(source: Any) -> bool:
    return inspect.isclass(source) or (callable(source) and not hasattr(source, "partial_fit"))


def name_of(source: Any) -> str:
    """Name a learner for messages and provenance. scikit-learn's own text has its parameters."""
    if isinstance(source, str):
        return source
    if hasattr(source, "get_params") and not inspect.isclass(source):
        return " ".join(repr(source).split())
    named = source if hasattr(source, "__qualname__") else type(source)
    return f"{named.__module__}:{named.__qualname__}"


def _blamed(name: str, doing: str) -> AbstractContextManager[None]:
    return blamed(f"The learner {name}", doing)


def _found(source: Any) -> Any:
    if not isinstance(source, str):
        return source
    return BASELINES.get(source) or imported(f"The learner {source}", source)


def fresh(source: Any, seed: int) -> Any:
    """Return a new classifier, from a name, a function or class that makes one, or one to copy."""
    from sklearn.base import clone  # slow to import

    name, found = name_of(source), _found(source)
    with _blamed(name, "to be made"):
        if _is_maker(found):
            found = found(seed=seed) if "seed" in inspect.signature(found).parameters else found()
        made = clone(found, safe=False)
    if missing := [call for method, call in METHODS.items() if not hasattr(made, method)]:
        hint = " Some have it only with loss='log_loss'." * hasattr(made, "loss")
        raise InputError(f"The learner {name} lacks {' and '.join(missing)}.{hint}")
    parameters = made.get_params() if hasattr(made, "set_params") else {}
    unset = [key for key, x in parameters.items() if key.endswith("random_state") and x is None]
    if unset:
        made.set_params(**dict.fromkeys(unset, seed % 2**32))
    return made


def _code_of(thing: Any) -> list[str]:
    """Return the file that defines something. A notebook has none, and gives its functions."""
    with suppress(OSError, TypeError):
        return [Path(inspect.getfile(thing)).read_bytes().hex()]
    functions = [thing] if inspect.isfunction(thing) else list(vars(thing).values())
    with suppress(OSError):
        return [inspect.getsource(each) for each in functions if inspect.isfunction(each)]
    return []


def fingerprint(source: Any) -> str:
    """Cover a user's learner: its state when new, and the code of its class and its maker."""
    import joblib

    found, made = _found(source), fresh(source, 0)
    makers = [found] * inspect.isfunction(found)
    with _blamed(name_of(source), "to be stored, as a sweep needs"):
        state = joblib.hash(getattr(made, "__dict__", {}))
    return digest(name_of(source), state, [_code_of(each) for each in [type(made), *makers]])


class Classifier:
    """Lets a run treat a classifier as it does a `Learner`."""

    def __init__(self, source: Any, keywords: Sequence[str], seed: int) -> None:
        from sklearn.base import BaseEstimator
        from sklearn.utils import get_tags

        self.name, self.keywords, self.n_trained = name_of(source), list(keywords), 0
        self._own = own = fresh(source, seed)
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
            with _blamed(self.name, f"in partial_fit, after {self.n_trained} utterances"):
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
        shape, when = (counts.shape[0], len(self.keywords)), f"after {self.n_trained} utterances"
        if not self.n_trained:
            return np.zeros(shape), np.zeros(0)
        with _blamed(self.name, f"in predict_proba, {when}"):
            values = np.asarray(self._own.predict_proba(self._given(counts)), float)
            order = [str(each) for each in getattr(self._own, "classes_", self.keywords)]
        fault = ""
        if values.shape != shape:
            fault = f"an array of shape {values.shape}, and not utterances x keywords, {shape}"
        elif sorted(order) != sorted(self.keywords):
            fault = f"classes_ {order}, which are not the keywords, {self.keywords}"
        elif not np.isfinite(values).all():
            fault = "NaN or infinite activations. Does it divide by 0 for a word not yet heard?"
        elif (values < 0).any():
            fault = "negative activations. If these are logits, apply softmax first"
        if fault:
            end = "" if fault.endswith("?") else "."
            raise InputError(f"The learner {self.name}, {when}, gave {fault}{end}")
        return values[:, [order.index(keyword) for keyword in self.keywords]], np.zeros(0)
