"""A gaze file's clock: its unit, repeated times, and how long each row lasts.

Each trial's clock is checked on its own: one child's file may be in another unit than the rest.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..._io.cells import Table
from ...errors import InputError, notify, refuse

PEEKBANK_STEP_MS = 25.0  # Peekbank resamples all its data to 40 Hz
LOOK_STEP_MS = 1.0  # a look with an end counts as a sample for each ms
_UNITS_MS = {"s": 1000.0, "ms": 1.0, "us": 0.001}
ENOUGH_STEPS = 8  # to tell one trial's rate
_JUDGED_STEPS = 256  # of each trial; more would only take time
_MOST_REPEATED = 0.75  # of a trial's times; more is no jitter, but a second copy
_JITTERY_MS = 80  # quicker rows are samples however uneven, as a webcam's are


def unit_ms(unit: Any) -> float:
    if frames := re.fullmatch(r"(\d+(?:\.\d+)?) ?fps", str(unit).lower()):
        if float(frames[1]):
            return 1000 / float(frames[1])
    elif unit in _UNITS_MS:
        return _UNITS_MS[unit]
    raise ValueError("s, ms, us, or a video's rate such as 30fps")


def in_order(trial: np.ndarray, time: np.ndarray) -> slice | np.ndarray:
    """Give the order of trials and times. Most files are in it already."""
    goes_on = (time[1:] >= time[:-1]) & (trial[1:] == trial[:-1])
    return slice(None) if (goes_on | (trial[1:] > trial[:-1])).all() else np.lexsort((time, trial))


def early_steps(trial: np.ndarray, steps: np.ndarray) -> pd.DataFrame:
    """Give each trial's first steps forward, with `row`, the sorted position where each starts."""
    is_early = np.ones(len(trial), bool)
    is_early[_JUDGED_STEPS:] = trial[_JUDGED_STEPS:] != trial[:-_JUDGED_STEPS]
    rows = np.flatnonzero(is_early[:-1] & (trial[1:] == trial[:-1]) & (steps > 0))
    return pd.DataFrame({"row": rows, "trial": trial[rows], "step": steps[rows]})


def _refuse_odd_rates(source: str, column: str, clocks: pd.DataFrame, has_unit: bool) -> None:
    """Gaze is sampled at 1 to 2,500 Hz. Near those ends, the length of a trial tells the unit."""
    step, lasts = clocks.step, clocks.lasts
    in_seconds = (step < 0.4) | ((step <= 1) & (lasts < 1000))
    in_microseconds = (step > 1000) | ((step >= 400) & (lasts > 600_000))
    quick, slow = clocks.loc[step.idxmin()], clocks.loc[step.idxmax()]
    if slow.step >= 200 * quick.step:
        raise InputError(
            f"{source}: {column} goes in steps of {quick.step:g} for {quick.who}, and of "
            f"{slow.step:g} for {slow.who}. Are their units the same? Give all in one unit."
        )
    if has_unit or not (is_odd := in_seconds | in_microseconds).any():
        if not has_unit and (step == 1).all():
            notify(
                f"{source} was read as 1,000 Hz. If {column} counts frames, give --time-unit 30fps."
            )
        return
    odd = clocks[is_odd].iloc[0]
    unit, name = ("s", "seconds") if odd.step <= 1 else ("us", "microseconds")
    frames = " Does it count frames? Then give their rate: --time-unit 30fps." * bool(odd.step == 1)
    raise InputError(
        f"{source}: if {column} is in ms, samples come at {1000 / odd.step:,.6g} Hz for {odd.who}, "
        f"and a trial lasts {odd.lasts / 1000:,.6g} s.{frames} If it is in {name}, they come at "
        f"{1000 / odd.step / _UNITS_MS[unit]:,.6g} Hz: give --time-unit {unit}. To insist on ms, "
        "give --time-unit ms."
    )


def _refuse_uneven(source: str, steps: pd.DataFrame) -> None:
    """Samples are one step apart, or a whole number where some are absent. Looks are not."""
    usual = steps.groupby("clock").step.transform("quantile", 0.25, interpolation="lower")
    n_steps = steps.step / usual
    judged = steps.assign(is_whole=(n_steps - n_steps.round()).abs() <= 0.15, is_one=n_steps < 1.5)
    clocks = judged.groupby("clock").agg(
        {"who": "first", "step": "median", "is_whole": "mean", "is_one": "mean"}
    )
    is_uneven = (clocks.is_whole < 0.8) | (clocks.is_one < 0.35)
    if len(uneven := clocks[is_uneven & (clocks.step >= _JITTERY_MS)]):
        raise InputError(
            f"{source}: the rows of {uneven.who.iloc[0]} are not evenly spaced in time, and would "
            "each count as one sample. If a row is a look, name the column of its end or its "
            "duration: --columns end:NAME, or duration:NAME. If it lasts until the next row, give "
            "end:next."
        )


