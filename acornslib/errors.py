"""How the library speaks to its user: errors, notices and progress."""

import difflib
import sys
import warnings
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """A file or an option cannot be used. The message lists every fault found, one a line."""


class Notice(UserWarning):
    """The work goes on, but something was merged, left out, or looks unintended."""


def notify(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=3)


def refuse(faults: Iterable[str]) -> None:
    """Raise one error for all the faults, if there are any."""
    if lines := list(dict.fromkeys(faults)):
        raise InputError("\n".join(lines))


def suggest(name: object, known: Iterable[object]) -> str:
    """Return a sentence with the known name nearest to a wrong one, or else all of them."""
    names = {str(each).lower(): str(each) for each in known}
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1)
    if nearest:
        return f"Did you mean {names[nearest[0]]!r}?"
    return f"Choose from: {', '.join(names.values())}."


def progress(items: Iterable[T], doing: str, total: int | None = None) -> Iterable[T]:
    """Show a bar on stderr once the work has taken a second; a log gets fewer lines."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 2.0
    return tqdm(items, doing, total, delay=1, mininterval=interval, unit="")
