"""How the library speaks to its user: errors, notices and progress."""

import difflib
import re
import sys
import threading
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
_MAX_CHOICES = 40
_announced: set[str] = set()


class InputError(ValueError):
    """A file or an option cannot be used. The message lists every fault found, one a line."""


class Notice(UserWarning):
    """The work goes on, but something was merged, left out, or looks unintended."""


def notify(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=3)


@contextmanager
def once_for_all(files: Sequence[str]) -> Iterator[None]:
    """Give one notice for those that differ only in their file and their numbers."""
    alike: dict[str, dict[str, str]] = defaultdict(dict)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", Notice)
            yield
    finally:
        for each in caught:
            if not issubclass(each.category, Notice):
                warnings.warn(each.message, stacklevel=3)
                continue
            text = str(each.message)
            file = max(filter(text.startswith, files), key=len, default="")
            kind = re.sub(r"\d[\d,.]*", "", text.removeprefix(file)) if len(files) > 1 else text
            alike[kind if file else text].setdefault(file, text)
        for texts in alike.values():
            others = f" Likewise in {some_of(list(texts)[1:], 3)}." if len(texts) > 1 else ""
            notify(next(iter(texts.values())) + others)


def refuse(faults: Iterable[str]) -> None:
    """Raise one error for all the faults, if there are any."""
    if lines := list(dict.fromkeys(faults)):
        raise InputError("\n".join(lines))


def _is_same_number(first: str, second: str) -> bool:
    try:
        return float(first) == float(second)
    except ValueError:
        return False


def suggest(name: object, known: Iterable[object]) -> str:
    """Return a sentence with the known name nearest to a wrong one, or else the first of them."""
    names = {str(each).lower(): str(each) for each in known}
    for each in names.values():
        if each != str(name) and _is_same_number(each, str(name)):
            return (
                f"Did you mean {each!r}? papermill's -p reads it as a number: give it with -r "
                f'instead, or in a list, as in "[{each}]".'
            )
    if nearest := difflib.get_close_matches(str(name).lower(), names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    return f"Choose from: {some_of(list(names.values()), _MAX_CHOICES)}."


def some_of(names: Sequence[str], most: int) -> str:
    more = f", and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def announce(doing: str) -> None:
    """Say on stderr what is happening, once."""
    if doing not in _announced:
        _announced.add(doing)
        print(f"{doing}...", file=sys.stderr, flush=True)


@contextmanager
def stage(doing: str) -> Iterator[None]:
    """Announce some work, if it takes over a second."""
    timer = threading.Timer(1, announce, [doing])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def progress(items: Iterable[T], doing: str, total: int | None = None) -> Iterator[T]:
    """Show a bar on a terminal once the work has taken a second. A log gets one line."""
    if sys.stderr.isatty():
        from tqdm import tqdm

        yield from tqdm(items, doing, total, delay=1, mininterval=0.2, unit="")
    else:
        with stage(doing):
            yield from items
