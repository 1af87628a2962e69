"""Decide what each sample's label means: the target, the distractor, elsewhere, or no data.

A label that nothing settles is refused, since a guess would decide the scores.
"""

import difflib
import re
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from ...errors import InputError, notify, refuse, some_of, suggest
from ...files.cells import MISSING, bare, fold
from ...files.groups import rows_with_value
from ...files.headers import header_key
from ..options import LOOKS
from ..samples import NO_DATA
from .areas import PICTURE, Labels, find_labels, mirrored, no_target, spellings_of_sides
from .coordinates import valid_eyes
from .layouts import GazeTable

NO_AREA = "no area"  # neither picture where the eyes were found, and else missing
_NO_LOOK = """missing TrackLoss lost invalid blink NoData away LookAway NotLooking off offscreen
NoFace NoBabyFace EyesNotFound Unclassified -1""".split()  # noqa: SIM905
WORDS = {
    "target": ["target"],
    "distractor": ["distractor", "distracter", "nontarget", "foil"],
    "other": ["other", "centre", "center", "elsewhere", "outside", "background", "neither"],
    "missing": _NO_LOOK,
    NO_AREA: MISSING,
}
_USUAL = {header_key(word): meaning for meaning, words in WORDS.items() for word in words}
_OPPOSITES = [{"left", "right"}, {"l", "r"}, {"top", "bottom"}, {"animate", "inanimate"}]
_ALIKE = 0.65  # as `dgo` is like `dog`


def _meaning_of(label: str, pictures: set[str], tells_loss: bool) -> str | None:
    """Give one of `LOOKS`, `PICTURE` or `NO_AREA`, as the manual's table of labels does."""
    if label in pictures:
        return PICTURE
    if not re.search(r"[^\W_]", label) or (label == "none" and tells_loss):
        return NO_AREA
    is_opposite = {label, *pictures} in _OPPOSITES
    return _USUAL.get(header_key(label), "distractor" if is_opposite else None)


def _refuse_odd_pictures(
    table: GazeTable, labels: Labels, trial: np.ndarray, is_kept: np.ndarray
) -> None:
    """Require each kept trial to name one picture in each column, spelt as in the looks."""
    areas = [label for label in labels.area.categories if label not in MISSING]
    for role, pictures in (("target", labels.target), ("distractor", labels.distractor)):
        if pictures is None:
            continue
        _, varies = rows_with_value(pictures, trial)
        faults = [(pictures.isin(MISSING), "Fill it in.")]
        faults.append((varies, "Other rows of its trial say otherwise."))
        for name in sorted(set(pictures.categories) - {*areas, *MISSING}):
            is_needed = role == "target" and "target" not in areas
            if is_needed or difflib.get_close_matches(name, areas, 1, _ALIKE):
                advice = f"Nobody looks at {name!r}. {suggest(name, areas)}"
                faults.append((pictures == name, advice))
        for is_wrong, advice in faults:
            if table.has(role):
                table.flag_cells(is_wrong & is_kept, table.roles[role], advice)
            elif (is_wrong & is_kept).any():
                table.fault(None, f"--targets: {advice}")
    refuse(table.faults)


def _state(source: str, meanings: Mapping[str, str | None], tells_loss: bool) -> None:
    """Say in one notice what each label was taken for."""
    kinds = {PICTURE: "pictures", "target": "the target", "distractor": "the distractor"}
    kinds |= {"other": "neither picture", "missing": "missing"}
    kinds[NO_AREA] = "neither picture where the eyes were found" if tells_loss else "missing"
    parts = []
    for meaning, kind in kinds.items():
        own = [label for label in meanings if meanings[label] == meaning]
        if stated := [repr(x) if x else "an empty cell" for x in own if x != meaning]:
            parts.append(f"{some_of(stated, 8)} as {kind}")
    if parts:
        notify(f"{source}: read {'; '.join(parts)}. Give codes (--codes) to change that.")


