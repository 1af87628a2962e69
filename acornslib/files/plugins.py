"""A user's own code, a learner or a rule: finding it by name, and naming it when it fails."""

import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import InputError


@contextmanager
def blamed(who: str, doing: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise InputError(f"{who} failed {doing}: {error!r}") from error


def look_in(folder: str) -> None:
    """Let a folder's modules be imported, as the current one's are in a notebook."""
    if folder not in sys.path:
        sys.path.append(folder)


def imported(who: str, name: str) -> Any:
    """Import what `module:function` names. Of the files that we read, only a spec leads here."""
    look_in(str(Path.cwd()))
    with blamed(who, "to load, from the current folder or Python's path"):
        return pkgutil.resolve_name(name)
