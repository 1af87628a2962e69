"""Planning a study: the power of each scoring rule, by simulating two groups of infants.

On a two-picture trial, the logit of the target's share is a baseline, plus the effect in one
group, plus normal terms for the child, the item and the trial. Both groups see the same items.
Trials are lost at random. The test is Welch's, two-sided, on the infants' mean scores.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from .._io import parameters as p
from .._io.parameters import option
from ..errors import progress
from .infants import Infants
from .study import Study, Tables
from .talkers import Talkers, talker_effects

_STUDIES_AT_ONCE = 200
ESTIMATED = ("mean_logit", "child_sd", "item_sd", "trial_sd", "trial_loss")


def _estimated(low: float, high: float, doc: str) -> Any:
    return option(None, p.optional(p.number(low, high)), f"{doc}; from the real children if unset")


def trial_scores(shares: np.ndarray, theta_abs: float) -> dict[str, np.ndarray]:
    """Score the target's shares on two-picture trials, as `score` does, but as plain arrays."""
    crisp = shares > 0.5
    return {"crisp": crisp, "fuzzy": shares, "threshold": crisp & (shares >= theta_abs)}


def _welch_p(means: np.ndarray) -> np.ndarray:
    """Test 2 x studies x infants, in which an infant with no trial left is NaN."""
    means = np.ma.masked_invalid(means)
    parts = means.mean(2), means.std(2, ddof=1), means.count(2)
    first, second = (
        [np.ma.filled(part[g].astype(float), np.nan) for part in parts] for g in (0, 1)
    )
    return stats.ttest_ind_from_stats(*first, *second, equal_var=False).pvalue


@dataclass(frozen=True, kw_only=True)
class Power(Study):
    name = "power"

    effect_logit: float = option(0.5, p.number(-10, 10), "The difference between the groups")
    mean_logit: float | None = _estimated(-10, 10, "The lower group's mean")
    child_sd: float | None = _estimated(0, 10, "Standard deviation between children")
    item_sd: float | None = _estimated(0, 10, "Standard deviation between items")
    trial_sd: float | None = _estimated(0, 10, "Standard deviation between trials")
    trial_loss: float | None = _estimated(0, 0.95, "Share of trials lost")
    n_infants: Sequence[int] = option(
        (8, 16, 32, 64, 128, 256, 512), p.several(p.whole(3, 1000)), "Infants in each group"
    )
    n_trials: Sequence[int] = option((4, 8, 16, 32), p.several(p.whole(1, 100)), "Trials an infant")
    theta_abs: float = option(0.7, p.number(0.5, 1), "The threshold of the third rule")
    alpha: float = option(0.05, p.number(1e-6, 0.5), "The significance level")
    n_studies: int = option(4000, p.whole(100, 1_000_000), "Simulated studies in each cell")

    def assumptions(self) -> dict[str, float]:
        """Fill what the user left unset from the stored studies of the children and the model."""
        children = Infants.stored()["about"].iloc[0]
        talkers = talker_effects(Talkers.stored()["learners"], "logit").set_index("corpus")["mean"]
        given = {name: getattr(self, name) for name in ESTIMATED}
        return {
            "effect_logit": self.effect_logit,
            **{name: children[name] if value is None else value for name, value in given.items()},
            "model_effect_logit": talkers["caregiver-y2"],
        }

    def _cell(self, given: dict[str, float], n_infants: int, n_trials: int) -> pd.DataFrame:
        rng, rows = np.random.default_rng([n_infants, n_trials]), []
        effects = {
            "false_positives": 0.0,
            "power": given["effect_logit"],
            "model_power": given["model_effect_logit"],
        }
        for start in range(0, self.n_studies, _STUDIES_AT_ONCE):
            n_studies = min(_STUDIES_AT_ONCE, self.n_studies - start)
            shape = 2, n_studies, n_infants, n_trials
            logits = rng.normal(given["mean_logit"], given["trial_sd"], shape)
            logits += rng.normal(0, given["child_sd"], (2, n_studies, n_infants, 1))
            logits += rng.normal(0, given["item_sd"], (n_studies, 1, n_trials))
            kept = rng.random(shape) >= given["trial_loss"]
            for outcome, effect in effects.items():
                shares = special.expit(logits + np.reshape([0, effect], (2, 1, 1, 1)))
                for rule, scores in trial_scores(shares, self.theta_abs).items():
                    with np.errstate(invalid="ignore", divide="ignore"):
                        p_values = _welch_p((scores * kept).sum(3) / kept.sum(3))
                    rows.append([rule, outcome, (p_values < self.alpha).sum() / self.n_studies])
        table = pd.DataFrame(rows, columns=["rule", "outcome", "share"])
        table = table.pivot_table("share", "rule", "outcome", "sum").rename_axis(columns=None)
        return table.reset_index().assign(n_infants=n_infants, n_trials=n_trials)

    def compute(self) -> Tables:
        given, cells = self.assumptions(), list(itertools.product(self.n_infants, self.n_trials))
        power = [self._cell(given, *cell) for cell in progress(cells, "Simulating")]
        return {"assumptions": pd.DataFrame([given]), "cells": pd.concat(power, ignore_index=True)}
