"""Compares conditions and follows scores in time, from a model's or children's activations.

Each response is scored, the scores are averaged within each unit, and `means.py` does the rest.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..checks import checked, number, one_of
from ..errors import InputError, notify, suggest
from ..files.headers import find_column
from ..files.tables import require_numbers
from ..scores.scoring import COLUMNS, SEPARATION, judge, notify_of_pooling, score
from ..scores.units import (
    LEAST_PAIRED,
    MOST_LEVELS,
    Over,
    find_columns,
    require_units,
    with_levels,
    with_units,
)
from .means import NO_DESIGN, contrast, mean_ci, refuse_clashes, with_verdicts
from .wording import FOR_THESE_WORDS

OF_WORDS = ["n_words", "t_words", "df_words", "p_words"]
OF_LEVELS = ["level_first", "level_second"]
RULE_OF = {x: x for x in [*COLUMNS, SEPARATION]} | {x: rule for rule, x in COLUMNS.items()}


def _thresholds(theta_abs: float, theta_rel: float) -> dict[str, float]:
    given = {"theta_abs": theta_abs, "theta_rel": theta_rel}
    return {name: checked(name, value, number(0, 1)) for name, value in given.items()}


def _measures(
    rows: pd.DataFrame, names: Sequence[str], keys: list[str], thresholds: Mapping[str, float]
) -> dict[str, pd.Series]:
    """Give each measure's values: the table's own column, or else a rule's scores."""
    own = {name: find_column(rows, name) for name in names}
    rules = [name.lower() for name in names if not own[name]]
    for name in (name for name in rules if name not in RULE_OF):
        numbers = rows.select_dtypes("number").columns
        raise InputError(
            f"There is no column {name!r}. {suggest(name, [*COLUMNS, SEPARATION, *numbers])} "
            "acorns gaze --rule NAME gives a rule's scores a column."
        )
    for column in filter(None, own.values()):
        require_numbers(rows, column)
    scores = _scores(rows, keys, thresholds, SEPARATION in rules) if rules else {}
    return {
        column or name.lower(): rows[column] if column else scores[RULE_OF[name.lower()]]
        for name, column in own.items()
    }


def _scores(
    rows: pd.DataFrame, keys: list[str], thresholds: Mapping[str, float], separation: bool = False
) -> dict[str, pd.Series]:
    judged = judge(rows)
    notify_of_pooling(judged.rows, keys)
    correct = judged.outcomes(**thresholds)["correct"]
    scores = {"fuzzy": judged.fuzzy, "crisp": judged.crisp, "threshold": correct}
    if separation:
        scores[SEPARATION] = judged.separations(list(dict.fromkeys(keys)))
        if np.isnan(scores[SEPARATION]).all():
            raise InputError("No unit has a separation to test. Choose another measure.")
    return {rule: pd.Series(x, judged.rows.index) for rule, x in scores.items()}


def named_words(rows: pd.DataFrame) -> pd.Series:
    """Give each row's word: its `item`, unless that is empty or only repeats its trial's number."""
    items = rows.get("item", pd.Series("", rows.index)).astype(str).fillna("")
    if "trial" in rows:
        items = items.mask((items == rows.trial.astype(str)) & items.str.contains(r"\d"), "")
    return items.where(items != "")


def _over_words(scores: pd.DataFrame, value: str, by: list[str], **design: Any) -> pd.DataFrame:
    """Test two levels over words, in each group in which they use different ones."""
    between, levels = design["between"], design["levels"]
    rows = scores[scores[between].isin(levels) & scores["(word)"].notna()]
    words = rows[[*by, "(word)", between]].drop_duplicates()
    words = words.assign(is_shared=words.duplicated([*by, "(word)"], keep=False))
    words = words.drop_duplicates([*by, "(word)"])
    groups = words.groupby(by or np.zeros(len(words)), dropna=False, observed=True)
    words["(n)"] = groups.is_shared.transform("size")  # a word of both levels counts once
    differing = words[groups.is_shared.transform("mean") < LEAST_PAIRED]
    rows = rows.merge(differing[[*by, "(word)", "(n)"]])
    if rows[between].nunique() < 2:
        return scores[by].head(0).assign(**dict.fromkeys(OF_WORDS, np.nan))
    keys = [*by, "(n)"]
    tests = contrast(rows, value, by=keys, over="(word)", paired=False, describe=True, **design)
    return tests[[*keys, "t", "df", "p"]].set_axis([*by, *OF_WORDS], axis=1)


