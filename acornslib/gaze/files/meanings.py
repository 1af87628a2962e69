"""Each sample's look, from its area. A label whose meaning would be a guess is refused."""

import difflib
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from ...errors import InputError, notify, refuse, some_of, suggest
from ...files.cells import MISSING, Table, bare, fold
from ..options import LOOKS, SampleOptions
from ..samples import NO_DATA
from .areas import Labels, find_labels, mirrored, no_target, spellings_of_sides
from .coordinates import valid_eyes
from .labels import NO_AREA, PICTURE, Study, is_elsewhere, meaning_of
from .parts import rows_with_value

_ALIKE = 0.65  # as `dgo` is like `dog`


def _refuse_odd_pictures(
    table: Table, names: Mapping[str, str], labels: Labels, trial: np.ndarray, is_kept: np.ndarray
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
            if names[role] in table:
                table.flag_cells(is_wrong & is_kept, names[role], advice)
            elif (is_wrong & is_kept).any():
                table.fault(None, f"--targets: {advice}")
    refuse(table.faults)


def _meanings(source: str, labels: Labels, study: Study, seen: pd.Index) -> dict[str, str | None]:
    """Decide each label. Refuse one with two meanings, or a slip that would pass for an area."""
    meanings = {label: meaning_of(label, study) for label in labels.area.categories}
    unknown = [label for label in seen if not meanings[label]]
    if "none" in unknown:
        raise InputError(
            f"{source}: does 'none' mean that the eyes were not found, as in iCatcher, or that "
            "they were on neither picture? Give --codes none:missing, or --codes none:other."
        )
    if labels.distractor is None and not (labels.from_flags and "distractor" in meanings):
        return meanings
    refuse(
        f"{source}: is {label!r} meant as {meant!r}? Respell it, or give codes."
        for label in unknown
        for meant in difflib.get_close_matches(bare(label), study.pictures, 1, _ALIKE)
    )
    return {x: meaning_of(x, study._replace(names_distractors=True)) for x in meanings}


def _state(source: str, meanings: Mapping[str, str | None], tells_loss: bool) -> None:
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


def _eyes_found(table: Table, names: Mapping[str, str], options: SampleOptions) -> np.ndarray:
    """Give 1 where a column says that the eyes were found, 0 where it says not, and else NaN."""
    found = 1 - table.flags(names["track_loss"])
    if options.valid:
        if not (is_valid := valid_eyes(table, options).any(axis=0)).any():
            raise InputError(f"{table.source}: {names['validity']} never has a code of --valid.")
        found = np.fmin(found, is_valid)
    return found


def _refuse_unknown(
    table: Table,
    names: Mapping[str, str],
    labels: Labels,
    meanings: Mapping[str, str | None],
    is_kept: np.ndarray,
) -> None:
    """Refuse the labels that have no meaning, and a file that shows no distractor."""
    unknown = [label for label, meaning in meanings.items() if not meaning]
    if unknown and labels.target is None and not labels.from_flags:
        if "target" in names and "target" not in meanings.values():
            raise no_target(table, names)
        advice = f"Use one of {', '.join(LOOKS)}, or give its meaning in codes (--codes)."
        table.flag_cells(labels.area.isin(unknown) & is_kept, names["aoi"], advice)
        refuse(table.faults)
    if labels.from_flags and len(labels.pictures()) == 1 and "distractor" not in meanings.values():
        raise InputError(
            f"{table.source}: cannot tell which area is the distractor. Name it in a column "
            "Distractor, or give codes, as in --codes COLUMN:distractor."
        )
    if unknown:
        raise InputError(
            f"{table.source}: cannot tell whether looks at {some_of([*map(repr, unknown)], 8)} are "
            "at a distractor. Respell a slip, name each trial's distractor in a column Distractor, "
            f"or give codes: --codes {unknown[0]}:distractor (or other, or missing)."
        )


def classify(
    table: Table,
    names: Mapping[str, str],
    item: pd.Categorical,
    trial: np.ndarray,
    options: SampleOptions,
) -> tuple[Callable[[np.ndarray], np.ndarray], list[str]]:
    """Give a function that finds each row's look, and which of the user's codes occur.

    That function is told which rows are kept. The others decide nothing, and may hold anything.
    """
    labels = find_labels(table, names, item, options)
    if options.mirror:
        labels = labels._replace(area=mirrored(table.source, labels.area))
    areas, sides = labels.area.categories, spellings_of_sides(labels.area.categories)
    spelt = {given: sides.get(fold(given), fold(given)) for given in options.codes}
    codes = {spelt[given]: look for given, look in options.codes.items()}

    def looks_of(is_kept: np.ndarray) -> np.ndarray:
        _refuse_odd_pictures(table, names, labels, trial, is_kept)
        pictures = {name for name in labels.pictures(is_kept) if not is_elsewhere(name)}
        study = Study(codes, pictures, names["track_loss"] in table or bool(options.valid))
        seen = areas[np.sort(pd.unique(labels.area.codes[is_kept]))]
        meanings = _meanings(table.source, labels, study, seen)
        of_seen = {label: meanings[label] for label in seen}
        _refuse_unknown(table, names, labels, of_seen, is_kept)
        _state(table.source, of_seen, study.tells_loss)
        looks, found = labels.looks(meanings, codes), _eyes_found(table, names, options)
        has_no_area = np.array([each == NO_AREA for each in meanings.values()])[labels.area.codes]
        looks[(found == 0) | (has_no_area & (found != 1))] = NO_DATA
        return looks

    return looks_of, [given for given in spelt if spelt[given] in areas]
