"""Hand-coded looks, as iCoder and peyecoder save them.

The wide form, an iChart, has a row for each trial and a column for each frame, headed by its time
from the word's onset. peyecoder's long form has a row for each frame.
"""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...errors import InputError, notify, refuse, some_of, suggest
from ...files import frames
from ...files.cells import MISSING, Table, fold, recode
from ...files.headers import find_column
from ...files.stacks import Stack
from ..options import LOOKS, SampleOptions, unit_ms
from ..samples import NO_DATA, Samples
from .clocks import rates
from .layouts import FRAME, ICHART
from .parts import (
    Part,
    attempts,
    described,
    first_rows,
    identifiers,
    number_groups,
    rows_with_value,
    sessions,
)
from .rows import Rows

_CODES = {"1": "target", "0": "distractor", "0.5": "other", **dict.fromkeys(".-–−", "missing")}
_BLANK = len(LOOKS)  # an empty cell, or R's NA
_MADE_UP = re.compile(r"(X|NA\.?)(\.\d+)?|V\d+|X?\.\.\.\d+|Unnamed: \d+")  # by R and pandas
_LEAST_STEP_MS = 4  # no video is faster


def _columns(table: Table, options: SampleOptions) -> dict[str, str]:
    """Give each role's column, and require those that are needed or that the user named."""
    names = ICHART.columns_in(table, options)
    refuse(
        f"{table.source} has no column {names[role]!r}. Name yours: --columns {role}:NAME. "
        f"{suggest(names[role], table.frame)}"
        for role in ["participant", "trial", *options.columns]
        if role in names and names[role] not in table
    )
    return names


def has_frames(header: bytes) -> bool:
    """Tell whether a line of text may be the header of an iChart."""
    return sum(bool(FRAME.fullmatch(x)) for x in re.split('[\t,;"]', header.decode())) > 1


def _plain(code: str) -> str:
    """Return what `0,5`, `.5` and `0.50` share."""
    try:
        return f"{float(code.replace(',', '.')):g}"
    except ValueError:
        return fold(code)


def _decode(
    table: Stack, cells: pd.Categorical, codes: Mapping[str, str]
) -> tuple[np.ndarray, list[str]]:
    """Give each cell's position in `LOOKS`, or `_BLANK`; and which of the user's codes occur."""
    cells = recode(cells, [_plain(code) for code in cells.categories])
    own = {_plain(code): look for code, look in codes.items()}
    meanings = dict.fromkeys(MISSING, _BLANK)
    meanings |= {code: LOOKS.index(look) for code, look in (_CODES | own).items()}
    if unknown := [code for code in cells.categories if code not in meanings]:
        counts, firsts = cells.value_counts(), [np.argmax(cells == code) for code in unknown[:8]]
        files, rows = table.places(np.array(firsts) % len(table.frame))
        listed = [
            f"{code!r} ({counts[code]:,} frames, first in row {row})"
            for code, file, row in zip(unknown, files, rows, strict=False)
            if file == files[0]
        ]
        raise InputError(
            f"{files[0]} has codes that iCoder does not use: {', '.join(listed)}. Say "
            f"what each means, as in --codes {unknown[0]}:other (or target, distractor or missing)."
        )
    looks = np.array([meanings[code] for code in cells.categories], np.int8)[cells.codes]
    return looks, [code for code in codes if _plain(code) in cells.categories]


def _frame_times(table: Table, time_unit: str | None) -> pd.Series:
    """Give each frame's time in ms, by heading. R writes `F-33` as `F.33`, and `300` as `X300`."""
    is_negative_x = "X.1" not in table  # or else R counted empty headings: X, X.1, X.2
    times, unheaded = {}, []
    for name in table.frame:
        found = FRAME.fullmatch(name)
        if found and (is_negative_x or not name.startswith("X.")):
            times[name] = float(found[3].replace(",", ".")) * (-1 if found[1] or found[2] else 1)
        elif _MADE_UP.fullmatch(name):
            values = set(map(_plain, table.labels(name, required=False).categories)) - {*MISSING}
            unheaded += [name] * bool(values and values <= _CODES.keys())
    if unheaded or len(times) < 2:
        which = f", such as {unheaded[0]!r}" if unheaded else ""
        raise InputError(
            f"{table.source} looks hand-coded, but has frames with no headings{which}. "
            f"{frames.ADVICE} With a row for each frame, it needs Time Centered and Accuracy."
        )
    ms = (pd.Series(times) * unit_ms(time_unit)).round(6).sort_values(kind="stable")
    if not time_unit and ms.diff().quantile(0.75) < _LEAST_STEP_MS:
        raise InputError(
            f"{table.source}: the frames {some_of(list(ms.index), 3)} cannot be headed in ms. Head "
            "each with its time from the word's onset, or give --time-unit s, or 30fps for frames."
        )
    return ms


