"""Reads the labelled intervals of one tier of a Praat TextGrid."""

import itertools
import logging
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

import textgrid
from textgrid.exceptions import TextGridError
from textgrid.textgrid import detectEncoding

from ...errors import InputError, notify
from ..cells import fold

_ROUNDING_S = 1e-6
_STRING = re.compile(r'"((?:[^"]|"")*)"')
# The library cannot read the points of a point tier in the short form, and we need none of them.
_SHORT_POINTS = re.compile(
    r'^("TextTier" *\n(?:.*\n){3})(?:(?!"(?:Interval|Text)Tier" *$).+\n?|\n)*', re.M
)


class Interval(NamedTuple):
    start: float
    end: float
    label: str


def _read(file: Path) -> textgrid.TextGrid:
    grid = textgrid.TextGrid(strict=False)  # only overlaps in the tier that is read matter
    logging.disable(logging.WARNING)  # the library logs each one
    try:
        text = _SHORT_POINTS.sub(r"\g<1>0\n", file.read_text(detectEncoding(str(file))))
        with tempfile.TemporaryDirectory() as folder:  # the library reads only files
            (copy := Path(folder, "grid")).write_text(text, "utf-8")
            grid.read(str(copy), round_digits=12, encoding="utf-8")
    except (TextGridError, ValueError, AttributeError, EOFError, IndexError, TypeError):
        raise InputError(
            f"{file} is cut off, has intervals that leave their tier, or is no TextGrid "
            "in UTF-8 or UTF-16. Open it in Praat, and save it as a text file."
        ) from None
    finally:
        logging.disable(logging.NOTSET)
    # The library passes over reversed intervals, and any beyond the declared number, in silence.
    texts = [word for tier in grid for word in ("class", tier.name, *(each.mark for each in tier))]
    n_in_file = sum(bool(each.strip()) for each in _STRING.findall(text)[2:])
    if n_lost := n_in_file - sum(bool(each.strip()) for each in texts):
        raise InputError(
            f"{file}: {n_lost} labelled intervals do not end after they start, or lie beyond "
            "their tier's declared size. Mend them."
        )
    return grid


def read_intervals(file: Path, tier: str) -> list[Interval]:
    grid = _read(file)
    matches = [each for each in grid if fold(each.name) == fold(tier)]
    problem = None
    if not matches:
        problem = "is absent"
    elif len(matches) > 1:
        problem = "occurs more than once"
    elif not isinstance(matches[0], textgrid.IntervalTier):
        problem = "holds points, and intervals are needed"
    if problem:
        raise InputError(
            f"{file}: the tier {tier!r} {problem}. Its tiers: {', '.join(grid.getNames())}."
        )
    intervals = sorted(matches[0], key=lambda each: each.minTime)
    for first, second in itertools.pairwise(intervals):
        if first.maxTime - second.minTime > _ROUNDING_S:
            raise InputError(
                f"{file}: in the tier {tier!r}, two intervals overlap from {second.minTime:g} to "
                f"{first.maxTime:g} s. Mend that boundary, in a text editor."
            )
    labelled = [each for each in intervals if each.mark.strip()]
    if early := [each for each in labelled if each.minTime < 0]:
        notify(
            f"{file}: {len(early)} intervals start before the recording does, the first at "
            f"{early[0].minTime:g} s. What lies before 0 was left out."
        )
    return [
        Interval(max(each.minTime, 0.0), each.maxTime, each.mark)
        for each in labelled
        if each.maxTime > 0
    ]
