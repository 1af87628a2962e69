"""What a user says about her files, checked once. `read_gaze` documents each option."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self, TypeAlias

import pandas as pd

from .._io import parameters as p
from .._io.files import StrPath
from .files.clocks import unit_ms
from .files.labels import LOOKS

SheetSource: TypeAlias = StrPath | pd.DataFrame
Exclude: TypeAlias = str | Sequence[str] | Mapping[str, Any]
Box = tuple[float, float, float, float]  # the least x and y, and the greatest


def _is_unset(value: Any) -> bool:
    is_sized = isinstance(value, str | list | tuple | Mapping)
    return value is None or (is_sized and not len(value))


def _option(convert: p.Converter, unset: Any = None) -> Any:
    return p.option(unset, lambda value: unset if _is_unset(value) else convert(value), "")


def _mapping(convert: p.Converter) -> Any:
    return p.option(None, lambda x: dict(p.optional(p.pairs(convert))(x or None) or ()), "")


def _onset(value: Any) -> float | str:
    try:
        float(value)
    except (ValueError, TypeError):
        if isinstance(value, str) and value.strip():
            return p.text(value)
    try:
        return p.number()(value)
    except ValueError:
        raise ValueError("a number, or the name of a column") from None


def _time_unit(value: Any) -> str:
    unit_ms(value)
    return value


def _look(value: Any) -> str:
    return p.one_of(*LOOKS)(p.text(value).lower())


def _notes(value: Any) -> tuple[str, ...]:
    return p.several(p.text)([value] if isinstance(value, str) else value)  # one may hold commas


def _sheet(value: Any) -> pd.DataFrame | str:
    return value if isinstance(value, pd.DataFrame) else p.path(value)


def _lost(value: Any) -> tuple[float, ...]:
    return (math.nan,) if str(value).lower() == "none" else p.several(p.number())(value)


def _box(value: Any) -> Box:
    x0, y0, x1, y1 = p.several(p.number(), length=4)(value)
    if x0 == x1 or y0 == y1:
        raise ValueError("two opposite corners, X0 Y0 X1 Y1")
    return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)


def _exclusions(value: Any) -> tuple[tuple[str, str], ...]:
    """Accept `COLUMN=VALUE`, a list of those, or a mapping from columns to a value or a list."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = dict(p.pairs(lambda each: each)(value))
    if isinstance(value, Mapping):
        lists = {name: x if isinstance(x, list | tuple) else [x] for name, x in value.items()}
        pairs = [(name, "" if x is None else x) for name, each in lists.items() for x in each]
    else:
        is_one = isinstance(value, str) and not value.lstrip().startswith("[")
        texts = p.several(p.text)([value] if is_one else value)
        if not all("=" in text for text in texts):
            raise ValueError("COLUMN=VALUE, or a list of those")
        pairs = [text.split("=", 1) for text in texts]
    return tuple((p.text(name), str(x).strip()) for name, x in pairs)


@dataclass(frozen=True)
class Reading(p.Checked):
    onset_ms: float | str = p.option(0.0, _onset, "")
    targets: Mapping[str, str] = _mapping(p.text)
    columns: Mapping[str, str] = _mapping(p.text)
    codes: Mapping[str, str] = _mapping(_look)
    time_unit: str | None = _option(_time_unit)
    trials: SheetSource | None = _option(_sheet)  # noqa: RUF009
    participants: SheetSource | None = _option(_sheet)  # noqa: RUF009
    areas: Mapping[str, Box] = _mapping(_box)
    lost: tuple[float, ...] = _option(_lost, ())
    mirror: bool = _option(p.flag, False)
    keep_excluded: bool = _option(p.flag, False)
    keep_notes: tuple[str, ...] = _option(_notes, ())
    exclude: tuple[tuple[str, str], ...] = _option(_exclusions, ())
    max_track_loss: float = p.option(1.0, p.number(0, 1), "")
    min_trials: int = _option(p.whole(0), 1)
    include_end: bool = _option(p.flag, False)

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """Take those of a function's arguments that are options of reading."""
        return cls(**{x.name: arguments[x.name] for x in fields(cls) if x.name in arguments})

    def columns_of(self, role: str, known: Any = ()) -> list[str]:
        """List a role's columns: `LeftX+RightX` is two, unless it is among the `known` ones."""
        name = self.columns.get(role, "")
        names = name.split("+") if role in ("x", "y") and name not in known else [name]
        return [each.strip() for each in names if each]
