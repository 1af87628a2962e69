"""What a sample's label means: the target, the distractor, somewhere else, or no data.

`DECISIONS` is the table that the manual shows. The first row that fits a label decides, and a label
that fits none is refused, since a guess would decide the scores.
"""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ...files.cells import MISSING
from ...files.headers import header_key

PICTURE = "picture"  # the target in some trials, and perhaps the distractor in others
NO_AREA = "no area"  # neither picture where the eyes were found, and else missing

_NO_LOOK = """missing TrackLoss lost invalid blink NoData away LookAway NotLooking off offscreen
NoFace NoBabyFace EyesNotFound Unclassified -1""".split()  # noqa: SIM905
_ELSEWHERE = ["other", "centre", "center", "elsewhere", "outside", "background", "neither"]
_RIVALS = ["distractor", "distracter", "nontarget", "foil"]
_OPPOSITES = [{"left", "right"}, {"l", "r"}, {"top", "bottom"}, {"animate", "inanimate"}]


class Study(NamedTuple):
    """What a file and its user say about its labels."""

    codes: Mapping[str, str]
    pictures: set[str]  # those that some trial names, as its target or its distractor
    tells_loss: bool  # a column says whether the eyes were found
    names_distractors: bool = False


class Decision(NamedTuple):
    label: str
    taken_as: str
    decide: Callable[[str, Study], str | None]


def _is_among(label: str, words: list[str]) -> bool:
    return header_key(label) in map(header_key, words)


def _quoted(words: list[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def _is_blank(label: str) -> bool:
    return not re.search(r"[^\W_]", label) or _is_among(label, MISSING)


def is_elsewhere(label: str) -> bool:
    return _is_among(label, _ELSEWHERE)


def _if(meaning: str, fits: Callable[[str, Study], bool]) -> Callable[[str, Study], str | None]:
    return lambda label, study: meaning if fits(label, study) else None


DECISIONS = [
    Decision(
        "One that `--codes` names, as in `--codes shoe:distractor,2:other`",
        "As you say: `target`, `distractor`, `other` or `missing`",
        lambda label, study: study.codes.get(label),
    ),
    Decision(
        "A picture that some trial names, other than an excluded one",
        "The target in the trials that name it, and the distractor in the others. With a column "
        "`Distractor`, it is the distractor only where that column names it",
        _if(PICTURE, lambda label, study: label in study.pictures),
    ),
    Decision("`target`", "The target", _if("target", lambda x, _: _is_among(x, ["target"]))),
    Decision(
        _quoted(_RIVALS), "The distractor", _if("distractor", lambda x, _: _is_among(x, _RIVALS))
    ),
    Decision(
        "Empty, `NA`, `NaN`, or a sign such as `.` or `-`",
        "Neither picture where a column says that the eyes were found, and else missing",
        _if(NO_AREA, lambda label, _: _is_blank(label)),
    ),
    Decision(
        "`none`",
        "The same, if there is such a column. If not, the command asks",
        _if(NO_AREA, lambda label, study: label == "none" and study.tells_loss),
    ),
    Decision(
        _quoted(_NO_LOOK),
        "Missing: it counts as track loss",
        _if("missing", lambda label, _: _is_among(label, _NO_LOOK)),
    ),
    Decision(
        _quoted(_ELSEWHERE),
        "Neither picture, except in a trial that names it as one",
        _if("other", lambda label, _: is_elsewhere(label)),
    ),
    Decision(
        "The opposite of the target, if that is the same in all trials: `left` and `right`, "
        "`L` and `R`, `top` and `bottom`, `animate` and `inanimate`",
        "The distractor",
        _if("distractor", lambda label, study: {label, *study.pictures} in _OPPOSITES),
    ),
    Decision(
        "Any other, where the file names each trial's distractor too",
        "Neither picture. One that is spelt nearly like a picture is refused",
        _if("other", lambda _, study: study.names_distractors),
    ),
]


def meaning_of(label: str, study: Study) -> str | None:
    """Give one of `LOOKS`, `PICTURE` or `NO_AREA`, or None if nothing settles it."""
    return next(filter(None, (row.decide(label, study) for row in DECISIONS)), None)
