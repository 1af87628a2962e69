"""Each sample's look, from a column that names its area or a TRUE/FALSE column for each area."""

import difflib
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._io.cells import MISSING, TRUTHS, Table, bare, fold, recode
from ..._io.headers import find_column
from ...errors import InputError, notify, refuse, some_of, suggest
from ..options import LOOKS, SampleOptions
from ..samples import DISTRACTOR, NO_DATA, OTHER, TARGET
from .coordinates import valid_eyes
from .labels import NO_AREA, PICTURE, Study, is_elsewhere, meaning_of
from .parts import rows_with_value

_NOT_ON_SHOW = ["-1", "-1.0"]  # in a column of hits
_ALIKE = 0.65  # as `dgo` is like `dog`
_SIDES = [("left", "l"), ("right", "r")]


def _folded(labels: pd.Categorical) -> pd.Categorical:
    return recode(labels, labels.categories.map(fold))


def _spellings_of_sides(areas: Collection[str]) -> dict[str, str]:
    """Spell `L` and `left` in the one way that the areas do."""
    has_letters = {"l", "r"} & set(areas) and not {"left", "right"} & set(areas)
    return {name: side[bool(has_letters)] for side in _SIDES for name in side}


def _renamed(labels: pd.Categorical, names: Mapping[str, str]) -> pd.Categorical:
    return recode(labels, [names.get(name, name) for name in labels.categories])


def _mirrored(source: str, area: pd.Categorical) -> pd.Categorical:
    left, right = _SIDES
    swaps = dict(zip([*left, *right], [*right, *left], strict=True))
    if not swaps.keys() & set(area.categories):
        looks = some_of([repr(x) for x in area.categories], 8)
        raise InputError(f"mirror swaps the looks left and right, and {source} has only {looks}.")
    return _renamed(area, swaps)


def _are_flags(labels: pd.Categorical) -> bool:
    words = set(labels.categories.str.lower()) - {*MISSING, *_NOT_ON_SHOW}
    return bool(words) and words <= set(TRUTHS)


def _by_item(table: Table, item: pd.Categorical, targets: Mapping[str, str]) -> pd.Categorical:
    pictures = {fold(name): fold(picture) for name, picture in targets.items()}
    refuse(
        f"targets names no picture for {name!r}. Give every item of {table.source} one."
        for name in item.categories
        if fold(name) not in pictures
    )
    return recode(item, [pictures[fold(name)] for name in item.categories])


def _from_flags(table: Table, pictures: Mapping[str, str], roles: Iterable[str]) -> pd.Categorical:
    """Label each sample by its TRUE column: a picture's, or any other that excludes those."""
    refuse(
        f"There is no column 'AOI', nor a column {column!r}. {suggest(column, table.frame)}"
        for column in pictures.values()
        if find_column(table.frame, column) is None
    )
    columns = {name: find_column(table.frame, column) or "" for name, column in pictures.items()}
    names = ["", "other", *columns]
    area, no_data = np.ones(len(table.frame), np.int16), np.ones(len(table.frame), bool)
    for name, column in columns.items():
        flags = table.flags(column, _NOT_ON_SHOW)
        twice = (flags == 1) & (area > 1)
        table.flag(twice, lambda _: "a sample cannot be on two pictures at once.")
        area[flags == 1] = names.index(name)
        no_data &= np.isnan(flags)
    on_picture, head = area > 1, Table(table.frame.head(1000), table.source)
    for column in table.frame.columns.difference([*columns.values(), *roles], sort=False):
        has_few_values = len(head.labels(column, required=False).categories) <= 4
        if has_few_values and _are_flags(table.labels(column, required=False)):
            hits = table.flags(column, _NOT_ON_SHOW) == 1
            if hits.any() and not (hits & on_picture).any():
                area[hits] = len(names)
                names.append(fold(column))
    area[no_data] = 0
    return recode(pd.Categorical.from_codes(area, range(len(names))), names)


class _Labels(NamedTuple):
    """Each sample's area, and its trial's pictures where the file or the user names them."""

    area: pd.Categorical
    target: pd.Categorical | None
    distractor: pd.Categorical | None
    from_flags: bool

    def pictures(self) -> set[str]:
        named = [each for each in (self.target, self.distractor) if each is not None]
        return {name for each in named for name in each.categories} - {*MISSING, *LOOKS}

    def is_on(self, picture: pd.Categorical | None) -> np.ndarray:
        if picture is None:
            return np.zeros(len(self.area), bool)
        as_areas = self.area.categories.get_indexer(picture.categories).astype(np.int32)
        return as_areas[picture.codes] == self.area.codes

    def looks(self, meanings: Mapping[str, str | None], codes: Collection[str]) -> np.ndarray:
        usual = {PICTURE: DISTRACTOR if self.distractor is None else OTHER}
        fixed = [
            LOOKS.index(x) if x in LOOKS else usual.get(x or "", OTHER) for x in meanings.values()
        ]
        looks, pictures = np.array(fixed, np.int8)[self.area.codes], self.pictures()
        is_open = np.array([x in pictures and x not in codes for x in meanings])[self.area.codes]
        looks[is_open & self.is_on(self.distractor)] = DISTRACTOR
        looks[is_open & self.is_on(self.target)] = TARGET
        return looks


