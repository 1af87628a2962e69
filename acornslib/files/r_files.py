"""Reads R's data frames. It marks as unreadable a column of a class that it does not know."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import rdata

from ..errors import InputError
from .cells import UNREADABLE

_USUAL = rdata.conversion.DEFAULT_CLASS_MAP


class _Classed(NamedTuple):
    values: Any
    attributes: Mapping[str, Any]


def _plain(column: Any) -> Any:
    """Give a column as R prints it, or else say what it is."""
    if isinstance(column, _Classed):
        values, kinds = column.values, [str(kind) for kind in column.attributes["class"]]
        if kinds == ["integer64"]:
            whole = np.asarray(values).view(np.int64)
            return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)
        if kinds[-1] == "Date":
            days = pd.to_datetime(np.ma.filled(np.ma.asarray(values, float), np.nan), unit="D")
            return np.asarray(days.strftime("%Y-%m-%d").fillna(""), str)
        if kinds != ["AsIs"]:
            return f"{UNREADABLE}values of R's class {kinds[0]}. Make them plain numbers or text"
        column = values
    if isinstance(column, list | dict | pd.DataFrame) or np.shape(column)[1:] not in ((), (1,)):
        return f"{UNREADABLE}a list or a matrix. Give each value a column of its own"
    return np.asanyarray(column).ravel() if np.ndim(column) == 2 else column


def _data_frame(columns: Any, attributes: Mapping[str, Any]) -> pd.DataFrame:
    plain = {name: _plain(column) for name, column in columns.items()}
    return _USUAL["data.frame"](plain, attributes)


class _Constructors(dict[Any, Any]):
    def get(self, kind: Any, _: Any = None) -> Any:
        def construct(values: Any, attributes: Mapping[str, Any]) -> Any:
            if "data.frame" in attributes["class"]:
                return _data_frame(values, attributes)
            return (
                _USUAL[kind](values, attributes) if kind in _USUAL else _Classed(values, attributes)
            )

        return construct


def read_r(path: Path) -> pd.DataFrame:
    options: Any = {"default_encoding": "utf-8", "constructor_dict": _Constructors()}
    with warnings.catch_warnings(action="ignore"):  # of attributes that it drops
        if path.suffix.lower() == ".rds":
            objects = [rdata.read_rds(path, **options)]
        else:
            objects = list(rdata.read_rda(path, **options).values())
    frames = [each for each in objects if isinstance(each, pd.DataFrame)]
    if len(frames) != 1:
        raise InputError(f"{path} must hold one data frame, and holds {len(frames)}.")
    return frames[0].set_axis(range(2, len(frames[0]) + 2))
