"""Run the steps of a study's analysis, each of which gives tables of its record."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd

from ... import stats
from ...errors import Notice, notify, refuse
from ...files.cells import Table
from ...prose import listing
from ...scores.scoring import score
from ...scores.units import find_columns, n_apart
from ...stats.analyses import compare, onset_contingent, time_course
from ...stats.levels import correlate, describe
from ...stats.robustness import is_in, nearby_windows
from ..looks import Looks, altered, trial_table
from ..options import Gaze, Reading, Window
from ..rules import scores_by_rule
from .plan import Plan, plan_and_reading
from .record import Study
from .results import TOGETHER
from .sample import Sample, choose

_LOOKING = ["act_target", "act_distractor", "track_loss", "first_look"]
_KEPT = ["age_months", *_LOOKING, "rt_ms", "shift_ms", "gap_ms"]
_CELL = ["participant", "condition"]


def _chance(sample: Sample, plan: Plan, scores: pd.DataFrame, window: Window) -> pd.DataFrame:
    """Give any rule's chance level: halfway to what the child scores with the pictures swapped."""
    swapped = sample.labels.join(scores_by_rule(sample.looks.swapped(), plan.functions, window))
    own, other = (x.groupby(_CELL)[[*plan.functions]].transform("mean") for x in (scores, swapped))
    return (own + other) / 2


def _trials(sample: Sample, plan: Plan, before: Window) -> pd.DataFrame:
    """Keep only what the analysis uses: a sheet may hold birthdays, or notes on health."""
    rows = sample.looks.activations(plan.window_ms)
    taken = {*sample.labels, *_KEPT, *(plan.correlate or ())} & set(plan.functions)
    refuse(f"The rule {name} is named like a column. Rename it." for name in taken)
    scores = scores_by_rule(sample.looks, plan.functions, plan.window_ms)
    trials = sample.labels.join([scores, rows.filter(_KEPT)])
    trials["before_word"] = sample.looks.share(before[0], before[1] - 0.01)  # never its end's frame
    trials["is_timed"] = trials[plan.rt_measure].between(*plan.rt_range_ms)
    if plan.max_gap_ms is not None:
        trials["is_timed"] &= trials.gap_ms <= plan.max_gap_ms
    asked = {name: find_columns(rows, name)[0] for name in plan.correlate or ()}
    refuse(f"correlate takes measures, not {x}." for x in asked if x in {*sample.labels, "child"})
    table = Table(rows, "correlate")
    numbers = {name: table.numbers(column) for name, column in asked.items()}
    refuse(table.faults)
    return trials.assign(**numbers)


def _checks(sample: Sample, plan: Plan, design: dict[str, Any]) -> tuple[pd.DataFrame, ...]:
    """Repeat the planned tests under each rule and in nearby windows, and compare effect sizes."""
    rules, labels, tables = list(plan.functions), sample.labels.drop(columns="item"), {}
    for window in nearby_windows(plan.window_ms, sample.looks.span_ms[1]):
        rows = labels.join(scores_by_rule(sample.looks, plan.functions, window))
        tables[window] = rows.assign(start_ms=window[0], end_ms=window[1])
        if window == plan.window_ms:  # a rule that falls as looking rises is turned round
            signs = rows[rules].corr().fuzzy.lt(0).map({True: -1, False: 1})
        if not design:
            tables[window][rules] -= _chance(sample, plan, rows, window)
    every, by = pd.concat(tables.values()), ["start_ms", "end_ms"]
    checks = compare(every, by=by, measure=rules, **(design or {"chance": 0}))

    scores = tables[plan.window_ms].melt(_CELL, rules, "rule", "score")
    scores["score"] *= scores.rule.map(signs)
    if not design:
        scores = pd.concat([scores, scores.assign(condition=TOGETHER, score=0 * scores.score)])
    pair = [*sample.levels, TOGETHER][:2]
    options: Any = {"between": "condition", "levels": pair, "paired": design.get("paired")}
    gaps = stats.effect_gaps(scores, against=rules[0], level=1 - plan.alpha, **options)
    return checks.assign(sign=checks.rule.map(signs)).drop(columns="verdict"), gaps


def _in_time(sample: Sample, plan: Plan, start: float, design: Any) -> dict[str, pd.DataFrame]:
    """Give the time course, the curves from each first look, and with a design the cluster test."""
    span = start, plan.window_ms[1] + 1000
    bins = trial_table(altered(sample.looks, max_track_loss=1), span, plan.bin_ms, {})
    bins = bins[["keyword", "time_ms", *_LOOKING]].join(sample.labels).reset_index(drop=True)
    later = bins[bins.time_ms > 0]
    switches = pd.DataFrame(columns=["condition", "first_look", "time_ms", "switched", "n"])
    if later.first_look.isin(["target", "distractor"]).any():
        switches = onset_contingent(later, by="condition")
    clusters = pd.DataFrame(columns=["start", "end", "sum_t", "p", "n", "test"])
    if design:
        clusters = stats.cluster_test(score(later, by=[*_CELL, "time_ms"]), "fuzzy", **design)
    course = time_course(bins, by="condition")
    return {"time_course": course, "switches": switches, "clusters": clusters}


