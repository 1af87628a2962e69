"""`acorns compare`: reading its tables, and saying what was tested and what was left out."""

from argparse import Namespace
from collections.abc import Iterator, Sequence

import pandas as pd

from ..errors import InputError
from ..files.cells import Table
from ..files.headers import find_column
from ..files.names import tidied
from ..files.tables import read_table
from ..scores.activations import PREFIX, read_activations
from ..scores.scoring import COLUMNS
from ..scores.units import find_columns, other_levels, with_units
from ..stats.analyses import OF_WORDS, compare

_UNITS = ["child", "participant", "dataset", "seed"]


def has_activations(table: Table) -> bool:
    return sum(str(name).lower().startswith(PREFIX) for name in table.frame) > 1


def as_given(table: Table) -> pd.DataFrame:
    return pd.DataFrame({name: table.as_given(name) for name in table.frame})


def _read(arguments: Namespace) -> pd.DataFrame:
    """With a measure of its own, one table need hold no activations."""
    path, *others = arguments.activations
    if arguments.measure and not others and not path.is_dir():
        table = read_table(path, required=[], optional=_UNITS, hints=arguments.measure)
        if not has_activations(table) and not find_column(table.frame, "activation"):
            return as_given(table)
    return read_activations(arguments.activations)


def _remarks(arguments: Namespace, rows: pd.DataFrame, tests: pd.DataFrame) -> Iterator[str]:
    between, *levels = arguments.between or [None]
    unit = arguments.unit or with_units(rows, None)[1][-1]
    if arguments.chance is not None:
        yield f"The mean minus {arguments.chance}, by a one-sample t-test over each {unit}'s means."
    else:
        for test, own in tests.groupby("test", sort=False):
            counts = own.groupby("rule", sort=False).n_left_out.sum()
            each = ", ".join(f"{n} for {measure}" for measure, n in counts.items())
            yield (
                f"{levels[0]} minus {levels[1]}, by a {test} t-test over each {unit}'s means. Left "
                f"out for having {'only one of the two' if test == 'paired' else 'both'}: "
                f"{counts.iloc[0] if counts.nunique() == 1 else each}."
            )
    if between:
        (column,) = find_columns(rows, between)
        if others := other_levels(tidied(rows, [column])[column], levels):
            yield f"Rows with another {between} were not compared: {others}."
    if checks := tests.rule[tests.verdict == "check"].unique().tolist():
        test = next(x for x in tests.rule if x in {*COLUMNS, *COLUMNS.values()})
        yield (
            f"The test is {test}. The rows for {' and '.join(checks)} only check it: to pick the "
            "rule by its p would inflate false positives. To test another, give --measure."
        )
    if tests.n_words.notna().any():
        yield (
            "The levels use different words, so Welch's test was also run over the words' means. "
            "Unless both tests find the effect, the verdict holds for these words alone."
        )
    if not tests.p_holm.equals(tests.p):
        yield "p_holm corrects p for testing both levels, by Holm's method."
    if {"threshold", "correct"} & set(tests.rule) - set(rows):
        yield (
            f"threshold needs a share of {arguments.theta_abs} and a lead of {arguments.theta_rel}."
        )
    for name in sorted({"rt_ms", "shift_ms"} & set(tests.rule)):
        rule = name.removesuffix("_ms")
        yield (
            f"{name} counts however early or late it is. For those within the window, give acorns "
            f"gaze --rule {rule}, and then --measure {rule}."
        )


def compared(arguments: Namespace, by: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """Give the table of tests, and what to say about it."""
    if not arguments.between and arguments.chance is None:
        raise InputError("Give --between COLUMN A B, or --chance 0.5.")
    between, *levels = arguments.between or [None]
    rows = _read(arguments)
    tests = compare(
        rows,
        between=between,
        levels=levels or None,
        by=by,
        over=arguments.unit,
        paired=arguments.paired,
        theta_abs=arguments.theta_abs,
        theta_rel=arguments.theta_rel,
        measure=arguments.measure,
        chance=arguments.chance,
    )
    idle = ["test", "n_left_out", "level_first", "level_second"]
    idle += OF_WORDS if tests.n_words.isna().all() else []
    return tests.drop(columns=idle), list(_remarks(arguments, rows, tests))