def _eyes_found(table: GazeTable) -> np.ndarray:
    """Give 1 where a column says that the eyes were found, 0 where it says not, and else NaN."""
    found = 1 - table.flags(table.roles["track_loss"])
    if table.options.valid:
        if not (is_valid := valid_eyes(table).any(axis=0)).any():
            column = table.roles["validity"]
            raise InputError(f"{table.source}: {column} never has a code of --valid.")
        found = np.fmin(found, is_valid)
    return found


def _meanings(
    table: GazeTable, labels: Labels, codes: Mapping[str, str], is_kept: np.ndarray
) -> dict[str, str | None]:
    """Decide each label. Refuse one of a kept row that has two meanings, or none."""
    source, areas = table.source, labels.area.categories
    pictures = {x for x in labels.pictures(is_kept) if _USUAL.get(header_key(x)) != "other"}
    tells_loss = table.has("track_loss") or bool(table.options.valid)
    meanings = {x: codes.get(x) or _meaning_of(x, pictures, tells_loss) for x in areas}
    seen = {x: meanings[x] for x in areas[np.sort(pd.unique(labels.area.codes[is_kept]))]}
    unknown = [label for label, meaning in seen.items() if not meaning]
    if "none" in unknown:
        raise InputError(
            f"{source}: does 'none' mean that the eyes were not found, as in iCatcher, or that "
            "they were on neither picture? Give --codes none:missing, or --codes none:other."
        )
    if labels.distractor is not None or (labels.from_flags and "distractor" in meanings):
        refuse(
            f"{source}: is {label!r} meant as {meant!r}? Respell it, or give codes."
            for label in unknown
            for meant in difflib.get_close_matches(bare(label), pictures, 1, _ALIKE)
        )
        neither = dict.fromkeys(unknown, "other")
        meanings, seen, unknown = meanings | neither, seen | neither, []
    if unknown and labels.target is None and not labels.from_flags:
        if "target" in table.roles and "target" not in seen.values():
            raise no_target(table)
        advice = f"Use one of {', '.join(LOOKS)}, or give its meaning in codes (--codes)."
        table.flag_cells(labels.area.isin(unknown) & is_kept, table.roles["aoi"], advice)
        refuse(table.faults)
    if labels.from_flags and len(labels.pictures()) == 1 and "distractor" not in seen.values():
        raise InputError(
            f"{source}: cannot tell which area is the distractor. Name it in a column "
            "Distractor, or give codes, as in --codes COLUMN:distractor."
        )
    if unknown:
        raise InputError(
            f"{source}: cannot tell whether looks at {some_of([*map(repr, unknown)], 8)} are "
            "at a distractor. Respell a slip, name each trial's distractor in a column Distractor, "
            f"or give codes: --codes {unknown[0]}:distractor (or other, or missing)."
        )
    _state(source, seen, tells_loss)
    return meanings


def classify(
    table: GazeTable, item: pd.Categorical, trial: np.ndarray
) -> tuple[Callable[[np.ndarray], np.ndarray], list[str]]:
    """Give a function that finds each row's look, and which of the user's codes occur.

    That function is told which rows are kept. The others decide nothing, and may hold anything.
    """
    labels, options = find_labels(table, item), table.options
    if options.mirror:
        labels = labels._replace(area=mirrored(table.source, labels.area))
    areas, sides = labels.area.categories, spellings_of_sides(labels.area.categories)
    spelt = {given: sides.get(fold(given), fold(given)) for given in options.codes}
    codes = {spelt[given]: look for given, look in options.codes.items()}

    def looks_of(is_kept: np.ndarray) -> np.ndarray:
        _refuse_odd_pictures(table, labels, trial, is_kept)
        meanings = _meanings(table, labels, codes, is_kept)
        looks, found = labels.looks(meanings, codes), _eyes_found(table)
        has_no_area = np.array([each == NO_AREA for each in meanings.values()])[labels.area.codes]
        looks[(found == 0) | (has_no_area & (found != 1))] = NO_DATA
        return looks

    return looks_of, [given for given in spelt if spelt[given] in areas]