def _wide_samples(table: Table, visit: np.ndarray, ms: pd.Series, looks: np.ndarray) -> Samples:
    """Give the samples of trials x frames. A blank within a trial is a missing sample."""
    is_filled = looks != _BLANK
    has_begun = np.maximum.accumulate(is_filled, axis=1)
    goes_on = np.maximum.accumulate(is_filled[:, ::-1], axis=1)[:, ::-1]
    is_own_frame = pd.DataFrame(is_filled).groupby(visit).transform("any").to_numpy()
    row, frame = np.nonzero(has_begun & goes_on & is_own_frame)
    time_ms = ms.to_numpy()[frame]
    twice = row[1:][(np.diff(row) == 0) & (np.diff(time_ms) == 0)]
    table.flag(np.isin(np.arange(len(looks)), twice), lambda _: "two frames have the same time.")
    if not len(row):
        table.fault(None, "every frame is empty.")
    look = np.where(is_filled, looks, NO_DATA)[row, frame]
    return Samples(rates(row, time_ms, len(looks)), row, time_ms, look)


def _text(table: Table, column: str | None, merge: bool = False) -> pd.Categorical:
    """Read a column that may be absent. R's NA is an empty cell."""
    labels = table.labels(column or "", required=False, merge=merge)
    return recode(labels, [x if x.lower() not in MISSING else "" for x in labels.categories])


def _items(table: Table, names: Mapping[str, str]) -> pd.Categorical:
    """Name the target's picture, or else the trial."""
    items = np.asarray(identifiers(table, names["trial"]), object)
    if all(names[x] in table for x in ("side", "left", "right")) and names["item"] not in table:
        if find_column(table.frame, "Inversion") is None:
            notify(
                f"{table.source}: item is the picture on the {names['side']}. Some versions of "
                "peyecoder mirror that side and not the pictures: check it before you use item."
            )
        side = pd.Series(_text(table, names["side"])).str.lower()
        for role in ("left", "right"):
            pictures = np.asarray(_text(table, names[role]), object)
            items = np.where(side.isin([role, role[0]]) & (pictures != ""), pictures, items)
    named = np.asarray(_text(table, names["item"], merge=True), object)
    return pd.Categorical(np.where(named != "", named, items))


def _distractors(table: Table, names: Mapping[str, str], items: pd.Categorical) -> np.ndarray:
    """Name the other picture. Where the target is named like neither, its side tells.

    That side may be the coder's and not the child's, which the other rows show.
    """
    left, right = (np.asarray(_text(table, names[x], True), object) for x in ("left", "right"))
    item = pd.Series(items).astype(str).str.casefold().to_numpy()
    is_left, is_right = (item == pd.Series(x).str.casefold().to_numpy() for x in (left, right))
    side = pd.Series(_text(table, names["side"])).astype(str).str.lower()
    says_left, says_right = (side.isin([x, x[0]]).to_numpy() for x in ("left", "right"))
    n_agree = (is_left & says_left).sum() + (is_right & says_right).sum()
    if (is_left & says_right).sum() + (is_right & says_left).sum() > n_agree:
        says_left, says_right = says_right, says_left
    return np.select([is_left, is_right, says_left, says_right], [right, left, right, left], "")


def _visits(table: Stack, names: Mapping[str, str]) -> pd.DataFrame:
    """Give each row's child, age and order. An empty cell takes the one value of its fellows."""
    ages = table.numbers(names["age_months"])
    table.flag_cells((ages < 0) | np.isinf(ages), names["age_months"], "That is no age.")
    visits = pd.DataFrame(
        {
            "session": number_groups(table.file_of(), sessions(table, names)),
            "child": np.asarray(identifiers(table, names["participant"])),
            "age_months": ages.where(ages != 0).to_numpy(),  # peyecoder's, if it lacks a date
            "order": pd.Series(_text(table, names["order"], merge=True)).astype(str),
        }
    ).replace({"order": {"": None}})
    for column, other in (("order", "age_months"), ("age_months", "order")):
        for fellows in (["session", "child", other], ["session", "child"]):
            values = visits.groupby(fellows, dropna=False)[column]
            only = values.transform("first").where(values.transform("nunique") == 1)
            visits[column] = visits[column].fillna(only)
    return visits


