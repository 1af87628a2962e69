"""Each sample's look, from a column that names its area or a TRUE/FALSE column for each area."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._io.cells import MISSING, TRUTHS, Table, bare, fold, recode
from ..._io.headers import find_column
from ...errors import InputError, notify, refuse, some_of, suggest
from ..options import Reading
from .labels import DISTRACTOR, LOOKS, NO_DATA, OTHER, PICTURE, TARGET, Study, meaning_of

_NOT_ON_SHOW = ["-1", "-1.0"]  # in a column of hits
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
    names = ["missing", "other", *columns]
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

    def looks(self, meanings: Mapping[str, str | None]) -> np.ndarray:
        fixed = [LOOKS.index(each) if each in LOOKS else OTHER for each in meanings.values()]
        looks = np.array(fixed, np.int8)[self.area.codes]
        on_picture = np.array([each == PICTURE for each in meanings.values()])[self.area.codes]
        rival = on_picture if self.distractor is None else on_picture & self.is_on(self.distractor)
        looks[rival] = DISTRACTOR
        looks[on_picture & self.is_on(self.target)] = TARGET
        return looks


def _no_target(table: Table, names: Mapping[str, str]) -> InputError:
    return InputError(
        f"{table.source} has no column {names['target']!r}. Say which picture each item "
        "names, as in targets={'FamiliarBird': 'Animate', 'FamiliarSpoon': 'Inanimate'}. Or name "
        "the column of targets: --columns target:NAME."
    )


def _find_labels(
    table: Table, names: Mapping[str, str], item: pd.Categorical, reading: Reading
) -> _Labels:
    area = _folded(table.labels(names["aoi"], required=False))
    headings = [fold(name) for name in table.frame]
    sides = _spellings_of_sides(area.categories if names["aoi"] in table else headings)
    area = _renamed(area, sides)
    known = {*map(fold, reading.areas)}  # also where a child never looks at them
    known |= {*sides.values()} if sides.keys() & set(area.categories) else set()
    area = area.add_categories(sorted(known - set(area.categories)))

    def pictures_in(role: str) -> pd.Categorical | None:
        """Read a column that names pictures. One that says TRUE and FALSE names none."""
        if role not in names or names[role] not in table:
            return None
        labels = _renamed(_folded(table.labels(names[role], required=False)), sides)
        if _are_flags(labels) and not set(labels.categories) <= set(area.categories):
            return None
        areas = area.categories if names["aoi"] in table else headings
        if role == "distractor" and not (set(labels.categories) - set(MISSING)) & set(areas):
            return None  # it names the picture in other terms than the labels, such as its word
        return _renamed(_folded(table.labels(names[role])), sides)

    if reading.targets and "target" in names:
        target: pd.Categorical | None = _renamed(_by_item(table, item, reading.targets), sides)
    else:
        target = pictures_in("target")
    labels = _Labels(area, target, pictures_in("distractor"), from_flags=False)
    has_target_flags = target is None and "target" in names and names["target"] in table
    if names["aoi"] in table and not has_target_flags:
        return labels
    if target is None and not has_target_flags:
        raise _no_target(table, names)
    columns = {name: name for name in sorted(labels.pictures())}
    columns = columns or {role: names[role] for role in ("target", "distractor")}
    return labels._replace(area=_from_flags(table, columns, names.values()), from_flags=True)


def _beside_a_distractor(labels: _Labels, looks: np.ndarray, trial: np.ndarray) -> set[str]:
    """Find the labels that occur in a trial whose one distractor is known, and so are not it."""
    rival = looks == DISTRACTOR
    seen = pd.DataFrame({"trial": trial[rival], "area": labels.area.codes[rival]}).drop_duplicates()
    if not seen.trial.is_unique:  # more than two pictures are on show
        return set()
    return set(labels.area[np.isin(trial, seen.trial)].unique())


def _meanings(
    labels: _Labels, codes: Mapping[str, str], trial: np.ndarray
) -> dict[str, str | None]:
    """Decide what can be decided. That shows the distractors, which may settle more labels."""
    study = Study(codes, labels.pictures(), False, set())
    meanings = {label: meaning_of(label, study) for label in labels.area.categories}
    if all(meanings.values()) or (labels.target is None and not labels.from_flags):
        return meanings
    study = study._replace(
        names_distractors=labels.distractor is not None or "distractor" in meanings,
        beside_distractor=_beside_a_distractor(labels, labels.looks(meanings), trial),
    )
    return {label: meaning_of(label, study) for label in meanings}


def _refuse_misspelt(source: str, labels: _Labels, codes: Mapping[str, str]) -> None:
    """A slip in a picture's name would pass for another area."""
    if labels.target is None:
        return
    study = Study(codes, labels.pictures(), False, set())
    meanings = {label: meaning_of(label, study) for label in labels.area.categories}
    if "target" not in meanings.values():
        absent = sorted(set(labels.target.categories) - {*meanings, ""})
        seen = [label for label, meaning in meanings.items() if meaning in (None, PICTURE)]
        refuse(f"Nobody looks at the target {x!r}. {suggest(x, seen)}" for x in absent)
    pictures = {bare(name): name for name in [*study.pictures, "target", "distractor"]}
    refuse(
        f"{source}: is {label!r} meant as {pictures[bare(label)]!r}? Respell it, or give codes."
        for label, meaning in meanings.items()
        if not meaning and bare(label) in pictures
    )


