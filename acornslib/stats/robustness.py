"""Say whether a planned test's finding holds under other scoring rules and in other windows.

`checks` are rows of `compare`, grouped by each window's `start_ms` and `end_ms`. Their `sign` is -1
for a rule under which less is better. `gaps` are from `effect_gaps`.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ..prose import counted, escape, listing


def nearby_windows(window: tuple[float, float], last_ms: float) -> list[tuple[float, float]]:
    """List a window and its neighbours, as far as data that end at `last_ms` allow."""
    start, end = window
    ends = [x for x in np.add(end, [-500, 0, 500, 1000, 2000]) if x <= last_ms + 100 or x == end]
    windows = itertools.product([start, start + 300], ends)
    return [(a, b) for a, b in windows if (a, b) == window or min(b, last_ms + 100) - a >= 500]


def is_in(checks: pd.DataFrame, window: Sequence[float]) -> pd.Series:
    return (checks.start_ms == window[0]) & (checks.end_ms == window[1])


def _agreement(
    checks: pd.DataFrame, rule: str, window: Sequence[float], alpha: float
) -> tuple[bool, pd.Series, pd.Series]:
    """Tell if an effect was found, and whether each other rule and window with a test agrees."""
    checks = checks.dropna(subset="p")
    found = np.sign(checks.difference * checks.sign) * (checks.p_holm < alpha)
    in_window, by_rule = is_in(checks, window), checks.rule == rule
    pairs = found.where(in_window & by_rule).groupby(
        [checks.level_first, checks.level_second], dropna=False
    )
    expected = pairs.transform("max")
    has_effect = bool(expected.any())
    agrees = (found == expected)[expected.abs() >= has_effect]  # the pairs that differed, if any
    rules = agrees[in_window & ~by_rule].groupby(checks.rule, sort=False).all()
    windows = agrees[by_rule & ~in_window].groupby([checks.start_ms, checks.end_ms]).all()
    return has_effect, rules, windows


def robustness(
    checks: pd.DataFrame, gaps: pd.DataFrame, rule: str, window: Sequence[float], alpha: float
) -> Iterator[str]:
    """Write the sentences on the test that was planned with `rule` and `window`."""
    has_effect, rules, windows = _agreement(checks, rule, window, alpha)
    if not has_effect:
        n, n_found = len(rules) + len(windows), (~rules).sum() + (~windows).sum()
        if n:
            checks = counted(n, "check")
            yield f"Of {checks} by another rule or window, {n_found or 'none'} found an effect."
        if n_found:
            yield "Only the planned test counts, since trying several inflates false positives."
        return
    if rules.any():
        yield f"The effect was also significant under {counted(rules.sum(), 'other scoring rule')}."
    if not rules.all():
        yield f"The effect was not found under {escape(listing(rules.index[~rules]))} scoring."
    gaps = gaps.query("low > 0 or high < 0")
    if apart := [escape(name) for name in gaps.rule if name in rules]:
        yield f"**Its size depended on the rule,** and differed under {listing(apart)} scoring."
    elif not rules.all():
        yield "That does not show that the rule matters: no effect size clearly differed."
    if len(windows):
        others = counted(len(windows), "other window")
        is_lost = windows.mean() < 0.5
        lead = "**The effect was lost in most other windows:** it" if is_lost else "the effect"
        yield f"{lead} held in {windows.sum() or 'none'} of {others}."
