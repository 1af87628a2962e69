"""Read a table's times, which are numbers in some unit or are written as a clock shows them.

This module loads no table library, so that an option can be checked with it.
"""

import re
from typing import TYPE_CHECKING

from ..errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from .cells import Table

_UNITS_MS = {"s": 1000.0, "ms": 1.0, "us": 0.001}
_UNIT_ENDINGS = {"ms": "ms", "msec": "ms", "us": "us", "µs": "us"}
_UNIT_ENDINGS |= dict.fromkeys(["s", "sec", "secs", "seconds"], "s")
_CLOCK_TIME = r"(?:(\d+):)?(\d\d?):(\d\d)(?:[.,](\d+)|:(\d{3}))?"


def unit_ms(unit: str | None) -> float:
    """Give the length in ms of one unit of a file's clock."""
    if (frames := re.fullmatch(r"(\d+(?:\.\d+)?) ?fps", str(unit).lower())) and float(frames[1]):
        return 1000 / float(frames[1])
    if unit and unit not in _UNITS_MS:
        raise ValueError("s, ms, us, or a video's rate such as 30fps")
    return _UNITS_MS[unit or "ms"]


def named_unit(column: str, clock_unit: str | None) -> str | None:
    """Give the unit in which a column's name ends, as `onset_s` and `Duration [ms]` do."""
    ending = re.findall(r"[A-Z]?[a-zµ]+|[A-Z]+|$", column)[-2:][0].lower()
    if ending not in ("frame", "frames"):
        return _UNIT_ENDINGS.get(ending)
    if not str(clock_unit).lower().endswith("fps"):
        raise InputError(f"{column} counts frames, and the clock does not. Give those times in ms.")
    return clock_unit


def times_in(table: "Table", column: str, unit: str | None) -> "np.ndarray":
    """Read a column of numbers, or of clock times such as `00:01:09:250`, which become ms."""
    cells = table.frame[column]
    if cells.dtype.kind in "iuf" or not cells.head(1000).astype(str).str.contains(":").any():
        return table.numbers(column).to_numpy()
    if unit_ms(unit) != 1:
        raise InputError(f"{table.source}: {column} holds clock times, so leave --time-unit unset.")
    labels = table.labels(column, required=False)
    found = labels.categories.str.extract(f"^{_CLOCK_TIME}$")
    hours, minutes, seconds = (found[n].astype(float) for n in range(3))
    fraction = ("0." + found[3].fillna(found[4]).fillna("0")).astype(float)
    ms = 1000 * (3600 * hours.fillna(0) + 60 * minutes + seconds + fraction)
    is_unclear = ms.isna() | (hours.isna() & found[3].isna())  # 01:09 may be hours and minutes
    advice = "Write a clock time as 00:01:09.250 or 00:01:09:250, with ms and not frames."
    is_unclear &= labels.categories != ""
    table.flag_cells(is_unclear.to_numpy()[labels.codes], column, advice)
    return ms.round(6).to_numpy()[labels.codes]
