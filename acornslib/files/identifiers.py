"""Read identifiers, and tell which of them are the same, or may be meant as the same."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from .cells import Table, fold, recode, same_name
from .headers import header_key

_LOOK_ALIKE = str.maketrans("oil", "011")


def names_people(heading: str) -> bool:
    """Tell whether a heading is one that is given to participants' IDs."""
    who = "sub|subj|subject|participant|child|baby|infant"
    return bool(re.fullmatch(f"p?id|({who})(id|num|number|nr|no|name)?", header_key(heading)))


def identifiers(table: Table, column: str) -> pd.Categorical:
    """Read a column of IDs. Some programs save a column of whole numbers as `7.0`."""
    labels = table.labels(column, merge=True)
    if labels.categories.str.fullmatch(r"\d+(\.0+)?").all():
        return recode(labels, labels.categories.str.replace(r"\.0+$", "", regex=True))
    return labels


def numbered_alike(ours: pd.Index, theirs: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """Number two columns' names alike. A spreadsheet saves `007` as `7`, so that is one name."""

    def as_number(name: str) -> str:
        is_number = re.fullmatch(r"\d{1,12}([.,]\d+)?", name)
        return f"{float(name.replace(',', '.')):.15g}" if is_number else name

    names = [[same_name(name) for name in each] for each in (ours, theirs)]
    numbers = [list(map(as_number, each)) for each in names]
    merges_none = all(len(set(a)) == len(set(b)) for a, b in zip(names, numbers, strict=True))
    first, second = numbers if merges_none else names
    codes = pd.factorize(np.array([*first, *second], object))[0]
    return codes[: len(first)], codes[len(first) :]


def look_alikes(names: Iterable[str]) -> list[list[str]]:
    """Group the IDs that a slip may have set apart, such as `101`, `0101` and `1O1`."""
    alike = defaultdict(list)
    for name in names:
        signs = re.sub(r"[\s_-]", "", fold(name)).translate(_LOOK_ALIKE)
        alike[re.sub(r"(?<!\d)0+(?=\d)", "", signs)].append(name)
    return [each for each in alike.values() if len(each) > 1]