def _state(source: str, meanings: Mapping[str, str | None]) -> None:
    kinds = {PICTURE: "pictures", "target": "the target", "distractor": "the distractor"}
    kinds |= {"other": "neither picture", "missing": "missing"}
    parts = []
    for meaning, kind in kinds.items():
        own = [label for label in meanings if meanings[label] == meaning]
        if stated := [repr(label) for label in own if label not in ("", meaning)]:
            parts.append(f"{some_of(stated, 8)} as {kind}")
    if parts:
        notify(f"{source}: read {'; '.join(parts)}. Give codes (--codes) to change that.")


def classify(
    table: Table,
    names: Mapping[str, str],
    item: pd.Categorical,
    trial: np.ndarray,
    reading: Reading,
) -> np.ndarray:
    """Return each row's position in `LOOKS`. `names` maps the layout's roles to its columns."""
    labels = _find_labels(table, names, item, reading)
    if reading.mirror:
        labels = labels._replace(area=_mirrored(table.source, labels.area))
    sides = _spellings_of_sides(labels.area.categories)
    codes = {sides.get(fold(label), fold(label)): look for label, look in reading.codes.items()}
    if unused := [repr(label) for label in codes if label not in labels.area.categories]:
        notify(f"{table.source} never has {some_of(unused, 8)}, which codes names.")
    _refuse_misspelt(table.source, labels, codes)
    meanings = _meanings(labels, codes, trial)
    unknown = [label for label, meaning in meanings.items() if not meaning]
    if unknown and labels.target is None and not labels.from_flags:
        if "target" in names and "target" not in meanings.values():
            raise _no_target(table, names)
        advice = f"Use one of {', '.join(LOOKS)}, or give its meaning in codes (--codes)."
        table.flag_cells(labels.area.isin(unknown), names["aoi"], advice)
        refuse(table.faults)
    if labels.from_flags and len(labels.pictures()) == 1 and "distractor" not in meanings.values():
        raise InputError(
            f"{table.source}: cannot tell which area is the distractor. Name it in a column "
            "Distractor, or give codes, as in --codes COLUMN:distractor."
        )
    if unknown:
        raise InputError(
            f"{table.source}: cannot tell whether looks at {some_of([*map(repr, unknown)], 8)} are "
            "at a distractor. Name each trial's distractor in a column Distractor, or give codes: "
            f"--codes {unknown[0]}:distractor (or other, or missing)."
        )
    _state(table.source, meanings)
    looks = labels.looks(meanings)
    looks[table.flags(names["track_loss"]) == 1] = NO_DATA
    return looks
