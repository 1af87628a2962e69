"""Real infants, put through the papers' analyses. Intervals resample children.

The default data are from Ferguson, Graf & Waxman (2014), as the eyetrackingR package has them.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._io import parameters as p
from .._io.parameters import option
from ..corpora.download import Source, fetch
from ..errors import InputError
from ..gaze.samples import TRIAL, count_looks, read_samples, usable
from ..scoring import responses
from .study import Study, Tables
from .variance import variance_components

CHILDREN = Source(
    "eyetrackingr/word_recognition.rda",
    "https://raw.githubusercontent.com/jwdink/eyetrackingR/"
    "de7e8efda3d4d81e32de2d2a44268ba96cf6947a/data/word_recognition.rda",
    "83eb1a1983880118462963c2a70339c3000aa1eabd32c08aa0ac7245948c0438",
)
ONSET_MS = 15_500
TARGETS = {
    **{f"Familiar{word}": "Animate" for word in ("Bird", "Cow", "Dog", "Horse")},
    **{f"Familiar{word}": "Inanimate" for word in ("Bottle", "Spoon")},
}
THRESHOLDS = tuple(step / 20 for step in range(10, 20))
TRACK_LOSS_RULES = (1.0, 0.5, 0.25)
N_TIME_BINS = 32


def bootstrap(trials: pd.DataFrame, measures: Sequence[str], n_resamples: int) -> pd.DataFrame:
    """Give each measure's mean over trials, with a 95% interval from resampling children."""
    rows = []
    for measure in measures:
        children = (
            trials.dropna(subset=measure).groupby("participant")[measure].agg(["sum", "count"])
        )
        if n := len(children):
            times = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), n_resamples)
            means = times @ children["sum"].to_numpy() / (times @ children["count"].to_numpy())
            low, high = np.quantile(means, [0.025, 0.975])
            rows.append([measure, trials[measure].mean(), low, high, children["count"].sum(), n])
    return pd.DataFrame(rows, columns=["measure", "mean", "low", "high", "n_trials", "n_children"])


