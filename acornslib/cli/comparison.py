"""`acorns compare`: reading its tables, and saying what was tested and what was left out."""

from argparse import Namespace
from collections.abc import Iterator, Sequence

import pandas as pd

from .._io.cells import Table, same_name
from .._io.headers import find_column
from .._io.tables import read_table
from ..activations import PREFIX, read_activations
from ..analyses import compare
from ..errors import InputError, some_of
from ..stats.units import with_levels, with_units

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
    if column := between and find_column(rows, between):
        cells = rows[column].astype(str).fillna("")
        used = cells[with_levels(rows, column, levels)[0].index].map(same_name)
        others = cells[~cells.map(same_name).isin(used)].value_counts()
        if listed := [f"{name!r} ({n:,})" for name, n in others.items()]:
            yield f"Rows with another {between} were not compared: {some_of(listed, 8)}."
    if "correct" in set(tests.rule) and "correct" not in rows:
        yield f"correct needs a share of {arguments.theta_abs} and a lead of {arguments.theta_rel}."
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
    return tests.drop(columns=["test", "n_left_out"]), list(_remarks(arguments, rows, tests))
