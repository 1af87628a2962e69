"""Declare every option of reading gaze once, with its default and its help.

The arguments of `read_looks`, `Looks.read` and `read_gaze` follow from these classes, and so do the
flags of `acorns gaze`. This module loads no table library, so that `acorns --help` is quick.
"""

# ruff: noqa: RUF009
import functools
import inspect
import os
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeAlias, TypeVar

from .. import checks
from ..errors import InputError, refuse
from ..files.times import unit_ms

if TYPE_CHECKING:
    from pandas import DataFrame

Source: TypeAlias = "str | os.PathLike[str] | DataFrame"
Gaze: TypeAlias = "Source | Sequence[Source]"
Window: TypeAlias = tuple[float, float]
LOOKS = ["target", "distractor", "other", "missing"]
LEAST_ONSET_MS = 150  # no word starts so soon after its clock does, unless at 0
FRAME_MS = 16  # a time under one frame of the quickest video was meant in seconds
_Arguments = ParamSpec("_Arguments")
_Options = TypeVar("_Options")
_Result = TypeVar("_Result")


def _time_unit(value: Any) -> str:
    unit_ms(value)
    return value


def _in_ms(*times: float) -> None:
    if 0 < max(map(abs, times)) < FRAME_MS:
        in_ms = " and ".join(f"{1000 * time:g}" for time in times)
        raise ValueError(f"in ms, whatever the file's clock. Did you mean seconds? That is {in_ms}")


def window(value: Any) -> Window:
    start, end = checks.several(checks.number(), length=2)(value)
    if start >= end:
        raise ValueError("a start, and then a later end")
    _in_ms(start, end)
    return start, end


def _time_or_column(value: Any) -> float | str:
    if isinstance(value, str) and not re.fullmatch(r"[-+\d\s.,]*(\de[-+]?\d+)?", value):
        return checks.text(value)
    _in_ms(time := checks.number()(value))
    return time


def _look(value: Any) -> str:
    return checks.one_of(*LOOKS)(checks.text(value).lower())


def _mapping(convert: checks.Converter) -> checks.Converter:
    return lambda value: dict(checks.pairs(convert)(value))


def _notes(value: Any) -> tuple[str, ...]:
    """Accept a note or a list of them. One note may hold commas."""
    return checks.several(checks.text)([value] if isinstance(value, str) else value)


def _sheet(value: Any) -> Any:
    return value if hasattr(value, "columns") else checks.path(value)


def _lost(value: Any) -> float | str:
    return "none" if str(value).lower() == "none" else checks.number()(value)


def _box(value: Any) -> tuple[float, ...]:
    x0, y0, x1, y1 = checks.several(checks.number(), length=4)(value)
    if x0 == x1 or y0 == y1:
        raise ValueError("two opposite corners, X0 Y0 X1 Y1")
    return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)


def _areas(value: Any) -> dict[str, Any]:
    if isinstance(value, list) and all(len(each) == 5 for each in value):  # from the command
        names = [name for name, *_ in value]
        refuse(f"--area {name} is given twice." for name in names if names.count(name) > 1)
        value = {name: corners for name, *corners in value}
    return _mapping(_box)(value)


def _exclusion(text: Any) -> tuple[str, Any]:
    """Split `include=no` or `age<18`. A comparison's sign stays with its value."""
    if isinstance(text, tuple):
        return text
    found = re.fullmatch(r"([^=<>]*[^=<>!])(?:=(?![=<>])|(?=[<>]))(.*)", checks.text(text))
    if not found:
        raise ValueError("COLUMN=VALUE, or a comparison by <, <=, > or >=, such as COLUMN<14.5")
    return found[1], found[2]