def _pairwise(
    scores: pd.DataFrame, value: str, by: list[str], between: str, levels: list[Any], **units: Any
) -> Iterator[pd.DataFrame]:
    for pair in itertools.combinations(levels, 2):
        design: Any = {"between": between, "levels": pair}
        try:
            tests = contrast(scores, value, by=by, describe=True, strict=True, **design, **units)
        except InputError as error:
            raise InputError(f"{pair[0]} against {pair[1]}: {error}") from None
        words = _over_words(scores, value, by, **design)
        tests = tests.merge(words, "left", by) if by else tests.join(words)
        yield tests.assign(**dict(zip(OF_LEVELS, pair, strict=True)))


def _judged(tests: pd.DataFrame, alpha: float, by: list[str]) -> pd.DataFrame:
    """Give the verdicts. An effect that the test over words does not find is for these words."""
    agreeing = tests.p_words.where(tests.t_words * tests.t > 0, 1).where(tests.n_words.notna(), 0)
    by_both = with_verdicts(tests.assign(p=np.maximum(tests.p, agreeing)), alpha, by).verdict
    tests = with_verdicts(tests, alpha, by)
    return tests.assign(verdict=by_both.where(by_both == tests.verdict, FOR_THESE_WORDS))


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
    alpha: float = 0.05,
) -> pd.DataFrame:
    """Compare conditions with each other or with chance, by the t test of `stats.contrast`.

    The first scoring rule decides, and any other rule gets the verdict `check`. Holm's method
    corrects for several pairs of levels, or several levels against chance. If under four fifths of
    the words (`item`) occur in both levels, Welch's t test is also run over the words' means. A
    word that occurs in both gives a mean to each level.

    Args:
        activations: Trials from `read_gaze`, or a model's activations.
        between: The column that holds the conditions.
        levels: Two to six of its values. Each pair's difference is the earlier minus the later.
            `1A+1B` pools two values.
        by: Columns to group by.
        over: The column or columns that name a unit, such as `seed`. If unset, it is the `child`,
            or in a table with none, the `participant`.
        theta_abs: The least share that a response needs, under the rule `threshold`.
        theta_rel: The least lead that it needs.
        paired: As in `stats.contrast`. It must be given if the share of units with both levels is
            from a fifth to under four fifths.
        measure: What to compare in place of the three rules: one of them, each unit's `separation`,
            or a column of numbers such as `rt_ms`. Or a list of those.
        chance: Compare the mean with this number, for each level if you give `between`.
            `threshold` has another chance level, so it is left out unless you ask for it.
        alpha: The significance level of the `verdict`.

    Returns:
        The `by` columns, `rule` (`fuzzy`, `crisp`, `threshold`, or the measure), and then
        `n, difference, low, high, t, p, d, test, n_left_out`, and the units'
        `df, mean_first, sd_first, mean_second, sd_second`. Then come the t test over words,
        `n_words, t_words, df_words, p_words`; the pair, `level_first, level_second`; the corrected
        `p_holm`; and the `verdict`, which is `significant`, `significant for these words`,
        `not significant`, `no test` or `check`.

    >>> trials = pd.DataFrame({"participant": [1, 2, 3] * 2, "noise": ["low"] * 3 + ["high"] * 3})
    >>> trials["keyword"], trials["act_ball"] = "ball", [9, 8, 6, 6, 4, 4]
    >>> trials["act_cow"] = 10 - trials.act_ball
    >>> tests = compare(trials, between="noise", levels=["low", "high"])
    >>> tests[["rule", "difference", "p"]].round(2)
            rule  difference     p
    0      fuzzy        0.30  0.04
    1      crisp        0.67  0.18
    2  threshold        0.67  0.18
    """
    if between is None and chance is None:
        raise InputError(NO_DESIGN)
    alpha = checked("alpha", alpha, number(1e-6, 0.5))
    conditions, by = find_columns(activations, between or []), find_columns(activations, by)
    refuse_clashes(by, ["rule", *OF_WORDS, *OF_LEVELS, "p_holm", "verdict"])
    rows, over = with_units(activations, over, *by, *conditions)
    names: list[Any] = []
    if conditions:
        counts = range(2 if chance is None else 1, MOST_LEVELS + 1)
        rows, names = with_levels(rows, conditions[0], levels, counts)
    rows, keys = rows.reset_index(drop=True), [*by, *conditions, *over]
    require_units(rows, over)
    if "time_ms" in rows and "time_ms" not in keys and rows.time_ms.nunique() > 1:
        notify("These rows are bins of time, and each counts as a trial. Group by time_ms.")
    thresholds = _thresholds(theta_abs, theta_rel)
    if measure:
        asked = [measure] if isinstance(measure, str) else measure
        measures = _measures(rows, asked, keys, thresholds)
    else:
        measures = _scores(rows, keys, thresholds)
        if chance is not None:
            del measures["threshold"]
    origins = [name for name in ("file", "child", "participant") if name in rows]
    labels = rows[[*dict.fromkeys([*keys, *origins])]]
    labels = labels.assign(**{"(word)": np.nan if "item" in over else named_words(rows)})
    groups = by if chance is None else list(dict.fromkeys([*by, *conditions]))
    further_rules = [name for name in measures if name in RULE_OF][1:]
    each = []
    for name, values in measures.items():
        value = f"{name} score" if name in labels else name
        scores = labels.loc[values.index].assign(**{value: values})
        scores = scores.sort_values(groups, kind="stable")
        if chance is None:
            pairs = _pairwise(scores, value, by, conditions[0], names, over=over, paired=paired)
            tests = pd.concat(pairs, ignore_index=True)
        else:
            tests = contrast(scores, value, by=groups, over=over, chance=chance, describe=True)
            tests[[*OF_WORDS, *OF_LEVELS]] = np.nan
        tests = _judged(tests, alpha, by).assign(rule=name)
        each.append(tests.assign(verdict="check") if name in further_rules else tests)
    table = pd.concat(each).sort_values(groups, kind="stable").reset_index(drop=True)
    first = [*groups, "rule", "n"]
    return table[[*first, *table.columns.drop(first)]]


