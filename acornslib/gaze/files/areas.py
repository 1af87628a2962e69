"""Find each sample's area and its trial's pictures, in labels or in TRUE/FALSE columns."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import InputError, refuse, some_of, suggest
from ...files.cells import MISSING, TRUTHS, Table, fold, recode
from ...files.headers import find_column
from ..options import LOOKS
from ..samples import DISTRACTOR, OTHER, TARGET
from .layouts import GazeTable

PICTURE = "picture"  # the target in some trials, and perhaps the distractor in others
_NOT_ON_SHOW = ["-1", "-1.0"]  # in a column of hits
_SIDES = [("left", "l"), ("right", "r")]


def spellings_of_sides(areas: Collection[str]) -> dict[str, str]:
    """Spell `L` and `left` in the one way that the areas do."""
    has_letters = {"l", "r"} & set(areas) and not {"left", "right"} & set(areas)
    return {name: side[bool(has_letters)] for side in _SIDES for name in side}


def _renamed(labels: pd.Categorical, names: Mapping[str, str]) -> pd.Categorical:
    """Fold the labels' spelling, and give some of them other names."""
    return recode(labels, [names.get(name, name) for name in map(fold, labels.categories)])


def mirrored(source: str, area: pd.Categorical) -> pd.Categorical:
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


def _from_flags(table: GazeTable, pictures: Mapping[str, str]) -> pd.Categorical:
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
    for column in (x for x in table.frame if x not in [*columns.values(), *table.roles.values()]):
        has_few_values = len(head.labels(column, required=False).categories) <= 4
        if has_few_values and _are_flags(table.labels(column, required=False)):
            hits = table.flags(column, _NOT_ON_SHOW) == 1
            if hits.any() and not (hits & on_picture).any():
                area[hits] = len(names)
                names.append(fold(column))
    area[no_data] = 0
    return recode(pd.Categorical.from_codes(area, range(len(names))), names)


class Labels(NamedTuple):
    """Holds each sample's area, and its trial's pictures where the file or the user names them."""

    area: pd.Categorical
    target: pd.Categorical | None
    distractor: pd.Categorical | None
    from_flags: bool

    def pictures(self, rows: np.ndarray | slice = slice(None)) -> set[str]:
        """Give the pictures that the trials of some rows name."""
        named = [each for each in (self.target, self.distractor) if each is not None]
        names = {name for x in named for name in x.categories[pd.unique(x.codes[rows])]}
        return names - {*MISSING, *LOOKS}

    def looks(self, meanings: Mapping[str, str | None], codes: Collection[str]) -> np.ndarray:
        """Give each row the usual look for its label, unless its own trial names that picture."""
        usual = {PICTURE: DISTRACTOR if self.distractor is None else OTHER}
        usual |= {look: position for position, look in enumerate(LOOKS)}
        fixed = [usual.get(meaning or "", OTHER) for meaning in meanings.values()]
        looks, pictures = np.array(fixed, np.int8)[self.area.codes], self.pictures()
        is_open = np.array([x in pictures and x not in codes for x in meanings])[self.area.codes]
        for look, picture in (DISTRACTOR, self.distractor), (TARGET, self.target):
            if picture is not None:
                as_areas = self.area.categories.get_indexer(picture.categories).astype(np.int32)
                looks[is_open & (as_areas[picture.codes] == self.area.codes)] = look
        return looks


def no_target(table: GazeTable) -> InputError:
    return InputError(
        f"{table.source} has no column {table.roles['target']!r}. Say which picture each item "
        "names, as in targets={'FamiliarBird': 'Animate', 'FamiliarSpoon': 'Inanimate'}. Or name "
        "the column of targets: --columns target:NAME."
    )


def find_labels(table: GazeTable, item: pd.Categorical) -> Labels:
    """Read the areas and the pictures, all in one spelling."""
    names, options = table.roles, table.options
    area, headings = table.labels(names["aoi"], required=False), [*map(fold, table.frame)]
    sides = spellings_of_sides([*map(fold, area.categories)] if table.has("aoi") else headings)
    area = _renamed(area, sides)
    known = {*map(fold, options.areas)}  # also where a child never looks at them
    known |= {*sides.values()} if sides.keys() & set(area.categories) else set()
    area = area.add_categories(sorted(known - set(area.categories)))

    def pictures_in(role: str) -> pd.Categorical | None:
        """Read a column that names pictures. One that says TRUE and FALSE names none."""
        if "target" not in names or not table.has(role):  # Peekbank's labels say it all
            return None
        labels = _renamed(table.labels(names[role], required=False), sides)
        if _are_flags(labels) and not set(labels.categories) <= set(area.categories):
            return None
        areas = area.categories if table.has("aoi") else headings
        if role == "distractor" and not (set(labels.categories) - set(MISSING)) & set(areas):
            return None  # it names the picture in other terms than the labels, such as its word
        return labels

    target = pictures_in("target")
    if options.targets and "target" in names:
        in_column, target = target, _renamed(_by_item(table, item, options.targets), sides)
        if in_column is not None and set(in_column.categories) <= {*area.categories, *headings}:
            differs = (np.asarray(in_column) != np.asarray(target)) & ~in_column.isin(MISSING)
            table.flag_cells(differs, names["target"], "--targets names another picture for it.")
    has_said_which = target is not None and (options.targets or "target" in options.columns)
    if has_said_which and "target" in area.categories:
        raise InputError(f"{table.source} labels the target itself, so do not say which it is.")
    labels = Labels(area, target, pictures_in("distractor"), from_flags=False)
    has_target_flags = target is None and table.has("target")
    if table.has("aoi") and not has_target_flags:
        return labels
    if target is None and not has_target_flags:
        raise no_target(table)
    columns = {name: name for name in sorted(labels.pictures())}
    columns = columns or {role: names[role] for role in ("target", "distractor")}
    return labels._replace(area=_from_flags(table, columns), from_flags=True)
