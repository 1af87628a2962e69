"""From activations to conclusions, by every scoring rule: the same for a model and for children.

Each response is scored, the scores are averaged within each unit, and `stats` does the rest.
"""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from . import stats
from ._io import parameters as p
from ._io.headers import find_column
from ._io.tables import column_names
from .errors import InputError, notify
from .scoring import COLUMNS, judge, notify_of_pooling, score
from .stats.units import Over, found_levels, require_units, with_units


def _columns(table: pd.DataFrame, names: str | Sequence[str]) -> list[str]:
    """Find columns whatever their letter case, as `score` does."""
    column_names(table, [])
    names = [names] if isinstance(names, str) else names
    names = [find_column(table, name) or name for name in names]
    if "participant" in names and "participant" not in table and "seed" in table:
        raise InputError("There is no participant. For a model: --unit seed, or over='seed'.")
    return column_names(table, names)


def _with_units(table: pd.DataFrame, over: Over, *others: str) -> tuple[pd.DataFrame, list[str]]:
    return with_units(table, over if over is None else _columns(table, over), *others)


def _thresholds(theta_abs: float, theta_rel: float) -> dict[str, float]:
    given = {"theta_abs": theta_abs, "theta_rel": theta_rel}
    return {name: p.checked(name, value, p.number(0, 1)) for name, value in given.items()}


def compare(
    activations: pd.DataFrame,
    *,
    between: str,
    levels: Sequence[Any],
    by: str | Sequence[str] = (),
    over: Over = None,
    theta_abs: float = 0.7,
    theta_rel: float = 0.0,
    paired: bool | None = None,
) -> pd.DataFrame:
    """Test the difference between two conditions under each rule, with `stats.contrast`.

    Args:
        activations: Trials from `read_gaze`, or a model's activations.
        between: The column that holds the conditions.
        levels: Two of its values. The difference is the first minus the second.
        by: Columns to group by.
        over: The column or columns that name a unit, such as `seed`. If unset, it is the `child`,
            or in a table with none, the `participant`.
        theta_abs: The least share that a response needs, to count as `correct`.
        theta_rel: The least lead that it needs.
        paired: As in `stats.contrast`.

    Returns:
        The `by` columns, `rule` (`fuzzy`, `crisp` or `correct`), and then
        `n, difference, low, high, t, p, d, test, n_left_out`.

    >>> trials = pd.DataFrame({"participant": [1, 2, 3] * 2, "noise": ["low"] * 3 + ["high"] * 3})
    >>> trials["keyword"], trials["act_ball"] = "ball", [9, 8, 6, 6, 4, 4]
    >>> trials["act_cow"] = 10 - trials.act_ball
    >>> tests = compare(trials, between="noise", levels=["low", "high"])
    >>> tests[["rule", "difference", "p"]].round(2)
          rule  difference     p
    0    fuzzy        0.30  0.04
    1    crisp        0.67  0.18
    2  correct        0.67  0.18
    """
    (between,), by = _columns(activations, between), _columns(activations, by)
    activations, over = _with_units(activations, over, *by, between)
    levels = found_levels(activations[between], levels)
    rows = activations[activations[between].isin(levels)]
    require_units(rows, over)
    if "time_ms" in rows and "time_ms" not in [*by, between] and rows.time_ms.nunique() > 1:
        notify("These rows are bins of time, and each counts as a trial. Group by time_ms.")
    keys = [*by, between, *over]
    origins = [name for name in ("file", "child", "participant") if name in rows]
    each = rows[[*dict.fromkeys([*keys, *origins])]].reset_index(drop=True)
    judged = judge(rows.reset_index(drop=True))
    thresholds = _thresholds(theta_abs, theta_rel).values()
    each = each.loc[judged.rows.index].sort_values(by or [], kind="stable")
    design: Any = {"between": between, "levels": levels, "by": by, "over": over, "paired": paired}
    each_rule = []
    for rule, values in judged.by_rule(*thresholds).items():
        scores = each.assign(_score=pd.Series(values, judged.rows.index))
        each_rule.append(stats.contrast(scores, "_score", **design).assign(rule=COLUMNS[rule]))
    notify_of_pooling(judged.rows, keys)
    table = pd.concat(each_rule).sort_index(kind="stable").reset_index(drop=True)
    first = [*by, "rule", "n"]
    return table[[*first, *table.columns.drop(first)]]


def _scores_in_time(
    activations: pd.DataFrame, by: list[str], over: list[str], **thresholds: float
) -> pd.DataFrame:
    if "time_ms" not in activations:
        raise InputError("There is no column time_ms. Give read_gaze a bin_ms, as in bin_ms=100.")
    scores = score(activations, by=[*by, "time_ms", *over], **thresholds)
    return scores.drop(columns="n")


def time_course(
    activations: pd.DataFrame,
    *,
    by: str | Sequence[str] = (),
    over: Over = None,
    rule: str = "fuzzy",
    theta_abs: float = 0.7,
    theta_rel: float = 0.0,
) -> pd.DataFrame:
    """Give the mean score at each time, with its 95% interval over units, for `plot.curves`.

    Args:
        activations: A table with a column `time_ms`, such as `read_gaze` gives with `bin_ms`.
        by: Columns to group by, such as `condition`.
        over: The column or columns that name a unit, as in `compare`.
        rule: `fuzzy`, `crisp`, or `correct` at the thresholds `theta_abs` and `theta_rel`.

    Returns:
        The `by` columns, `time_ms`, the score under the rule's name, and `low, high, n`.
    """
    rule = p.checked("rule", rule, p.one_of(*COLUMNS.values()))
    by = _columns(activations, by)
    activations, over = _with_units(activations, over, *by)
    scores = _scores_in_time(activations, by, over, **_thresholds(theta_abs, theta_rel))
    return stats.mean_ci(scores, rule, by=[*by, "time_ms"], over=over)


def onset_contingent(
    activations: pd.DataFrame,
    *,
    by: str | Sequence[str] = (),
    over: Over = None,
) -> pd.DataFrame:
    """Give the share of looking that has moved to the other picture, at each time.

    Those who know the word leave the distractor sooner than they leave the target. Trials that
    start on neither picture are left out. The arguments are those of `time_course`.

    Returns:
        The `by` columns, `first_look`, `time_ms`, `switched`, and `low, high, n`.
    """
    by = [*_columns(activations, by), "first_look"]
    activations, over = _with_units(activations, over, *by)
    rows = activations[activations.first_look.isin(["target", "distractor"])]
    if rows.empty:
        raise InputError("No trial starts on the target or the distractor.")
    scores = _scores_in_time(rows, by, over)
    scores["switched"] = scores.fuzzy.where(scores.first_look == "distractor", 1 - scores.fuzzy)
    return stats.mean_ci(scores, "switched", by=[*by, "time_ms"], over=over)