def _exclusions(value: Any) -> tuple[tuple[str, Any], ...]:
    """Accept one exclusion, a list of them, or a mapping from columns to a value or a list."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = dict(checks.pairs(lambda each: each)(value))
    if isinstance(value, Mapping):
        lists = {name: x if isinstance(x, list | tuple) else [x] for name, x in value.items()}
        value = [(name, "" if x is None else x) for name, each in lists.items() for x in each]
    is_one = isinstance(value, str) and not value.lstrip().startswith("[")
    pairs = checks.several(_exclusion)([value] if is_one else value) if value else ()
    return tuple((checks.text(name), x) for name, x in pairs)


def _rules(value: Any) -> Any:
    are_names = isinstance(value, list) and all(isinstance(each, str) for each in value)
    return ",".join(value) if are_names else value


def _option(unset: Any, convert: checks.Converter, shown: str, doc: str) -> Any:
    """Declare an option. If it is None or empty, the code sees `unset`.

    `shown` names its values in the command's help. A switch has none, and a flag that may be
    repeated stands before them.
    """

    def convert_if_set(value: Any) -> Any:
        is_empty = isinstance(value, str | list | tuple | Mapping) and not value
        return unset if (value is None or is_empty) and unset is not MISSING else convert(value)

    about = {"convert": convert_if_set, "doc": doc, "shown": shown}
    return field(default=None if unset in ({}, ()) else unset, metadata=about)


@dataclass(frozen=True, kw_only=True)
class SampleOptions(checks.Checked):
    """Holds the options that say what files mean, and which of their trials to leave out."""

    onset_ms: float | str = _option(
        MISSING,
        _time_or_column,
        "MS",
        "When the word starts on the file's clock, or a column with each trial's own onset. "
        "In Peekbank and hand-coded files it is 0.",
    )
    end_ms: float | str | None = _option(
        None,
        _time_or_column,
        "MS",
        "When a trial ends: a number of ms from the onset, or a column on the file's clock.",
    )
    columns: Any = _option(
        {},
        _mapping(checks.text),
        "ROLE:NAME,...",
        "Your own column names, by role, as in `participant:Subject,time:Clock`.",
    )
    time_unit: str | None = _option(
        None, _time_unit, "UNIT", "The unit of the file's clock: `s`, `ms`, `us` or `30fps`."
    )
    codes: Any = _option(
        {},
        _mapping(_look),
        "LABEL:LOOK,...",
        "What labels of your own mean: `target`, `distractor`, `other` or `missing`.",
    )
    targets: Any = _option(
        {}, _mapping(checks.text), "ITEM:AOI,...", "The picture that each item names."
    )
    trials: "Source | None" = _option(
        None, _sheet, "FILE", "A sheet of trials, joined on the columns it shares with the looks."
    )
    participants: "Source | None" = _option(
        None, _sheet, "FILE", "A sheet of children, joined in the same way."
    )
    areas: Any = _option(
        {},
        _areas,
        "--area NAME X0 Y0 X1 Y1",
        "For coordinates: each picture's name, and two opposite corners of its area.",
    )
    screen: Sequence[float] | None = _option(
        None, _box, "X0 Y0 X1 Y1", "Two opposite corners of the screen. A sample outside is lost."
    )
    lost: Any = _option(
        (), checks.several(_lost), "X", "The tracker's coordinate for no eye, such as -1."
    )
    valid: Any = _option(
        (),
        checks.several(checks.text),
        "CODE,...",
        "The codes for an eye that was found, in the column whose role is `validity`.",
    )
    mirror: bool = _option(False, checks.flag, "", "Swap the looks left and right.")
    exclude: Any = _option(
        (),
        _exclusions,
        "--exclude COLUMN=VALUE",
        "Leave out the trials with some value, as in `include=no` or `framerate<14.5`.",
    )
    keep_excluded: bool = _option(False, checks.flag, "", "Keep the trials that the lab excluded.")
    keep_notes: Any = _option(
        (), _notes, "--keep-notes TEXT", "Prescreening notes that exclude no trial."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        onset, end = (0 if isinstance(x, str) else x or 0 for x in (self.onset_ms, self.end_ms))
        if unit_ms(self.time_unit) > 1 and 0 < onset < LEAST_ONSET_MS:
            raise InputError(
                f"onset_ms is {onset:g}, but must be in ms, whatever the file's clock. Did you "
                f"mean it in {self.time_unit}? That is {onset * unit_ms(self.time_unit):g}."
            )
        if end < 0 or self.end_ms == 0:
            raise InputError(f"end_ms is {end:g}, but must be later than the word's onset.")

    def columns_of(self, role: str, known: Any = ()) -> list[str]:
        """List a role's columns: `LeftX+RightX` is two, unless it is among the `known` ones."""
        name = self.columns.get(role, "")
        is_for_each_eye = role in ("x", "y", "validity") and name not in known
        return [each.strip() for each in (name.split("+") if is_for_each_eye else [name]) if each]


@dataclass(frozen=True, kw_only=True)
class Reading(SampleOptions):
    """Holds the options of `Looks.read`, which add what makes a trial usable in a window."""

    max_track_loss: float = _option(
        1.0, checks.number(0, 1), "X", "Exclude the trials that lose a larger share of the window."
    )
    min_trials: int = _option(
        1, checks.whole(0), "N", "The usable trials that a child needs, to count in a condition."
    )
    min_total_trials: int = _option(
        1, checks.whole(0), "N", "The usable trials that a child needs over all conditions."
    )
    include_end: bool = _option(False, checks.flag, "", "Count the sample on the window's end.")
    baseline_ms: Sequence[float] | None = _option(
        None,
        window,
        "START END",
        "The window of the rule `baseline`. If unset, it is all the time before the word.",
    )


@dataclass(frozen=True, kw_only=True)
class TableOptions(Reading):
    """Holds the options of `read_gaze` and of the command, which add the window and the rules."""

    window_ms: Sequence[float] = _option(
        MISSING, window, "START END", "The time to score, counted from the word's onset."
    )
    bin_ms: float | None = _option(
        None,
        checks.number(1, 60_000),
        "MS",
        "Give a row for each trial and bin of time that has a look. `time_ms` is the bin's middle.",
    )
    rules: Any = _option(
        None,
        _rules,
        "--rule NAME",
        "Add a column of scores for each rule: `fuzzy`, `crisp`, `threshold`, `logit`, `baseline`, "
        "`yoked`, `rt`, `shift`, or `module:function` for your own.",
    )
    theta_abs: float = _option(
        0.7, checks.number(0, 1), "X", "The share of looking that the rule `threshold` needs."
    )


def taking(
    options: Callable[_Arguments, _Options],
) -> Callable[
    [Callable[[Gaze, _Options], _Result]], Callable[Concatenate[Gaze, _Arguments], _Result]
]:
    """Turn `function(path, options)` into one that takes each option by name.

    Editors see those names through the types, and `help` and the manual through the signature.
    """
    declared = fields(options)  # type: ignore[arg-type]
    lines = (f"{each.name}: {each.metadata['doc']}" for each in declared)
    described = textwrap.indent("\n".join(lines), "    ").lstrip()

    def decorate(function: Any) -> Any:
        @functools.wraps(function)
        def with_options(path: Gaze, *given: _Arguments.args, **named: _Arguments.kwargs) -> Any:
            return function(path, options(*given, **named))

        own, taken = inspect.signature(function), inspect.signature(options).parameters.values()
        vars(with_options)["__signature__"] = own.replace(
            parameters=[own.parameters["path"], *taken]
        )
        with_options.__doc__ = (inspect.getdoc(function) or "").replace("(options)", described)
        return with_options

    return decorate