def _exclusions(sample: Sample, plan: Plan, reading: Reading) -> pd.DataFrame:
    """Count each step. The values in `exclude` may be IDs or diagnoses: only limits are told."""
    steps = pd.DataFrame(sample.steps)
    steps["lost"] = [", ".join(names) * plan.show_ids for names in steps.lost]
    for row, reason in steps.reason[(steps.setting == "exclude") & (not plan.show_ids)].items():
        column = next((x for x, _ in reading.exclude if reason.startswith(f"{x} is ")), "a column")
        if not re.fullmatch(r"([<>]=? *-?[\d.]+( or )?)+", reason.removeprefix(f"{column} is ")):
            steps.loc[row, "reason"] = f"{column} met the criterion for exclusion"
    return steps[(steps.n_trials > 0) | (steps.index == 0)].reset_index(drop=True)


def _numbered(trials: pd.DataFrame) -> pd.DataFrame:
    """Number the children, their visits and their trials, with no gap where one was excluded."""
    number, names = pd.factorize(trials.participant)
    key = ", ".join(f"{n} is {name}" for n, name in enumerate(names, 1))
    notify(f"The results number the children, and leave out this key: {key}.")
    visit = trials.groupby(number).visit.transform(lambda visits: pd.factorize(visits)[0] + 1)
    trial = trials.groupby([number, visit]).cumcount() + 1
    item = trials["item"].mask(trials["item"] == trials.trial.astype(str))
    return trials.assign(participant=number + 1, visit=visit, trial=trial, item=item)


def _tables(sample: Sample, plan: Plan, reading: Reading) -> dict[str, pd.DataFrame]:
    first_ms, last_ms = sample.looks.span_ms
    first_bin_ms = -(min(1000, max(0, -first_ms)) // plan.bin_ms) * plan.bin_ms
    before: Any = reading.baseline_ms or (first_bin_ms, 0)
    trials, rule, rt = _trials(sample, plan, before), next(iter(plan.functions)), plan.rt_measure
    rows = trials.assign(**{rt: trials[rt].where(trials.is_timed)}).drop(columns="trial")
    rows = pd.concat(rows[rows.condition == level] for level in sample.levels)
    measures = [rule, rt] if trials.is_timed.any() else [rule]
    design: dict[str, Any] = {}  # with one level, the tests are against chance
    comparisons = pd.DataFrame(columns=["rule", "test", "p", "p_holm", "n_words", "verdict"])
    if len(sample.levels) > 1:
        design = {"between": "condition", "levels": [*sample.levels], "paired": plan.paired}
        comparisons = compare(rows, measure=measures, alpha=plan.alpha, **design)
    with warnings.catch_warnings(action="ignore", category=Notice):  # they would only repeat
        chance = _chance(sample, plan, rows, plan.window_ms)[rule]
        chances = {rule: chance, rt: np.nan, "before_word": 0.5}
        means = [describe(rows, name, level, plan.alpha) for name, level in chances.items()]
        groups = rows
        if design and (comparisons.test == "paired").all():
            groups = rows.assign(condition=TOGETHER)
            means += [describe(groups, name, chances[name], plan.alpha) for name in measures]
        checks, gaps = _checks(sample, plan, design)
        usual = checks[is_in(checks, plan.window_ms) & (checks.rule == "fuzzy")].iloc[0]
        pair = {"levels": [*sample.levels][:2], "paired": usual.test == "paired" or plan.paired}
        curves = design | pair if design else {"chance": 0.5}
        in_time = _in_time(sample, plan, first_bin_ms, pd.notna(usual.p) and curves)
    facts = {"first_ms": first_ms, "last_ms": last_ms, "has_cluster_test": pd.notna(usual.p)}
    facts |= {"before_start_ms": before[0], "before_end_ms": before[1]}
    facts["trials_run_on"] = sample.looks.runs_on
    facts["n_visits_apart"] = n_apart(rows, "condition", ["participant"], "visit")
    levels = {"condition": [*sample.levels], "pools": map(listing, sample.levels.values())}
    return in_time | {
        "facts": pd.DataFrame([facts]),
        "levels": pd.DataFrame(levels),
        "exclusions": _exclusions(sample, plan, reading),
        "trials": trials if plan.show_ids else _numbered(trials),
        "means": pd.concat(means, ignore_index=True),
        "comparisons": comparisons,
        "correlations": correlate(groups, plan.correlate or (), measures, plan.alpha),
        "checks": checks,
        "gaps": gaps,
    }


def analyse_study(gaze: Gaze, **settings: Any) -> Study:
    """Analyse a looking-while-listening study, and give the record of what ran.

    Its tables and its text hold no ID and no free text from a file, unless `show_ids` is true.
    Notices and errors do quote them, since those are for you alone.

    Args:
        gaze: Files, datasets or a DataFrame, as for `Looks.read`.
        settings: The parameters of the chapter `your-infants`: the options of `Looks.read`, and
            those of the analysis, such as `window_ms`, `levels` and `rule`. None means unset.

    >>> import itertools
    >>> rows = itertools.product(range(6), range(2), range(0, 2000, 100))
    >>> samples = pd.DataFrame(rows, columns=["participant", "trial", "time_ms"])
    >>> has_turned = samples.time_ms > 400 + 100 * samples.participant
    >>> samples["look"] = np.where(has_turned, "target", "distractor")
    >>> analyse_study(samples, onset_ms=0).means.verdict[0]
    'significant'
    """
    plan, reading = plan_and_reading(settings)
    sample = choose(Looks(gaze, reading), plan)
    return Study(settings=settings, **_tables(sample, plan, reading))