def _for_each_onset(table: Table, names: Mapping[str, str], trial: np.ndarray) -> pd.Series:
    """peyecoder exports a trial once for each of its critical onsets. Name those apart."""
    column = find_column(table.frame, "CritOnset") or find_column(table.frame, "Critical Onset")
    onsets = pd.Series(_text(table, column)).astype(str)
    if not column and names["time"] in table and (clock := find_column(table.frame, "Time")):
        own, centred = (table.numbers(x).reset_index(drop=True) for x in (clock, names["time"]))
        zero = (own - centred).where(~(own.groupby(trial).diff() > 0)).groupby(trial).ffill()
        onsets = zero.map("{:.0f}".format)
    numbers = pd.Series(identifiers(table, names["trial"])).astype(str)
    return numbers.mask(onsets.groupby(trial).transform("nunique") > 1, numbers + " at " + onsets)


def _notes(table: Table, names: Mapping[str, str], trial: np.ndarray) -> pd.Series:
    notes = _text(table, names["notes"])
    notes = pd.Series(notes[rows_with_value(notes, trial)[0]]).astype(str)
    if find_column(table.frame, "Inversion") and (notes != "").any():
        notify(
            f"{table.source} is peyecoder's, which exports only the trials that the lab kept. So "
            "its notes exclude none."
        )
        return pd.Series("", notes.index)
    return notes


def read_coded(table: Stack, options: SampleOptions) -> Part:
    """Read either form. `participant` is the child, until `visits.py` has seen every file."""
    names = _columns(table, options)
    repeats = table.labels(names["participant"], required=False) == names["participant"]
    table.flag(repeats, lambda _: "this is the header again. Give the file as it was saved.")
    refuse(table.faults)
    visits = _visits(table, names)
    visit = visits.groupby(list(visits), sort=False, dropna=False).ngroup().to_numpy()
    by_number = number_groups(visit, identifiers(table, names["trial"]))
    numbers = _for_each_onset(table, names, by_number)
    if is_long := names["time"] in table and names["aoi"] in table:
        trial = attempts(table, names, number_groups(visit, pd.Categorical(numbers)), options)
        look, codes = _decode(table, table.labels(names["aoi"], required=False), options.codes)
        used = {names["time"], names["aoi"], "Time", "Response"}
    else:
        trial, ms = np.arange(len(visit)), _frame_times(table, options.time_unit)
        look, codes = _decode(table, table.labels_of_all(ms.index), options.codes)
        samples_of = _wide_samples(table, visit, ms, look.reshape(len(ms), -1).T).select
        used = set(ms.index)

    first, items = first_rows(trial), _items(table, names)
    visits = visits.iloc[first].reset_index(drop=True)
    own = {"participant": visits.child, "trial": numbers[first].reset_index(drop=True)}
    own |= {"item": pd.Series(items[first]).astype(str), "child": visits.child}
    own |= {role: visits[role] for role in ("age_months", "order") if names[role] in table}
    for role in (role for role in ("child", "dataset", "condition") if names[role] in table):
        labels = _text(table, names[role], merge=True)
        with_value, differs = rows_with_value(labels, trial)
        table.flag_cells(differs, names[role], "Other rows of its trial say otherwise.")
        own[role] = pd.Series(labels[with_value]).astype(str)
    used |= {names[role] for role in own}
    own["excluded"] = pd.Series(False, visits.index)  # until every file's notes are known
    trials, facts = described(table, names, trial, own, used, options)
    if names["distractor"] in table:
        trials["distractor"] = pd.Series(_text(table, names["distractor"])[first]).astype(str)
    elif names["left"] in table and names["right"] in table:
        trials["distractor"] = pd.Series(_distractors(table, names, items)[first], dtype=str)
    if is_long:
        look = np.where(look == _BLANK, NO_DATA, look)
        rows = Rows(table, names, options.time_unit, trial, lambda _: look, visits.child)
        samples_of = rows.samples_of
    return Part(ICHART, trials, facts.assign(note=_notes(table, names, trial)), codes, samples_of)
