"""An onset for each trial: counting from it, and cutting a whole session into trials by it."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..._io.cells import Table
from ..._io.headers import find_column
from ...errors import InputError, notify, refuse, some_of, suggest
from ..options import Reading
from ..samples import Samples
from .clocks import unit_ms
from .sheets import Sheet

LEAD_MS = 2000  # of a session before each onset are that trial's baseline
_LEAST_ONSET_MS = 150  # no word starts so soon after its clock does, unless at 0
_LATE_START_MS = 1000  # a trial's samples may start so long after its word


def _in_ms(
    source: str, onsets: np.ndarray, first: np.ndarray, last: np.ndarray, reading: Reading
) -> np.ndarray:
    """Onsets are in ms, or in the clock's own unit. The column's name or the samples must tell."""
    column, own = str(reading.onset_ms), reading.time_unit or "ms"
    ending = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|$", column)[-2:][0].lower()
    is_named_own = own != "ms" and ending in ("s", "sec", "seconds", "us", "frame", "frames")
    units = ["ms"] if ending == "ms" else [own] if is_named_own else list({"ms": 0, own: 0})

    def fits(unit: str) -> bool:
        ms = onsets * unit_ms(unit)
        is_too_soon = ending != "ms" and 0 < np.median(ms) < _LEAST_ONSET_MS
        return not is_too_soon and ((ms >= first - _LATE_START_MS) & (ms < last)).mean() >= 0.5

    fitting = list(filter(fits, units)) if onsets.any() else ["ms"]
    if len(fitting) != 1:
        raise InputError(
            f"{source}: {column} runs from {onsets.min():g} to {onsets.max():g}, and the samples "
            f"from {first.min():g} to {last.max():g} ms. Are the onsets on the same clock, and in "
            "which unit? To settle the unit, end the column's name in _ms, or for that of "
            "--time-unit in _s, _us or _frames."
        )
    if len(units) > 1:
        notify(f"{column} was read in the unit {fitting[0]}, since only that fits the samples.")
    return (onsets * unit_ms(fitting[0])).round(6)


def _column(table: Table, reading: Reading) -> str:
    if not (name := find_column(table.frame, str(reading.onset_ms))):
        raise InputError(
            f"onset_ms is {reading.onset_ms!r}, but must be a number, or a column with one value "
            f"for each trial of {table.source}. {suggest(reading.onset_ms, table.frame)}"
        )
    return name


def from_onsets(samples: Samples, source: str, reading: Reading) -> Samples:
    """Count the times from the word's onset."""
    if not isinstance(reading.onset_ms, str):
        return samples._replace(time_ms=samples.time_ms - reading.onset_ms)
    trials = Table(samples.trials, source)
    onsets = trials.numbers(_column(trials, reading)).to_numpy()
    if len(lacking := samples.trials[~np.isfinite(onsets)]):
        listed = some_of((lacking.trial + " of " + lacking.participant).tolist(), 8)
        raise InputError(
            f"{source}: {reading.onset_ms} is no number for trial {listed}. Give each an onset, "
            "even if you then leave it out with --exclude."
        )
    first, last = np.full(len(onsets), np.inf), np.full(len(onsets), -np.inf)
    np.minimum.at(first, samples.trial, samples.time_ms)
    n_samples = 0 if samples.length is None else samples.length
    np.maximum.at(last, samples.trial, samples.time_ms + samples.step_ms * n_samples)
    onsets = _in_ms(source, onsets, first, last, reading)
    return samples._replace(time_ms=(samples.time_ms - onsets[samples.trial]).round(6))


