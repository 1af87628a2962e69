"""Tell which of a column's values a user means to exclude, by a name, an answer or a limit."""

import operator
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..errors import InputError, notify, some_of, suggest
from .cells import MISSING, TRUTHS, same_name

_SIGNS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_ANSWERS = TRUTHS | {"y": 1.0, "n": 0.0}


def _compared(column: str, values: pd.Index, sign: str, limit: str) -> np.ndarray:
    """Tell which values lie beyond a limit. An empty one never does."""
    is_blank = values.str.lower().isin(MISSING)
    numbers = pd.to_numeric(values, errors="coerce")
    if len(words := values[numbers.isna() & ~is_blank]):
        raise InputError(f"exclude compares {column} with a number, but it holds {words[0]!r}.")
    if is_blank.any():
        notify(f"{column} is empty in some trials, which {column}{sign}{limit} does not exclude.")
    return _SIGNS[sign](numbers, checks.checked(f"The limit for {column}", limit, checks.number()))


def _refuse_misread(column: str, values: pd.Index, number: float) -> None:
    """Refuse a number that may stand for another name: papermill reads 010 as 8, 1.10 as 1.1."""
    import yaml

    digits = f"{number:g}".lstrip("0")
    for name in values[values.str.fullmatch(r"\d[\d_.:]*")]:
        if yaml.safe_load(name) == number and same_name(name).lstrip("0") != digits:
            raise InputError(
                f"exclude gives {column} the number {number:g}, and that is also how papermill "
                f'reads {name}. Put the value in quotes, as in "{name}".'
            )


def _matched(column: str, values: pd.Index, given: Any) -> np.ndarray:
    """Tell which of a column's values one exclusion means. A name that means none is an error."""
    known, wanted = values.map(same_name), same_name(given)
    if isinstance(given, int | float) and not isinstance(given, bool):
        _refuse_misread(column, values, given)
    is_blank = known.isin(MISSING)
    if not wanted:
        return is_blank
    if wanted in TRUTHS and (known.isin(TRUTHS) | is_blank).all() and not is_blank.all():
        return known.map(TRUTHS) == TRUTHS[wanted]
    if wanted in known:
        return known == wanted
    if found := re.fullmatch(r"([<>]=?) *(.*)", wanted):
        return _compared(column, values, *found.groups())
    if wanted.isdigit() and (is_meant := known.str.lstrip("0") == wanted.lstrip("0")).any():
        return is_meant & ~is_blank
    if len(several := [each for each in str(given).split(",") if each.strip()]) > 1:
        return np.any([_matched(column, values, each) for each in several], axis=0)
    raise InputError(f"exclude: {column} is never {str(given).strip()!r}. {suggest(given, values)}")


def _refuse_other_spellings(column: str, values: pd.Index, is_out: np.ndarray) -> None:
    """Ask about an `N` or a `no - fussy` that would stay where `no` goes."""
    words = values.str.lower().str.replace(r"\W.*", "", regex=True)
    if words.isin(["yes", "no", "true", "false"]).any() or {"y", "n"} <= set(words):
        answers = words.map(_ANSWERS)
        meant = answers[is_out & values.str.lower().isin(_ANSWERS)]
        if len(unclear := values[~is_out & answers.isin(meant)]):
            raise InputError(
                f"exclude: {column} holds {some_of(list(map(repr, values)), 20)}. Should "
                f"{some_of(list(map(repr, unclear)), 20)} go too? Then name each as well. If not, "
                "write it so that it does not start like the answer that goes."
            )


def excluded_values(column: str, values: pd.Index, given: Iterable[Any]) -> np.ndarray:
    """Tell which of a column's distinct values go, given such as `no`, `101,102` or `<14.5`."""
    is_out = np.any([_matched(column, values, each) for each in given], axis=0)
    _refuse_other_spellings(column, values, is_out)
    return is_out
