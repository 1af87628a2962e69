"""Hand-coded looks, as iCoder and peyecoder save them.

The wide form, an iChart, has a row for each trial and a column for each frame, headed by its time
from the word's onset. peyecoder's long form has a row for each frame.
"""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..._io import frames
from ..._io.cells import MISSING, Table, fold, recode
from ..._io.headers import find_column
from ...errors import InputError, notify, refuse, some_of, suggest
from ..samples import Samples, constant_columns, first_rows, number_groups, rows_with_value
from .clocks import read_times, unit_ms
from .labels import LOOKS, NO_DATA
from .visits import VISIT

_HEADINGS = {
    "participant": ["Sub Num"],
    "trial": ["Tr Num", "Trial Number"],
    "age_months": ["Months"],
    "order": ["Order", "Trial Order"],
    "excluded": ["Prescreen Notes"],
    "condition": ["Condition"],
    "item": ["Target Image"],
    "side": ["Target Side"],
    "left": ["L-image", "L image", "Left Image"],
    "right": ["R-image", "R image", "Right Image"],
    "time": ["Time Centered"],
    "aoi": ["Accuracy"],
}
HINTS = [name for names in _HEADINGS.values() for name in names]
_CODES = {"1": "target", "0": "distractor", "0.5": "other", **dict.fromkeys(".-–−", "missing")}
_BLANK = len(LOOKS)  # an empty cell, or R's NA
_FRAME = re.compile(r"(?:[FX]\s*([-−.])?|([-−])?)(\d+(?:[.,]\d+)?)", re.IGNORECASE)
_MADE_UP = re.compile(r"(X|NA\.?)(\.\d+)?|V\d+|X?\.\.\.\d+|Unnamed: \d+")  # by R and pandas
_LEAST_STEP_MS = 4  # no video is faster


def usual_columns(table: Table) -> dict[str, str]:
    """Return the columns that have iCoder's or peyecoder's names, by role."""
    names = {}
    for role, headings in _HEADINGS.items():
        found = (find_column(table.frame, heading) for heading in headings)
        if name := next(filter(None, found), None):
            names[role] = name
    return names


def is_coded(table: Table, renamed: Mapping[str, str]) -> bool:
    names = usual_columns(table)
    is_long = {"time", "aoi"} <= names.keys()
    is_wide = sum(bool(_FRAME.fullmatch(name)) for name in table.frame) > 1
    has_trials = bool({"participant", "trial"} & (names.keys() | renamed.keys()))
    clocks = ["TimeFromTrialOnset", "t_norm", "time_ms"]
    is_tracked = "time" in renamed or any(find_column(table.frame, name) for name in clocks)
    return not is_tracked and ("participant" in names or (has_trials and (is_long or is_wide)))


def find_layout(table: Table, renamed: Mapping[str, str]) -> dict[str, str]:
    """Return the column for each role that a hand-coded table has."""
    names = usual_columns(table) | dict(renamed)
    is_long = {"time", "aoi"} <= names.keys()
    needed = {role: names.get(role, _HEADINGS[role][0]) for role in ("participant", "trial")}
    refuse(
        f"{table.source} has no column {name!r}. Name yours: --columns {role}:NAME. "
        f"{suggest(name, table.frame)}"
        for role, name in (needed | dict(renamed)).items()
        if name not in table
    )
    return names if is_long else {r: n for r, n in names.items() if r not in ("time", "aoi")}


def has_frames(header: bytes) -> bool:
    """Tell whether a line of text may be the header of an iChart."""
    return sum(bool(_FRAME.fullmatch(x)) for x in re.split('[\t,;"]', header.decode())) > 1


def _plain(code: str) -> str:
    """Return what `0,5`, `.5` and `0.50` share."""
    try:
        return f"{float(code.replace(',', '.')):g}"
    except ValueError:
        return fold(code)


def _decode(
    source: str, cells: pd.Categorical, rows: np.ndarray, codes: Mapping[str, str]
) -> np.ndarray:
    """Give each cell's position in `LOOKS`, or `_BLANK`. `rows` are their spreadsheet rows."""
    cells = recode(cells, [_plain(code) for code in cells.categories])
    own = {_plain(code): look for code, look in codes.items()}
    if unused := [repr(code) for code in own if code not in cells.categories]:
        notify(f"{source} never has {some_of(unused, 8)}, which codes names.")
    meanings = dict.fromkeys(MISSING, _BLANK)
    meanings |= {code: LOOKS.index(look) for code, look in (_CODES | own).items()}
    if unknown := [code for code in cells.categories if code not in meanings]:
        counts = cells.value_counts()
        listed = [
            f"{code!r} ({counts[code]:,} frames, first in row {rows[np.argmax(cells == code)]})"
            for code in unknown[:8]
        ]
        raise InputError(
            f"{source} has codes that iCoder does not use: {some_of(listed + unknown[8:], 8)}. Say "
            f"what each means, as in --codes {unknown[0]}:other (or target, distractor or missing)."
        )
    return np.array([meanings[code] for code in cells.categories], np.int8)[cells.codes]