def _trials_of(
    sheet: Table, pairs: pd.DataFrame, spans: pd.DataFrame, reading: Reading
) -> pd.DataFrame:
    """Give each pair of a session and a row of the sheet its `onset`, `number` and `end`."""
    column = _column(sheet, reading)
    onsets = sheet.numbers(column).to_numpy()
    is_used = np.isin(np.arange(len(onsets)), pairs.row)
    sheet.flag_cells(is_used & ~np.isfinite(onsets), column, "Each trial needs an onset.")
    refuse(sheet.faults)
    trials = pairs.merge(spans, on="group")
    first, last = trials["min"].to_numpy(), trials["max"].to_numpy()
    trials["onset"] = _in_ms(sheet.source, onsets[trials.row], first, last, reading)
    trials = trials.sort_values(["session", "onset"], kind="stable")
    if (is_twice := trials.duplicated(["session", "onset"])).any():
        advice = "Another trial has that onset. Should a column say whose trial each is?"
        sheet.flag_cells(np.isin(np.arange(len(onsets)), trials.row[is_twice]), column, advice)
        refuse(sheet.faults)
    each = trials.groupby("session").onset
    waits = each.shift(-1) - trials.onset
    longest = waits.groupby(trials.session).transform("max").fillna(np.inf)
    return trials.assign(number=each.cumcount() + 1, end=trials.onset + waits.fillna(longest))


def cut(table: Table, sheet: Sheet, names: Mapping[str, str], reading: Reading) -> Table:
    """Give each trial the rows from `LEAD_MS` before its onset to the next one, with its columns.

    So a row near an onset may serve two trials. The last trial is as long as the longest other.
    """
    shared = sheet.shared(table, {"participant": names["participant"]})
    group, pairs = sheet.matches(table, shared)
    time = table.numbers(names["time"]).to_numpy() * unit_ms(reading.time_unit or "ms")
    table.flag_cells(~np.isfinite(time), names["time"], "Each sample needs a time.")
    child = table.labels(names["participant"], merge=True)
    refuse(table.faults)
    session = group.astype(np.int64) * len(child.categories) + child.codes
    order = np.argsort(session, kind="stable")
    session, time = session[order], time[order].round(6)
    goes_back = np.zeros(len(time), bool)
    goes_back[order[1:]] = (time[1:] < time[:-1]) & (session[1:] == session[:-1])
    advice = "The clock goes back. If it starts anew in each trial, give --columns trial:NAME."
    table.flag_cells(goes_back, names["time"], advice)
    refuse(table.faults)

    starts = np.flatnonzero(np.diff(session, prepend=-1))
    stops = np.append(starts[1:], len(time))
    spans = pd.DataFrame(
        {"group": group[order[starts]], "min": time[starts], "max": time[stops - 1]}
    )
    trials = _trials_of(sheet.read([]), pairs, spans.reset_index(names="session"), reading)
    # A look may start before its trial does, and be ended by a row after it.
    n_before = int(bool({"end", "duration"} & names.keys()))
    n_after = int(names.get("end") == "next")
    parts = []
    for each, onset, end in zip(trials.session, trials.onset, trials.end, strict=True):
        rows = slice(starts[each], stops[each])
        first, stop = np.searchsorted(time[rows], [onset - LEAD_MS, end])
        parts.append(order[rows][max(0, first - n_before) : stop + n_after])
    sizes = np.array(list(map(len, parts)))
    if unseen := [f"{x:g}" for x in trials.onset[sizes == 0]]:
        notify(f"{table.source} has no samples for the trials that start at {some_of(unseen, 8)}.")
    taken, columns = np.concatenate(parts), sheet.others(shared)
    frame = table.frame.iloc[taken]
    if own := find_column(columns, names["trial"]):
        columns[names["trial"]] = columns.pop(own)
    else:
        numbers = np.repeat(trials.number.to_numpy(np.int32), sizes)
        frame = frame.assign(**{names["trial"]: pd.Categorical(numbers)})
    origins = {name: x._replace(positions=x.positions[taken]) for name, x in table.origins.items()}
    table = Table(frame, table.source, table.delimiter, origins=origins)
    return sheet.added_to(table, np.repeat(trials.row.to_numpy(np.int32), sizes), columns)
