"""Where a learner comes from: naming it, making a new one, and telling when it has changed."""

import inspect
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.cache import digest
from ...files.plugins import blamed, imported
from ...model.nmf import NMF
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


def blamed_on(name: str, doing: str) -> AbstractContextManager[None]:
    """Turn whatever a user's learner raises into an error that names it."""
    return blamed(f"The learner {name}", doing)


def _found(source: Any) -> Any:
    if not isinstance(source, str):
        return source
    return BASELINES.get(source) or imported(f"The learner {source}", source)


def fresh(source: Any, seed: int) -> Any:
    """Return a new classifier, from a name, a function or class that makes one, or one to copy."""
    from sklearn.base import clone  # slow to import

    name, found = name_of(source), _found(source)
    with blamed_on(name, "to be made"):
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


def constants_of(kind: type) -> dict[str, Any]:
    """Return a class's attributes that are neither code nor Python's own."""
    members = vars(kind).items()
    return {name: x for name, x in members if name[:2] != "__" and not hasattr(x, "__get__")}


def fingerprint(source: Any) -> str:
    """Fingerprint a user's learner: its state when new, and the code of its class and maker."""
    import joblib

    found, made = _found(source), fresh(source, 0)
    defining = [type(made), *[found] * inspect.isfunction(found)]
    state = getattr(made, "__dict__", {})
    if isinstance(made, NMF):  # its equations and constants may come from any class of the user's
        classes = [each for each in type(made).__mro__ if each not in NMF.__mro__]
        defining += classes
        state = [state, *map(constants_of, classes)]
    with blamed_on(name_of(source), "to be stored, as a sweep needs"):
        state_digest = joblib.hash(state)
    return digest(name_of(source), state_digest, [_code_of(each) for each in defining])