def _frame_times(table: Table, time_unit: str | None) -> pd.Series:
    """Give each frame's time in ms, by heading. R writes `F-33` as `F.33`, and `300` as `X300`."""
    is_negative_x = "X.1" not in table  # or else R counted empty headings: X, X.1, X.2
    times, unheaded = {}, []
    for name in table.frame:
        found = _FRAME.fullmatch(name)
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
    ms = (pd.Series(times) * unit_ms(time_unit or "ms")).round(6).sort_values(kind="stable")
    if not time_unit and ms.diff().quantile(0.75) < _LEAST_STEP_MS:
        raise InputError(
            f"{table.source}: the frames {some_of(list(ms.index), 3)} cannot be headed in ms. Head "
            "each with its time from the word's onset, or give --time-unit s, or 30fps for frames."
        )
    return ms


def _wide_samples(
    table: Table, visit: np.ndarray, ms: pd.Series, codes: Mapping[str, str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each sample's row, time and look. A blank within a trial is a missing sample."""
    rows = np.tile(table.frame.index, len(ms))
    looks = _decode(table.source, table.labels_of_all(ms.index), rows, codes).reshape(len(ms), -1).T
    is_filled = looks != _BLANK
    has_begun = np.maximum.accumulate(is_filled, axis=1)
    goes_on = np.maximum.accumulate(is_filled[:, ::-1], axis=1)[:, ::-1]
    is_own_frame = pd.DataFrame(is_filled).groupby(visit).transform("any").to_numpy()
    row, frame = np.nonzero(has_begun & goes_on & is_own_frame)
    time_ms = ms.to_numpy()[frame]
    twice = row[1:][(np.diff(row) == 0) & (np.diff(time_ms) == 0)]
    table.flag(np.isin(np.arange(len(looks)), twice), lambda _: "two frames have the same time.")
    return row, time_ms, looks[row, frame]


def _text(table: Table, column: str | None, merge: bool = False) -> pd.Categorical:
    """Read a column that may be absent. R's NA is an empty cell."""
    labels = table.labels(column or "", required=False, merge=merge)
    return recode(labels, [x if x.lower() not in MISSING else "" for x in labels.categories])


def _identifiers(table: Table, column: str) -> pd.Categorical:
    """Read names of children or trials. Some programs save a column of whole numbers as `7.0`."""
    labels = table.labels(column, merge=True)
    if labels.categories.str.fullmatch(r"\d+(\.0+)?").all():
        return recode(labels, labels.categories.str.replace(r"\.0+$", "", regex=True))
    return labels


def _items(table: Table, names: Mapping[str, str]) -> pd.Categorical:
    """Name the target's picture, or else the trial."""
    items = np.asarray(_identifiers(table, names["trial"]), object)
    if {"side", "left", "right"} <= names.keys() and "item" not in names:
        if find_column(table.frame, "Inversion") is None:
            notify(
                f"{table.source}: item is the picture on the {names['side']}. Some versions of "
                "peyecoder mirror that side and not the pictures: check it before you use item."
            )
        side = pd.Series(_text(table, names["side"])).str.lower()
        for role in ("left", "right"):
            pictures = np.asarray(_text(table, names[role]), object)
            items = np.where(side.isin([role, role[0]]) & (pictures != ""), pictures, items)
    named = np.asarray(_text(table, names.get("item"), merge=True), object)
    return pd.Categorical(np.where(named != "", named, items))


def _distractors(table: Table, names: Mapping[str, str], items: pd.Categorical) -> np.ndarray:
    """Name the other picture. Where the target is named like neither, its side tells.

    That side may be the coder's and not the child's, which the other rows show.
    """
    left, right = (np.asarray(_text(table, names[x], True), object) for x in ("left", "right"))
    item = pd.Series(items).astype(str).str.casefold().to_numpy()
    is_left, is_right = (item == pd.Series(x).str.casefold().to_numpy() for x in (left, right))
    side = pd.Series(_text(table, names.get("side"))).astype(str).str.lower()
    says_left, says_right = (side.isin([x, x[0]]).to_numpy() for x in ("left", "right"))
    n_agree = (is_left & says_left).sum() + (is_right & says_right).sum()
    if (is_left & says_right).sum() + (is_right & says_left).sum() > n_agree:
        says_left, says_right = says_right, says_left
    return np.select([is_left, is_right, says_left, says_right], [right, left, right, left], "")


def _visits(table: Table, names: Mapping[str, str], file: np.ndarray) -> pd.DataFrame:
    """Give each row's child, age and order. An empty cell takes the one value of its fellows."""
    ages = table.numbers(names.get("age_months", ""))
    table.flag_cells((ages < 0) | np.isinf(ages), names.get("age_months", ""), "That is no age.")
    visits = pd.DataFrame(
        {
            "file": file,
            "child": np.asarray(_identifiers(table, names["participant"])),
            "age_months": ages.where(ages != 0).to_numpy(),  # peyecoder's, if it lacks a date
            "order": pd.Series(_text(table, names.get("order"), merge=True)).astype(str),
        }
    ).replace({"order": {"": None}})
    for column, other in (("order", "age_months"), ("age_months", "order")):
        for fellows in (["file", "child", other], ["file", "child"]):
            values = visits.groupby(fellows, dropna=False)[column]
            only = values.transform("first").where(values.transform("nunique") == 1)
            visits[column] = visits[column].fillna(only)
    return visits


def _for_each_onset(table: Table, visit: np.ndarray, numbers: pd.Categorical) -> pd.Categorical:
    """peyecoder exports a trial once for each of its critical onsets. Name those apart."""
    onsets = pd.Series(
        _text(
            table,
            find_column(table.frame, "CritOnset") or find_column(table.frame, "Critical Onset"),
        )
    ).astype(str)
    names = pd.Series(numbers).astype(str)
    keys = [visit, names]
    has_several = onsets.groupby(keys).transform("nunique") > 1
    return pd.Categorical(names.mask(has_several, names + " at " + onsets))


def read_coded(
    table: Table,
    names: Mapping[str, str],
    codes: Mapping[str, str],
    time_unit: str | None,
    file: np.ndarray,
    lines: np.ndarray,
) -> list[Samples]:
    """Read either form, and give each file's samples. `file` and `lines` say where each row stood.

    `participant` is the child, until `visits.py` has seen every file.
    """
    repeats = table.labels(names["participant"], required=False) == names["participant"]
    table.flag(repeats, lambda _: "this is the header again. Give the file as it was saved.")
    refuse(table.faults)
    visits, numbers = _visits(table, names, file), _identifiers(table, names["trial"])
    visit = visits.groupby(["file", *VISIT], sort=False, dropna=False).ngroup().to_numpy()
    numbers = _for_each_onset(table, visit, numbers)
    if "time" in names:
        trial = number_groups(visit, numbers)
        time_ms, _, _ = read_times(table, names, trial, time_unit)
        cells = table.labels(names["aoi"], required=False)
        row, look = np.arange(len(trial)), _decode(table.source, cells, table.frame.index, codes)
        used = {names["time"], names["aoi"], "Time", "Response"}
    else:
        trial = np.arange(len(visit))
        ms = _frame_times(table, time_unit)
        row, time_ms, look = _wide_samples(table, visit, ms, codes)
        used = set(ms.index)
    if not len(row):
        table.fault(None, "every frame is empty.")

    def of_each_trial(labels: pd.Categorical, column: str) -> pd.Series:
        rows, differs = rows_with_value(labels, trial)
        table.flag_cells(differs, column, "Other rows of its trial say otherwise.")
        return pd.Series(labels[rows]).astype(str)

    refuse(table.faults)
    first = first_rows(trial)
    visits = visits.iloc[first].reset_index(drop=True)
    trials = {"participant": visits.child, "trial": pd.Series(numbers[first]).astype(str)}
    items = _items(table, names)
    trials["item"] = pd.Series(items[first]).astype(str)
    trials["child"] = visits.child
    trials |= {role: visits[role] for role in ("age_months", "order") if role in names}
    for role in (role for role in ("dataset", "condition") if role in names):
        trials[role] = of_each_trial(_text(table, names[role], merge=True), names[role])
    used |= {names[role] for role in (*trials, "item") if role in names}
    notes = _text(table, names.get("excluded"))
    notes = pd.Series(notes[rows_with_value(notes, trial)[0]]).astype(str)
    if find_column(table.frame, "Inversion") and (notes != "").any():
        notify(
            f"{table.source} is peyecoder's, which exports only the "
            "trials that the lab kept. So its notes exclude none."
        )
        notes = pd.Series("", notes.index)
    trials["excluded"] = notes != ""
    trials |= constant_columns(table, used | set(trials), trial)
    if own := names.get("distractor") or find_column(trials, "distractor"):
        trials["distractor"] = pd.Series(_text(table, own)[first]).astype(str)
    elif {"left", "right"} <= names.keys():
        trials["distractor"] = pd.Series(_distractors(table, names, items)[first], dtype=str)
    refuse(table.faults)
    look = np.where(look == _BLANK, NO_DATA, look)
    coding = pd.DataFrame({"note": notes, "row": lines[first]})
    samples = Samples(pd.DataFrame(trials), trial[row], time_ms, look, coding=coding)
    return [samples.select(file[first] == number) for number in np.unique(file)]