def _check_clocks(
    table: Table, column: str, steps: pd.DataFrame, lasts: np.ndarray, has_unit: bool, is_runs: bool
) -> None:
    """A trial with few rows is judged with its participant's other such trials."""
    has_enough = steps.groupby("trial").step.transform("size") >= ENOUGH_STEPS
    steps["clock"] = steps.trial.where(has_enough, -1 - pd.factorize(steps.who)[0])
    if not is_runs:
        _refuse_uneven(table.source, steps)
    clocks = steps.assign(lasts=lasts[steps.trial]).groupby("clock")
    about = {"who": "first", "step": "median", "lasts": "median"}
    _refuse_odd_rates(table.source, column, clocks.agg(about), has_unit)


def _lengths_of_looks(
    table: Table, names: Mapping[str, str], time: np.ndarray, to_next: np.ndarray, unit: str | None
) -> np.ndarray:
    if {"end", "duration"} <= names.keys():
        raise InputError("Name the column of a look's end or that of its duration, not both.")
    column = names.get("end") or names["duration"]
    if column == "next":
        notify(f"{table.source}: each trial's last row was taken to mark its end.")
        length = np.nan_to_num(to_next)
    else:
        length = table.numbers(column).to_numpy() * unit_ms(unit or "ms")
        length = (length - time if "end" in names else length).round(6)
        table.flag_cells(~(length >= 0) | np.isinf(length), column, "A look ends after it starts.")
        table.flag_cells(length > to_next + 1, column, "It runs into the next look.")
    refuse(table.faults)
    if not unit and not 20 <= (usual := np.median(length[length > 0])) <= 20_000:
        raise InputError(
            f"{table.source}: in ms, a look would last {usual:g}. Say what the unit is: "
            "--time-unit s, ms, us or 30fps."
        )
    return np.fmin(length, to_next) / LOOK_STEP_MS


def _is_jitter(trial: np.ndarray, order: slice | np.ndarray, is_repeat: np.ndarray) -> np.ndarray:
    """Tell which steps repeat a time in neighbouring rows, in a trial whose times mostly differ."""
    trial = trial[order]
    is_first_repeat = is_repeat & ~np.append(False, is_repeat[:-1])
    n_repeats, n_repeated = (
        np.bincount(trial[1:][x], minlength=trial.max() + 1) for x in (is_repeat, is_first_repeat)
    )
    is_copy = n_repeated > _MOST_REPEATED * (np.bincount(trial) - n_repeats)
    are_neighbours = isinstance(order, slice) or np.diff(order) == 1
    return is_repeat & are_neighbours & ~is_copy[trial[1:]]


def read_times(
    table: Table, names: Mapping[str, str], trial: np.ndarray, unit: str | None
) -> tuple[np.ndarray, np.ndarray | None, float]:
    """Return each row's time in ms, its number of samples if it has several, and their step."""
    column, length = names["time"], None
    time = table.numbers(column).to_numpy()
    table.flag_cells(~np.isfinite(time), column, "Each sample needs a time.")
    if "length" in names and "length" in table:
        length = table.numbers("length").to_numpy()
        table.flag_cells(~(length >= 1) | (length % 1 != 0), "length", "It must count samples.")
    refuse(table.faults)
    if unit and unit != "ms":
        time = (time * unit_ms(unit)).round(6)

    order = in_order(trial, time)
    same_trial, steps = np.diff(trial[order]) == 0, np.diff(time[order])

    def rows(values: np.ndarray, later: bool, otherwise: Any = False) -> np.ndarray:
        """Give each step's value to its earlier or its later row, in the file's order."""
        placed = np.empty(len(time), values.dtype)
        within = np.where(same_trial, values, otherwise)
        placed[order] = np.insert(within, 0 if later else len(values), otherwise)
        return placed

    is_repeat, is_looks = same_trial & (steps == 0), bool({"end", "duration"} & names.keys())
    if is_repeat.any():
        if length is None and not is_looks:
            is_repeat &= ~_is_jitter(trial, order, is_repeat)
        advice = "That time occurs twice in one trial. Do two trials share a name?"
        table.flag_cells(rows(is_repeat, later=True), column, advice)
    if is_looks:
        to_next = rows(steps, later=False, otherwise=np.nan)
        return time, _lengths_of_looks(table, names, time, to_next, unit), LOOK_STEP_MS
    if length is not None:
        steps /= length[order][:-1]
    early = early_steps(trial[order], steps)
    if early.empty:
        return time, length, PEEKBANK_STEP_MS
    ends = np.flatnonzero(~same_trial)
    lasts = time[order][np.append(ends, -1)] - time[order][np.append(0, ends + 1)]
    early["who"] = table.labels(names["participant"], required=False)[order][early.row]
    _check_clocks(table, column, early, lasts, unit is not None, length is not None)
    step = float(early.step.median())
    if length is not None:
        overlaps = rows((steps > 0) & (steps < 0.9 * step), later=False)
        table.flag_cells(overlaps, "length", "It runs into the next look.")
    return time, length, step
