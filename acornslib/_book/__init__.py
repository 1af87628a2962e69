"""The Sphinx extension and the build. Nothing here is public."""

from typing import NoReturn

from ..errors import InputError
from ..files.disk import shipped


def refuse_old_chapter() -> NoReturn:
    raise InputError(
        "This notebook is a copy of a chapter from the first release, whose cells called private "
        f"code that now stands in the chapters themselves. Take a new copy from {shipped('book')}. "
        "It has the same name and takes the same parameters."
    )


def __getattr__(name: str) -> NoReturn:
    if name == "curves":  # some old chapters import this first, and the others `chapter`
        refuse_old_chapter()
    raise AttributeError(name)
