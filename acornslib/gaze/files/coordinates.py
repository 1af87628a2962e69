"""From where the eyes point to the area that they are in."""

import itertools
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..._io.cells import Table, recode
from ..._io.tables import require_columns
from ...errors import InputError, notify, refuse
from ..options import Box, Reading

AREA = "area of x and y"  # the column that takes their place
_USUAL_LOST = [-1, 0, -999, -9999, 9999, -32768, 1e8]
_SUSPECT = 0.005  # of the samples at one of those in both x and y is no accident
_ROWS_AT_ONCE = 1_000_000


def _refuse_overlaps(areas: Mapping[str, Box]) -> None:
    refuse(
        f"The areas {first} and {second} overlap. Give each as X0 Y0 X1 Y1: two opposite corners."
        for (first, a), (second, b) in itertools.combinations(areas.items(), 2)
        if max(a[0], b[0]) < min(a[2], b[2]) and max(a[1], b[1]) < min(a[3], b[3])
    )


def _refuse_unnamed_loss(source: str, x: np.ndarray, y: np.ndarray) -> None:
    """Such a value would pass for a place, and be averaged with the other eye."""
    diagonal = x[x == y]
    for value in _USUAL_LOST:
        if (n := (diagonal == value).sum()) > _SUSPECT * len(x):
            raise InputError(
                f"{source}: x and y are both {value:g} in {n:,} of {len(x):,} samples. If that "
                f"means no eye, give --lost {value:g}. If it is a place, give --lost none."
            )


def _areas_of(x: np.ndarray, y: np.ndarray, reading: Reading) -> np.ndarray:
    """Number each sample's area from 2 on; 0 is no eye, and 1 no area. A row of `x` is an eye."""
    is_found = np.isfinite(x + y) & ~np.isin(x, reading.lost) & ~np.isin(y, reading.lost)
    n_eyes = is_found.sum(axis=0)
    x, y = ((np.where(is_found, z, 0).sum(axis=0) / np.maximum(n_eyes, 1)).round(9) for z in (x, y))
    boxes = reading.areas.values()
    is_inside = [(x0 <= x) & (x <= x1) & (y0 <= y) & (y <= y1) for x0, y0, x1, y1 in boxes]
    return np.select([n_eyes == 0, *is_inside], [0, *range(2, len(boxes) + 2)], 1).astype(np.int16)


def check_options(reading: Reading) -> None:
    given = {"x": "x" in reading.columns, "y": "y" in reading.columns, "areas": bool(reading.areas)}
    if (any(given.values()) or reading.lost) and not all(given.values()):
        raise InputError(
            "Coordinates need their columns and the pictures' areas: --columns x:NAME,y:NAME, and "
            f"--area NAME X0 Y0 X1 Y1. Missing: {', '.join(x for x in given if not given[x])}."
        )
    if reading.areas and "aoi" in reading.columns:
        raise InputError("Name the columns x and y, or the column aoi, not both.")
    _refuse_overlaps(reading.areas)


def with_areas(table: Table, reading: Reading) -> Table:
    """Put the column `AREA` in place of the coordinates. It averages the eyes that were found."""
    x_names, y_names = (reading.columns_of(role, table.frame) for role in "xy")
    if len(x_names) != len(y_names):
        raise InputError("x and y need a column for each eye, as in x:LeftX+RightX,y:LeftY+RightY.")
    require_columns(table, [*x_names, *y_names])
    xs, ys = ([table.numbers(name).to_numpy() for name in names] for names in (x_names, y_names))
    refuse(table.faults)
    if not reading.lost:
        for x, y in zip(xs, ys, strict=True):
            _refuse_unnamed_loss(table.source, x, y)
    parts = []
    for start in range(0, len(table.frame), _ROWS_AT_ONCE):
        x, y = (np.array([eye[start : start + _ROWS_AT_ONCE] for eye in z]) for z in (xs, ys))
        parts.append(_areas_of(x, y, reading))
    area = np.concatenate(parts)
    n_found, n_inside = (area > 0).sum(), (area > 1).sum()
    if n_inside < n_found / 10:
        x, y = (pd.Series(z[0][area > 0]).median() for z in (xs, ys))
        notify(
            f"{table.source}: only {n_inside:,} of {n_found:,} samples lie in an area, and the "
            f"usual one is at x {x:g}, y {y:g}. Are the areas in the file's units?"
        )
    names = ["missing", "other", *reading.areas]
    labels = recode(pd.Categorical.from_codes(area, range(len(names))), names)
    frame = table.frame.drop(columns=[*x_names, *y_names]).assign(**{AREA: labels})
    return Table(frame, table.source, table.delimiter)
