"""Read hand-coded looks, as iCoder and peyecoder save them.

The wide form, an iChart, has a row for each trial and a column for each frame, headed by its time
from the word's onset. peyecoder's long form has a row for each frame.
"""

import re

import numpy as np
import pandas as pd

from ...errors import InputError, notify, refuse, some_of, suggest
from ...files import frames
from ...files.cells import MISSING, Table, fold, recode
from ...files.groups import first_rows, number_groups, rows_with_value
from ...files.headers import find_column
from ...files.identifiers import identifiers
from ...files.series import rates
from ...files.times import unit_ms
from ..options import LOOKS
from ..samples import NO_DATA, Samples
from .layouts import FRAME, ICHART, GazeTable
from .parts import Part, attempts, described
from .rows import Rows

_CODES = {"1": "target", "0": "distractor", "0.5": "other", **dict.fromkeys(".-–−", "missing")}
_BLANK = len(LOOKS)  # an empty cell, or R's NA
_MADE_UP = re.compile(r"(X|NA\.?)(\.\d+)?|V\d+|X?\.\.\.\d+|Unnamed: \d+")  # by R and pandas
_LEAST_STEP_MS = 4  # no video is faster


def _plain(code: str) -> str:
    """Return what `0,5`, `.5` and `0.50` share."""
    try:
        return f"{float(code.replace(',', '.')):g}"
    except ValueError:
        return fold(code)


def _decode(table: GazeTable, cells: pd.Categorical) -> tuple[np.ndarray, list[str]]:
    """Give each cell's position in `LOOKS`, or `_BLANK`; and which of the user's codes occur."""
    cells = recode(cells, [_plain(code) for code in cells.categories])
    own = {_plain(code): look for code, look in table.options.codes.items()}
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
    return looks, [code for code in table.options.codes if _plain(code) in cells.categories]


def _frame_times(table: GazeTable) -> pd.Series:
    """Give each frame's time in ms, by heading. R writes `F-33` as `F.33`, and `300` as `X300`."""
    is_negative_x = "X.1" not in table  # or else R counted empty headings: X, X.1, X.2
    times, unheaded, time_unit = {}, [], table.options.time_unit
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


def _labels(table: GazeTable, role: str, merge: bool = False) -> pd.Categorical:
    """Read a column by its role or its heading. It may be absent, and R's NA is an empty cell."""
    labels = table.labels(table.roles.get(role, role), required=False, merge=merge)
    return recode(labels, [x if x.lower() not in MISSING else "" for x in labels.categories])


def _text(table: GazeTable, role: str, merge: bool = False) -> pd.Series:
    return pd.Series(_labels(table, role, merge)).astype(str)


def _sides(table: GazeTable) -> list[pd.Series]:
    """Tell which rows say that the target is on the left, and which on the right."""
    side = _text(table, "side").str.lower()
    return [side.isin(["left", "l"]), side.isin(["right", "r"])]


def _items(table: GazeTable, numbers: pd.Series) -> pd.Series:
    """Name the target's picture, or else the trial."""
    items = numbers
    if all(map(table.has, ["side", "left", "right"])) and not table.has("item"):
        if find_column(table.frame, "Inversion") is None:
            notify(
                f"{table.source}: item is the picture on the {table.roles['side']}. Some versions "
                "of peyecoder mirror that side and not the pictures: check it before you use item."
            )
        for role, is_target in zip(["left", "right"], _sides(table), strict=True):
            pictures = _text(table, role)
            items = items.mask(is_target & (pictures != ""), pictures)
    named = _text(table, "item", merge=True)
    return named.where(named != "", items)


def _distractors(table: GazeTable, items: pd.Series) -> np.ndarray:
    """Name the other picture. Where the target is named like neither, its side tells.

    That side may be the coder's and not the child's, which the other rows show.
    """
    left, right = (_text(table, role, merge=True) for role in ("left", "right"))
    is_left, is_right = (items.str.casefold() == x.str.casefold() for x in (left, right))
    says_left, says_right = _sides(table)
    n_agree = (is_left & says_left).sum() + (is_right & says_right).sum()
    if (is_left & says_right).sum() + (is_right & says_left).sum() > n_agree:
        says_left, says_right = says_right, says_left
    return np.select([is_left, is_right, says_left, says_right], [right, left, right, left], "")


