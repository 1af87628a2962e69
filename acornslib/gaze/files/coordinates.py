"""Find the area that each sample is in, from where the eyes point and whether they were found."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...errors import InputError, notify, refuse
from ...files.cells import recode, same_name
from ...files.tables import require_columns
from ..options import SampleOptions
from .layouts import AREA, GazeTable

_USUAL_LOST = [-1, 0, -999, -9999, 9999, -32768, 1e8]
_SUSPECT = 0.005  # of a child's samples at one of those in both x and y is no accident


def _overlap(a: Sequence[float], b: Sequence[float]) -> bool:
    return max(a[0], b[0]) < min(a[2], b[2]) and max(a[1], b[1]) < min(a[3], b[3])


def check_options(options: SampleOptions) -> None:
    areas, roles = options.areas, options.columns
    given = {"x": "x" in roles, "y": "y" in roles, "areas": bool(areas)}
    if (any(given.values()) or options.lost or options.screen) and not all(given.values()):
        raise InputError(
            "Coordinates need their columns and the pictures' areas: --columns x:NAME,y:NAME, and "
            f"--area NAME X0 Y0 X1 Y1. Missing: {', '.join(x for x in given if not given[x])}."
        )
    if areas and "aoi" in roles:
        raise InputError("Name the columns x and y, or the column aoi, not both.")
    if bool(options.valid) != ("validity" in roles):
        raise InputError("Give both --columns validity:NAME and its codes for an eye: --valid 0,1.")
    refuse(
        f"The areas {first} and {second} overlap. Give each as X0 Y0 X1 Y1: two opposite corners."
        for (first, a), (second, b) in itertools.combinations(areas.items(), 2)
        if _overlap(a, b)
    )
    refuse(
        f"The area {name} is not on the screen. Give both in the file's units."
        for name, box in areas.items()
        if options.screen and not _overlap(box, options.screen)
    )


def valid_eyes(table: GazeTable) -> np.ndarray:
    """Tell for each column of validity, and each row, whether it holds a code for a found eye."""
    require_columns(table, names := table.options.columns_of("validity", table.frame))
    codes = set(map(same_name, table.options.valid))
    each = (table.labels(name, required=False) for name in names)
    return np.array([x.categories.map(same_name).isin(codes)[x.codes] for x in each])


def _refuse_unnamed_loss(
    source: str, x: np.ndarray, y: np.ndarray, whose: np.ndarray, lost: Sequence[object]
) -> None:
    """Refuse a usual value for no eye that was not named, since it would pass for a place."""
    rows, n_samples = np.flatnonzero(x == y), np.bincount(whose)
    flag = "--lost=" + "".join(f"{value:g}," for value in lost) if lost else "--lost "
    for value in _USUAL_LOST:
        n = np.bincount(whose[rows[x[rows] == value]], minlength=len(n_samples))
        if (n > _SUSPECT * n_samples).any():
            raise InputError(
                f"{source}: x and y are both {value:g} in {n.sum():,} of {len(x):,} samples. If "
                f"that means no eye, give {flag}{value:g}. If it is a place, give {flag}none."
            )


def _inside(x: np.ndarray, y: np.ndarray, box: Sequence[float]) -> np.ndarray:
    return (box[0] <= x) & (x <= box[2]) & (box[1] <= y) & (y <= box[3])


def with_areas(table: GazeTable) -> GazeTable:
    """Put the column `AREA` in place of the coordinates. It averages the eyes that were found."""
    options = table.options
    x_names, y_names = (options.columns_of(role, table.frame) for role in "xy")
    is_valid = valid_eyes(table) if options.valid else np.ones((1, 1), bool)
    if len(x_names) != len(y_names):
        raise InputError("x and y need a column for each eye, as in x:LeftX+RightX,y:LeftY+RightY.")
    require_columns(table, [*x_names, *y_names])
    x, y = (np.array([table.numbers(name) for name in names]) for names in (x_names, y_names))
    refuse(table.faults)
    lost = [value for value in options.lost if value != "none"]
    is_found = np.isfinite(x + y) & ~np.isin(x, lost) & ~np.isin(y, lost)
    is_found &= is_valid if len(is_valid) == len(x) else is_valid.any(axis=0)
    whose = table.labels(table.roles["participant"], required=False).codes
    for eye in range(len(x)) if "none" not in options.lost else ():
        found = np.where(is_found[eye], x[eye], np.nan)
        _refuse_unnamed_loss(table.source, found, y[eye], whose, lost)
    n_eyes = is_found.sum(axis=0)
    x, y = ((np.where(is_found, z, 0).sum(axis=0) / np.maximum(n_eyes, 1)).round(9) for z in (x, y))
    is_lost = (n_eyes == 0) | (~_inside(x, y, options.screen) if options.screen else False)
    is_inside = [_inside(x, y, box) for box in options.areas.values()]
    area = np.select([is_lost, *is_inside], [0, *range(2, len(is_inside) + 2)], 1).astype(np.int16)
    if (n_inside := (area > 1).sum()) < (n_found := (n_eyes > 0).sum()) / 10:
        notify(
            f"{table.source}: only {n_inside:,} of {n_found:,} samples lie in an area, and the "
            f"usual one is at x {np.median(x[n_eyes > 0]):g}, y {np.median(y[n_eyes > 0]):g}. Are "
            "the areas in the file's units?"
        )
    names = ["missing", "other", *options.areas]
    labels = recode(pd.Categorical.from_codes(area, range(len(names))), names)
    return table.without([*x_names, *y_names]).with_columns({AREA: labels})