@dataclass(frozen=True, kw_only=True)
class Infants(Study):
    name = "infants"

    gaze: str | None = option(
        None, p.optional(p.path), "Your own gaze file; the 28 children if unset"
    )
    onset_ms: float | None = option(
        None, p.optional(p.number()), "When the word starts; needed with your own file"
    )
    window_ms: Sequence[float] = option(
        (0.0, 5500.0), p.several(p.number(), length=2), "The window that is scored, from the onset"
    )
    baseline_ms: Sequence[float] = option(
        (-15500.0, 0.0), p.several(p.number(), length=2), "The window before the word"
    )
    max_track_loss: float = option(1.0, p.number(0, 1), "Exclude trials that lose a larger share")
    theta_abs: float = option(0.7, p.number(0, 1), "The threshold")
    targets: Mapping[str, str] | None = option(
        None, p.optional(p.pairs(p.text)), "The picture that each item names"
    )
    columns: Mapping[str, str] | None = option(
        None, p.optional(p.pairs(p.text)), "Your own column names, by role"
    )
    n_resamples: int = option(2000, p.whole(100, 100_000), "Bootstrap resamples of the children")

    def samples(self) -> pd.DataFrame:
        if self.gaze is None:
            onset_ms = ONSET_MS if self.onset_ms is None else self.onset_ms
            return read_samples(fetch(CHILDREN), onset_ms=onset_ms, targets=self.targets or TARGETS)
        if self.onset_ms is None:
            raise InputError("Give onset_ms with your own gaze file. In Peekbank's layout it is 0.")
        return read_samples(
            self.gaze, onset_ms=self.onset_ms, targets=self.targets, columns=self.columns
        )

    def _scored(
        self, trials: pd.DataFrame, max_track_loss: float, theta_abs: float
    ) -> pd.DataFrame:
        """Score the usable trials by every rule, raw and against their own baseline."""
        trials = trials[usable(trials, max_track_loss)]
        if trials.empty:
            raise InputError("No trial is left. Raise max_track_loss, or move the window.")
        trials = trials.assign(n_looks=trials.act_target + trials.act_distractor)
        rows = responses(trials, theta_abs=theta_abs).rename(columns={"target_share": "fuzzy"})
        corrected = rows.fuzzy - rows.baseline
        return rows.assign(
            incorrect=(rows.outcome == "incorrect") * 1,
            undecided=(rows.outcome == "undecided") * 1,
            corrected=corrected,
            increased=(corrected > 0).astype(float).where(corrected.notna()),
        )

    def _means(self, rows: pd.DataFrame, measures: Sequence[str], **labels: Any) -> pd.DataFrame:
        return bootstrap(rows, measures, self.n_resamples).assign(**labels)

    def _time_course(self, samples: pd.DataFrame, kept: pd.DataFrame) -> pd.DataFrame:
        start, end = self.window_ms
        edges = np.linspace(start - (end - start) / 3, end, N_TIME_BINS + 1)
        looks = samples[samples.look.isin(["target", "distractor"])].merge(kept[TRIAL])
        time_ms = pd.cut(looks.time_ms, edges, right=False, labels=(edges[:-1] + edges[1:]) / 2)
        looks = looks.assign(time_ms=time_ms.astype(float), fuzzy=looks.look == "target")
        bins = looks.groupby(["time_ms", *TRIAL], as_index=False).fuzzy.mean()
        bins["crisp"] = (bins.fuzzy > 0.5) * 1
        return pd.concat(
            self._means(rows, ["crisp", "fuzzy"], time_ms=time)
            for time, rows in bins.groupby("time_ms")
        )

    def compute(self) -> Tables:
        everything = self.samples()
        samples = everything[[*TRIAL, "time_ms", "look"]]
        baseline = np.nan
        if samples.time_ms.between(*self.baseline_ms, inclusive="left").any():
            before = count_looks(samples, self.baseline_ms)
            baseline = before.act_target / (before.act_target + before.act_distractor)
        trials = count_looks(samples, self.window_ms).assign(baseline=baseline)
        kept = self._scored(trials, self.max_track_loss, self.theta_abs)
        main = ["crisp", "fuzzy", "correct", "baseline", "corrected", "increased"]
        outcomes = ["correct", "incorrect", "undecided"]

        start, end = self.window_ms
        windows = []
        for fifths, rule in itertools.product(range(1, 6), TRACK_LOSS_RULES):
            stop = start + (end - start) * fifths / 5
            if samples.time_ms.between(start, stop, inclusive="left").any():
                shorter = count_looks(samples, (start, stop)).assign(baseline=baseline)
                if usable(shorter, rule).any():
                    rows = self._scored(shorter, rule, self.theta_abs)
                    windows.append(self._means(rows, main, end_ms=stop, max_track_loss=rule))

        ages = (
            everything.groupby("participant").Age.first()
            if self.gaze is None
            else pd.Series([np.nan])
        )
        # An empirical logit: half a sample is added to each picture, so that it stays finite.
        logits = np.log((kept.fuzzy * kept.n_looks + 0.5) / ((1 - kept.fuzzy) * kept.n_looks + 0.5))
        n_planned = trials.participant.nunique() * trials.groupby("participant").size().max()
        about = {
            "n_recorded": len(trials),
            "n_without_looks": (~usable(trials)).sum(),
            "n_trials": len(kept),
            "n_children": kept.participant.nunique(),
            "n_items": kept["item"].nunique(),
            "youngest": ages.min(),
            "oldest": ages.max(),
            "trial_loss": 1 - len(kept) / n_planned,
            **variance_components(logits, kept.participant, kept["item"]),
        }
        tables = {
            "about": pd.DataFrame([about]),
            "overall": self._means(kept, [*main, *outcomes[1:]]),
            "thresholds": pd.concat(
                self._means(self._scored(trials, self.max_track_loss, t), outcomes, theta_abs=t)
                for t in THRESHOLDS
            ),
            "words": pd.concat(
                self._means(rows, main, item=item) for item, rows in kept.groupby("item")
            ),
            "children": kept.groupby("participant", as_index=False)[main].mean(),
            "time_course": self._time_course(samples, kept),
            "windows": pd.concat(windows),
        }
        return {name: table.reset_index(drop=True) for name, table in tables.items()}