def _visits(table: GazeTable) -> pd.DataFrame:
    """Give each row's child, age and order. An empty cell takes the one value of its fellows."""
    ages = table.numbers(table.roles["age_months"])
    table.flag_cells((ages < 0) | np.isinf(ages), table.roles["age_months"], "That is no age.")
    visits = pd.DataFrame(
        {
            "session": number_groups(table.file_of(), table.sessions()),
            "child": np.asarray(identifiers(table, table.roles["participant"])),
            "age_months": ages.where(ages != 0).to_numpy(),  # peyecoder's, if it lacks a date
            "order": _text(table, "order", merge=True),
        }
    ).replace({"order": {"": None}})
    for column, other in (("order", "age_months"), ("age_months", "order")):
        for fellows in (["session", "child", other], ["session", "child"]):
            values = visits.groupby(fellows, dropna=False)[column]
            only = values.transform("first").where(values.transform("nunique") == 1)
            visits[column] = visits[column].fillna(only)
    return visits


def _for_each_onset(table: GazeTable, visit: np.ndarray, numbers: pd.Series) -> pd.Series:
    """Name a trial for each of its critical onsets, where peyecoder exports it once for each."""
    trial = number_groups(visit, pd.Categorical(numbers))
    column = find_column(table.frame, "CritOnset") or find_column(table.frame, "Critical Onset")
    onsets = _text(table, column or "")
    if not column and table.has("time") and (clock := find_column(table.frame, "Time")):
        own, centred = (pd.Series(table.numbers(x).array) for x in (clock, table.roles["time"]))
        zero = (own - centred).where(~(own.groupby(trial).diff() > 0)).groupby(trial).ffill()
        onsets = zero.map("{:.0f}".format)
    return numbers.mask(onsets.groupby(trial).transform("nunique") > 1, numbers + " at " + onsets)


def _notes(table: GazeTable, trial: np.ndarray) -> pd.Series:
    labels = _labels(table, "notes")
    notes = pd.Series(labels[rows_with_value(labels, trial)[0]]).astype(str)
    if find_column(table.frame, "Inversion") and (notes != "").any():
        notify(
            f"{table.source} is peyecoder's, which exports only the trials that the lab kept. So "
            "its notes exclude none."
        )
        return pd.Series("", notes.index)
    return notes


def read_coded(table: GazeTable) -> Part:
    """Read either form. `participant` is the child, until `recording.py` has seen every file."""
    names = table.roles
    refuse(
        f"{table.source} has no column {names[role]!r}. Name yours: --columns {role}:NAME. "
        f"{suggest(names[role], table.frame)}"
        for role in ["participant", "trial", *table.options.columns]
        if role in names and not table.has(role)
    )
    repeats = table.labels(names["participant"], required=False) == names["participant"]
    table.flag(repeats, lambda _: "this is the header again. Give the file as it was saved.")
    refuse(table.faults)
    visits, numbers = _visits(table), pd.Series(identifiers(table, names["trial"])).astype(str)
    visit = visits.groupby(list(visits), sort=False, dropna=False).ngroup().to_numpy()
    trial_names = _for_each_onset(table, visit, numbers)
    if table.has("time") and table.has("aoi"):
        trial = attempts(table, number_groups(visit, pd.Categorical(trial_names)))
        look, codes = _decode(table, table.labels(names["aoi"], required=False))
        look, whose = np.where(look == _BLANK, NO_DATA, look), visits.child[first_rows(trial)]
        samples_of = Rows(table, trial, lambda _: look, whose.reset_index(drop=True)).samples_of
        used = {names["time"], names["aoi"], "Time", "Response"}
    else:
        trial, ms = np.arange(len(visit)), _frame_times(table)
        look, codes = _decode(table, table.labels_of_all(ms.index))
        samples_of = _wide_samples(table, visit, ms, look.reshape(len(ms), -1).T).select
        used = set(ms.index)

    first, items = first_rows(trial), _items(table, numbers)
    by_row = {"participant": visits.child, "trial": trial_names, "item": items}
    by_row["child"] = visits.child
    by_row |= {role: visits[role] for role in ("age_months", "order") if table.has(role)}
    own = {name: cells[first].reset_index(drop=True) for name, cells in by_row.items()}
    for role in filter(table.has, ["child", "dataset", "condition"]):
        labels = _labels(table, role, merge=True)
        with_value, differs = rows_with_value(labels, trial)
        table.flag_cells(differs, names[role], "Other rows of its trial say otherwise.")
        own[role] = pd.Series(labels[with_value]).astype(str)
    used |= {names[role] for role in own}
    own["excluded"] = pd.Series(False, range(len(first)))  # until every file's notes are known
    trials, facts = described(table, trial, own, used)
    if table.has("distractor"):
        trials["distractor"] = pd.Series(_labels(table, "distractor")[first]).astype(str)
    elif table.has("left") and table.has("right"):
        trials["distractor"] = pd.Series(_distractors(table, items)[first], dtype=str)
    return Part(ICHART, trials, facts.assign(note=_notes(table, trial)), codes, samples_of)
