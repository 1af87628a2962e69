"""From activations to conclusions, by every scoring rule: the same for a model and for children.

Each response is scored, the scores are averaged within each unit, and `stats` does the rest.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from . import stats
from ._io import parameters as p
from ._io.headers import find_column
from ._io.tables import column_names, require_numbers
from .errors import InputError, notify, suggest
from .scoring import COLUMNS, judge, notify_of_pooling, score
from .stats.units import Over, require_units, with_levels, with_units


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


def _measures(
    rows: pd.DataFrame, names: Sequence[str], keys: list[str], thresholds: Mapping[str, float]
) -> dict[str, pd.Series]:
    """Give each measure's values: the table's own column, or else a rule's scores."""
    own = {name: find_column(rows, name) for name in names}
    rules = {name: COLUMNS.get(name.lower(), name.lower()) for name in names if not own[name]}
    for name in (name for name, rule in rules.items() if rule not in COLUMNS.values()):
        numbers = rows.select_dtypes("number").columns
        raise InputError(
            f"There is no column {name!r}. {suggest(name, [*COLUMNS.values(), *numbers])} "
            "acorns gaze --rule NAME gives a rule's scores a column."
        )
    for column in filter(None, own.values()):
        require_numbers(rows, column)
    scores = _scores(rows, list(rules.values()), keys, thresholds) if rules else {}
    return {x or rules[name]: rows[x] if x else scores[rules[name]] for name, x in own.items()}


def _scores(
    rows: pd.DataFrame, rules: Sequence[str], keys: list[str], thresholds: Mapping[str, float]
) -> dict[str, pd.Series]:
    judged = judge(rows)
    notify_of_pooling(judged.rows, keys)
    scores = {COLUMNS[rule]: x for rule, x in judged.by_rule(*thresholds.values()).items()}
    return {rule: pd.Series(x, judged.rows.index) for rule, x in scores.items() if rule in rules}


def compare(
    activations: pd.DataFrame,
    *,
    between: str | None = None,
    levels: Sequence[Any] | None = None,
    by: str | Sequence[str] = (),
    over: Over = None,
    theta_abs: float = 0.7,
    theta_rel: float = 0.0,
    paired: bool | None = None,
    measure: str | Sequence[str] = (),
    chance: float | None = None,
) -> pd.DataFrame:
    """Test two conditions against each other or against chance, with `stats.contrast`.

    Args:
        activations: Trials from `read_gaze`, or a model's activations.
        between: The column that holds the conditions.
        levels: Two of its values. The difference is the first minus the second. `1A+1B` pools
            two values.
        by: Columns to group by.
        over: The column or columns that name a unit, such as `seed`. If unset, it is the `child`,
            or in a table with none, the `participant`.
        theta_abs: The least share that a response needs, to count as `correct`.
        theta_rel: The least lead that it needs.
        paired: As in `stats.contrast`.
        measure: What to test in place of the three rules: one of them, or a column of numbers
            such as `rt_ms`. Or a list of those.
        chance: Test against this number: all the rows, or with `between` each of the two levels.
            `correct` is then left out unless you ask for it, since its chance is another.

    Returns:
        The `by` columns, `rule` (`fuzzy`, `crisp`, `correct`, or the measure), and then
        `n, difference, low, high, t, p, d, test, n_left_out`, and the units'
        `df, mean_first, sd_first, mean_second, sd_second`.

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
    if between is None and chance is None:
        raise InputError("Give between and levels, to compare two conditions; or else chance.")
    conditions, by = _columns(activations, between or []), _columns(activations, by)
    rows, over = _with_units(activations, over, *by, *conditions)
    design: Any = {"chance": chance}
    if conditions:
        rows, levels = with_levels(rows, conditions[0], levels)
        if chance is None:
            design = {"between": conditions[0], "levels": levels, "paired": paired}
        else:
            by = list(dict.fromkeys([*by, *conditions]))
    rows, keys = rows.reset_index(drop=True), [*by, *conditions, *over]
    require_units(rows, over)
    if "time_ms" in rows and "time_ms" not in keys and rows.time_ms.nunique() > 1:
        notify("These rows are bins of time, and each counts as a trial. Group by time_ms.")
    thresholds = _thresholds(theta_abs, theta_rel)
    if measure:
        measures = _measures(
            rows, [measure] if isinstance(measure, str) else measure, keys, thresholds
        )
    else:
        rules = [rule for rule in COLUMNS.values() if chance is None or rule != "correct"]
        measures = _scores(rows, rules, keys, thresholds)
    origins = [name for name in ("file", "child", "participant") if name in rows]
    labels = rows[[*dict.fromkeys([*keys, *origins])]]
    each = []
    for name, values in measures.items():
        value = f"{name} score" if name in labels else name
        scores = labels.loc[values.index].assign(**{value: values}).sort_values(by, kind="stable")
        tests = stats.contrast(scores, value, by=by, over=over, describe=True, **design)
        each.append(tests.assign(rule=name))
    table = pd.concat(each).sort_index(kind="stable").reset_index(drop=True)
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