def _no_target(table: Table, names: Mapping[str, str]) -> InputError:
    return InputError(
        f"{table.source} has no column {names['target']!r}. Say which picture each item "
        "names, as in targets={'FamiliarBird': 'Animate', 'FamiliarSpoon': 'Inanimate'}. Or name "
        "the column of targets: --columns target:NAME."
    )


def _find_labels(
    table: Table, names: Mapping[str, str], item: pd.Categorical, options: SampleOptions
) -> _Labels:
    area = _folded(table.labels(names["aoi"], required=False))
    headings = [fold(name) for name in table.frame]
    sides = _spellings_of_sides(area.categories if names["aoi"] in table else headings)
    area = _renamed(area, sides)
    known = {*map(fold, options.areas)}  # also where a child never looks at them
    known |= {*sides.values()} if sides.keys() & set(area.categories) else set()
    area = area.add_categories(sorted(known - set(area.categories)))

    def pictures_in(role: str) -> pd.Categorical | None:
        """Read a column that names pictures. One that says TRUE and FALSE names none."""
        if "target" not in names or names[role] not in table:  # Peekbank's labels say it all
            return None
        labels = _renamed(_folded(table.labels(names[role], required=False)), sides)
        if _are_flags(labels) and not set(labels.categories) <= set(area.categories):
            return None
        areas = area.categories if names["aoi"] in table else headings
        if role == "distractor" and not (set(labels.categories) - set(MISSING)) & set(areas):
            return None  # it names the picture in other terms than the labels, such as its word
        return labels

    target = pictures_in("target")
    if options.targets and "target" in names:
        in_column, target = target, _renamed(_by_item(table, item, options.targets), sides)
        if in_column is not None and set(in_column.categories) <= {*area.categories, *headings}:
            differs = (np.asarray(in_column) != np.asarray(target)) & ~in_column.isin(MISSING)
            table.flag_cells(differs, names["target"], "--targets names another picture for it.")
    is_named = options.targets or "target" in options.columns
    if (
        is_named
        and target is not None
        and "target" in set(area.categories) - set(target.categories)
    ):
        raise InputError(f"{table.source} labels the target itself, so do not say which it is.")
    labels = _Labels(area, target, pictures_in("distractor"), from_flags=False)
    has_target_flags = target is None and "target" in names and names["target"] in table
    if names["aoi"] in table and not has_target_flags:
        return labels
    if target is None and not has_target_flags:
        raise _no_target(table, names)
    columns = {name: name for name in sorted(labels.pictures())}
    columns = columns or {role: names[role] for role in ("target", "distractor")}
    return labels._replace(area=_from_flags(table, columns, names.values()), from_flags=True)


def _refuse_odd_pictures(
    table: Table, names: Mapping[str, str], labels: _Labels, trial: np.ndarray, is_kept: np.ndarray
) -> None:
    """Each trial that is kept names one picture in each column, spelt as the looks spell it."""
    areas = [label for label in labels.area.categories if label not in MISSING]
    for role, pictures in (("target", labels.target), ("distractor", labels.distractor)):
        if pictures is None:
            continue
        faults = [(pictures.isin(MISSING), "Fill it in.")]
        faults.append(
            (rows_with_value(pictures, trial)[1], "Other rows of its trial say otherwise.")
        )
        for name in sorted(set(pictures.categories) - {*areas, *MISSING}):
            is_needed = role == "target" and "target" not in areas
            if is_needed or difflib.get_close_matches(name, areas, 1, _ALIKE):
                faults.append(
                    (pictures == name, f"Nobody looks at {name!r}. {suggest(name, areas)}")
                )
        for is_wrong, advice in faults:
            if names[role] in table:
                table.flag_cells(is_wrong & is_kept, names[role], advice)
            elif (is_wrong & is_kept).any():
                table.fault(None, f"--targets: {advice}")
    refuse(table.faults)


def _meanings(source: str, labels: _Labels, study: Study, seen: pd.Index) -> dict[str, str | None]:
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
    labels: _Labels,
    meanings: Mapping[str, str | None],
    is_kept: np.ndarray,
) -> None:
    unknown = [label for label, meaning in meanings.items() if not meaning]
    if unknown and labels.target is None and not labels.from_flags:
        if "target" in names and "target" not in meanings.values():
            raise _no_target(table, names)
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

    That function is told which rows are kept, and refuses no label of the others.
    """
    labels = _find_labels(table, names, item, options)
    if options.mirror:
        labels = labels._replace(area=_mirrored(table.source, labels.area))
    areas, sides = labels.area.categories, _spellings_of_sides(labels.area.categories)
    spelt = {given: sides.get(fold(given), fold(given)) for given in options.codes}
    codes = {spelt[given]: look for given, look in options.codes.items()}
    pictures = {name for name in labels.pictures() if not is_elsewhere(name)}
    study = Study(codes, pictures, names["track_loss"] in table or bool(options.valid))

    def looks_of(is_kept: np.ndarray) -> np.ndarray:
        _refuse_odd_pictures(table, names, labels, trial, is_kept)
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