def _scores_in_time(
    activations: pd.DataFrame, by: list[str], over: list[str], **thresholds: Any
) -> pd.DataFrame:
    if "time_ms" not in activations:
        raise InputError("There is no column time_ms. Give read_gaze a bin_ms, as in bin_ms=100.")
    return score(activations, by=[*by, "time_ms", *over], **thresholds)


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
        rule: `fuzzy`, `crisp`, or `threshold` at `theta_abs` and `theta_rel`.

    Returns:
        The `by` columns, `time_ms`, the score, and `low, high, n`. The score's column is named
        as in `score`: `fuzzy`, `crisp` or `correct`.
    """
    column = COLUMNS.get(checked("rule", rule, one_of(*COLUMNS, "correct")), rule)
    by = find_columns(activations, by)
    activations, over = with_units(activations, over, *by)
    scores = _scores_in_time(activations, by, over, **_thresholds(theta_abs, theta_rel))
    return mean_ci(scores, column, by=[*by, "time_ms"], over=over)


def onset_contingent(
    activations: pd.DataFrame,
    *,
    by: str | Sequence[str] = (),
    over: Over = None,
) -> pd.DataFrame:
    """Give the share of looking that has moved to the other picture, at each time.

    Children who know the word leave the distractor sooner than they leave the target. Trials that
    start on neither picture are left out. The arguments are those of `time_course`.

    Returns:
        The `by` columns, `first_look`, `time_ms`, `switched`, and `low, high, n`.
    """
    by = [*find_columns(activations, by), "first_look"]
    activations, over = with_units(activations, over, *by)
    rows = activations[activations.first_look.isin(["target", "distractor"])]
    if rows.empty:
        raise InputError("No trial starts on the target or the distractor.")
    scores = _scores_in_time(rows, by, over)
    scores["switched"] = scores.fuzzy.where(scores.first_look == "distractor", 1 - scores.fuzzy)
    return mean_ci(scores, "switched", by=[*by, "time_ms"], over=over)
