"""Score looks by rules. A rule is a function of the looks and a window.

It gives a number for each trial, on any scale, or NaN for no response.
"""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..checks import checked, number, several
from ..errors import InputError, notify, suggest
from ..files.headers import find_column
from ..files.names import making_room
from ..files.plugins import blamed, imported
from ..model.rules import crisp, fuzzy, threshold
from .looks import Looks, altered, checked_window, require_samples, unusable
from .options import TableOptions, Window

Rule: TypeAlias = Callable[[Looks, Window], Any]
Rules: TypeAlias = str | Rule | Sequence[str | Rule] | Mapping[str, str | Rule]


def _on_samples(score: Callable[[np.ndarray], np.ndarray]) -> Rule:
    """Make a rule that scores each trial's samples on the target and on the distractor."""

    def rule(looks: Looks, window_ms: Window) -> np.ndarray:
        counts = np.column_stack([looks.n_samples(x, *window_ms) for x in ("target", "distractor")])
        return np.where(counts.any(axis=1), score(counts), np.nan)

    return rule


def baseline(looks: Looks, window_ms: Window) -> pd.Series:
    before = altered(looks, include_end=False).share(*looks.baseline_ms)  # it may adjoin the window
    return looks.share(*window_ms) - before


def yoked(looks: Looks, window_ms: Window) -> pd.Series:
    """Give the looking at a picture when it is named, minus that when its partner is."""
    if not (distractor := find_column(looks.trials, "distractor")):
        raise InputError("The rule yoked needs each trial's two pictures: item, and distractor.")
    share = looks.share(*window_ms).where(looks.track_loss(*window_ms) <= looks.max_track_loss)
    trials = looks.trials.filter(["participant", "condition", "excluded"]).astype(str).fillna("")
    named, other = (looks.trials[x].astype(str).str.casefold() for x in ("item", distractor))
    own, turned = trials.assign(a=named, b=other), trials.assign(a=other, b=named)
    means = own.assign(share=share.where(named != other)).groupby(list(own)).share.mean()
    return share - (1 - turned.join(means, on=list(own)).share)


def _reaction(column: str, looks: Looks, window_ms: Window) -> pd.Series:
    times = looks.reactions(window_ms)[column]
    return times.where(times.between(*window_ms, inclusive="both" if looks.include_end else "left"))


@functools.cache
def _built_in(theta_abs: float) -> dict[str, Rule]:
    """Give the rules that have names. The first three are the model's."""
    return {
        "crisp": _on_samples(lambda n: crisp(n, target=0)),
        "fuzzy": _on_samples(lambda n: fuzzy(n, target=0)),
        "threshold": _on_samples(lambda n: threshold(n, target=0, theta_abs=theta_abs).correct),
        "logit": _on_samples(lambda n: np.log((n[:, 0] + 0.5) / (n[:, 1] + 0.5))),
        "baseline": baseline,
        "yoked": yoked,
        "rt": functools.partial(_reaction, "rt_ms"),
        "shift": functools.partial(_reaction, "shift_ms"),
    }


def _found(rule: Any, theta_abs: float) -> tuple[str, Rule]:
    """Give a rule's usual name, and its function."""
    if callable(rule):
        return getattr(rule, "__name__", "<lambda>"), rule
    if not isinstance(rule, str):
        raise InputError(f"A rule is a function or a name, and {rule!r} is neither.")
    if ":" in rule:
        if not callable(function := imported(f"The rule {rule}", rule.strip())):
            raise InputError(f"The rule {rule} must be a function of the looks and a window.")
        return rule.partition(":")[2].strip(), function
    name, built_in = rule.strip().lower(), _built_in(theta_abs)
    if own_level := re.fullmatch(r"threshold +(.+)", name):
        level = checked(f"The level of {rule!r}", own_level[1], number(0, 1))
        return f"threshold {level:g}", _built_in(level)["threshold"]
    if name not in built_in:
        raise InputError(
            f"There is no rule {rule!r}. {suggest(rule, built_in)} Give your own as "
            "module:function."
        )
    return name, built_in[name]


def find_rules(rules: Rules, theta_abs: float) -> dict[str, Rule]:
    """Give each rule's function, by the name that its scores get."""
    theta_abs = checked("theta_abs", theta_abs, number(0, 1))
    if isinstance(rules, Mapping) and rules:
        return {str(name): _found(rule, theta_abs)[1] for name, rule in rules.items()}
    found: dict[str, Rule] = {}
    for rule in checked("rules", rules, several(lambda rule: rule)):
        name, function = _found(rule, theta_abs)
        if found.setdefault(name, function) != function:
            raise InputError(
                f"Two rules would both be called {name!r}. Rename one, or in Python give a "
                "mapping from names to rules."
            )
    return found


