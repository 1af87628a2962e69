"""A gaze file's clock: its unit, repeated times, and the step of run-length looks."""

from collections.abc import Mapping

import numpy as np

from .._io.cells import Table
from ..errors import InputError, refuse

UNITS_MS = {"s": 1000.0, "ms": 1.0, "us": 0.001}
PEEKBANK_STEP_MS = 25.0  # Peekbank resamples all its data to 40 Hz


def _refuse_odd_rate(source: str, column: str, step: float, trial_length: float) -> None:
    """Gaze is sampled at 1 to 2,500 Hz. Near those ends, the length of a trial tells the unit."""
    if step < 0.4 or (step <= 1 and trial_length < 100):
        unit, name = "s", "seconds"
    elif step > 1000 or (step >= 400 and trial_length > 600_000):
        unit, name = "us", "microseconds"
    else:
        return
    raise InputError(
        f"{source}: if {column} is in ms, samples come at {1000 / step:,.6g} Hz, and a trial lasts "
        f"{trial_length / 1000:,.6g} s. If it is in {name}, they come at "
        f"{1000 / step / UNITS_MS[unit]:,.6g} Hz: give --time-unit {unit}. To insist on ms, give "
        "--time-unit ms."
    )


def read_times(
    table: Table, names: Mapping[str, str], trial: np.ndarray, unit: str | None
) -> tuple[np.ndarray, np.ndarray | None, float]:
    """Return each row's time in ms, its number of samples if it has several, and their step."""
    column, length = names["time"], None
    time = table.numbers(column).to_numpy(copy=True)
    table.flag_cells(~np.isfinite(time), column, "Each sample needs a time.")
    if "length" in names and "length" in table:
        length = table.numbers("length").to_numpy()
        table.flag_cells(~(length >= 1) | (length % 1 != 0), "length", "It must count samples.")
    refuse(table.faults)
    if unit and unit != "ms":
        time = (time * UNITS_MS[unit]).round(6)

    same_trial = trial[1:] == trial[:-1]
    is_in_order = (trial[1:] >= trial[:-1]).all() and ((time[1:] >= time[:-1]) | ~same_trial).all()
    order = slice(None) if is_in_order else np.lexsort((time, trial))
    same_trial = np.diff(trial[order]) == 0
    steps = np.diff(time[order])
    if length is not None:
        steps /= length[order][:-1]

    def rows(wrong: np.ndarray, later: bool) -> np.ndarray:
        """Mark, in the file's order, the earlier or the later row of each wrong step."""
        marked = np.zeros(len(time), bool)
        marked[order] = np.insert(wrong & same_trial, 0 if later else len(wrong), False)
        return marked

    forwards = steps[same_trial & (steps > 0)]
    step = float(np.median(forwards, overwrite_input=True)) if len(forwards) else None
    if step and not unit:
        _refuse_odd_rate(table.source, column, step, _trial_length(time[order], same_trial))
    advice = "That time occurs twice in one trial. Do two trials share a name?"
    table.flag_cells(rows(steps == 0, later=True), column, advice)
    step = step or PEEKBANK_STEP_MS
    if length is not None:
        overlaps = rows((steps > 0) & (steps < 0.9 * step), later=False)
        table.flag_cells(overlaps, "length", "It runs into the next look.")
    return time, length, step


def _trial_length(time: np.ndarray, same_trial: np.ndarray) -> float:
    ends = np.flatnonzero(~same_trial)
    return float(np.median(time[np.append(ends, -1)] - time[np.append(0, ends + 1)]))