def apply_rule(name: str, rule: Rule, looks: Looks, window: Window) -> np.ndarray:
    """Run a rule, and refuse anything but a finite number or NaN for each trial."""
    with blamed(f"The rule {name}", f"from {window[0]:g} to {window[1]:g} ms"):
        given = rule(looks, window)
    wanted = f"It must give a number for each of the {len(looks):,} trials, or NaN for no response."
    shape = getattr(given, "shape", (len(given),) if isinstance(given, list | tuple) else ())
    if shape != (len(looks),):
        what = f"{' by '.join(map(str, shape))} values" if shape else repr(given)[:60]
        raise InputError(f"The rule {name} gave {what}. {wanted}")
    scores = pd.Series(given).sort_index(kind="stable")
    if not scores.index.equals(looks.trials.index):
        raise InputError(f"The rule {name} gave a Series whose index is not that of looks.trials.")
    try:
        values = scores.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(f"The rule {name} gave values that are no numbers. {wanted}") from None
    if n_infinite := np.isinf(values).sum():
        raise InputError(
            f"The rule {name} gave an infinity for {n_infinite:,} trials. Does it divide by 0, or "
            f"take the log of 0? {wanted}"
        )
    return values


def notify_of_unscored(scores: pd.DataFrame, window: Window) -> None:
    for name in scores.columns[scores.isna().all()]:
        notify(f"The rule {name} scores no trial from {window[0]:g} to {window[1]:g} ms.")


def scores_by_rule(looks: Looks, rules: Mapping[str, Rule], window: Window) -> pd.DataFrame:
    """Give a column for each rule, which is NaN where a trial has no score or is not usable."""
    require_samples(looks, *window)
    _, *others = unusable(looks, window)  # a rule may score no look
    scores = pd.DataFrame({name: apply_rule(name, x, looks, window) for name, x in rules.items()})
    notify_of_unscored(scores, window)
    scores.loc[np.any([reason.is_out for reason in others], axis=0)] = np.nan
    return scores


def score_trials(
    looks: Looks,
    rules: Rules = ("fuzzy", "crisp", "threshold"),
    *,
    window_ms: Sequence[float],
    theta_abs: float = TableOptions.theta_abs,
) -> pd.DataFrame:
    """Score each trial by each rule, for `stats` and `plot`.

    Args:
        looks: From `Looks.read`.
        rules: Each is a function of the looks and the window, `module:function`, or a name:
            `fuzzy`, `crisp`, `threshold`, `logit`, `baseline`, `yoked`, `rt` or `shift`. To choose
            what the `rule` column calls them, give a mapping from names to those.
        window_ms: Start and end, counted from the word's onset.
        theta_abs: The share of looking that `threshold` needs. `"threshold 0.8"` has its own.

    Returns:
        The columns of `looks.trials`, `rule` and `score`. A trial has no row where the rule gives
        NaN, and none at all if it loses more of the window than `looks.max_track_loss`, or if
        its child has too few usable trials.

    >>> samples = pd.DataFrame({"participant": "anna", "trial": 1, "time_ms": [0, 100, 200, 300]})
    >>> samples["look"] = ["distractor", "target", "target", "target"]
    >>> def late(looks, window_ms):
    ...     return looks.share(window_ms[0] + 100, window_ms[1])
    >>> looks = Looks.read(samples, onset_ms=0)
    >>> score_trials(looks, ["fuzzy", "rt", late], window_ms=(0, 400))[["rule", "score"]]
        rule   score
    0  fuzzy    0.75
    1     rt  100.00
    2   late    1.00
    """
    if not isinstance(looks, Looks):
        raise InputError(
            "score_trials takes what Looks.read gives. For a table of activations, use "
            "by_rule(score(...))."
        )
    window, functions = checked_window(window_ms), find_rules(rules, theta_abs)
    if not len(looks):
        raise InputError("There is no trial to score. Were they all excluded?")
    trials = making_room(looks.trials, ["rule", "score"])
    scores = scores_by_rule(looks, functions, window)
    tables = (trials.assign(rule=name, score=x)[x.notna()] for name, x in scores.items())
    return pd.concat(tables, ignore_index=True)
