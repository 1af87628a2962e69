"""Real infants."""

import math
from pathlib import Path

import altair as alt
import pandas as pd

from ..._io.tables import select
from ...studies.infants import TARGETS, Infants
from .. import charts
from ..charts import Chart, Measure, Palette
from ..text import Estimate, decimal, escape, listing, percent, table

_TWO_RULES = Palette("Scoring rule", ["crisp", "fuzzy"])
MAX_ROWS = 60


class Looking:
    """The study's tables, as charts and sentences."""

    def __init__(self, study: Infants) -> None:
        self.study, self.tables = study, study.results()
        self.about = self.tables["about"].to_dict("records")[0]
        who = Path(study.gaze).name if study.gaze else "Ferguson, Graf & Waxman (2014)"
        self.source = f"{self.about['n_children']} children: {who}."
        self._intervals = f"{self.source} Means over trials; 95% intervals resample children."

    def overall(self, measure: str) -> Estimate:
        return Estimate.row(select(self.tables["overall"], measure=measure))

    def who(self) -> str:
        about = self.about
        ages = (
            ""
            if self.study.gaze
            else f" They were {about['youngest']:.0f} to {about['oldest']:.0f} months old."
        )
        n_lossy = about["n_recorded"] - about["n_trials"] - about["n_without_looks"]
        return (
            f"**Data:** {escape(self.source)}{ages} Of {about['n_recorded']} trials, "
            f"{about['n_without_looks']} "
            f"had no look at either picture and {n_lossy} lost too much track, which leaves "
            f"{about['n_trials']}."
        )

    def summary(self) -> str:
        meanings = {
            "crisp": "Crisp: trials with more looking at the target",
            "fuzzy": "Fuzzy: the target's share of looking",
            "correct": f"Correct, at a threshold of {self.study.theta_abs:g}",
            "incorrect": "Incorrect, at that threshold",
            "undecided": "Undecided, at that threshold",
            "baseline": "Baseline: the target's share before the word",
            "increased": "Corrected crisp: trials in which that share rose",
        }
        rows = [[meaning, self.overall(measure).full] for measure, meaning in meanings.items()]
        rows.append(
            ["Corrected fuzzy: the share after, less before", self.overall("corrected").points]
        )
        return table(["Score", "Mean (95% interval)"], rows)

    def _series(self, name: str, **columns: str) -> pd.DataFrame:
        return self.tables[name].rename(columns={"measure": "series", **columns})

    def threshold_chart(self) -> Chart:
        chart = charts.lines(
            self._series("thresholds", theta_abs="x"),
            charts.axis("Least share of looking that the winner needs", zero=False),
            Measure("Trials"),
            charts.OUTCOMES,
        )
        return charts.finish(
            chart,
            "Raising the threshold",
            self._intervals,
            "Correct, undecided and incorrect trials as the threshold rises.",
        )

    def word_chart(self) -> Chart:
        words = self._series("words", item="row")
        order = (
            select(words, series="fuzzy")
            .sort_values("mean", ascending=False, kind="stable")
            .row.head(MAX_ROWS)
        )
        words = words.set_index("row").loc[order].reset_index()
        palette = Palette("Score", ["crisp", "fuzzy", "baseline", "corrected"])
        panels = {
            "Raw": charts.dots(
                select(words, series=palette.names[:3]), Measure("Score", 0.5), palette
            )
        }
        if len(corrected := select(words, series="corrected")):
            gain = Measure.difference("Share after, less before", corrected)
            panels["Corrected for looking before the word"] = charts.dots(corrected, gain, palette)
        alt_text = "Each word's crisp, fuzzy and baseline score, and its gain over the baseline."
        return charts.finish(
            charts.panels(panels, height=None), "Word by word", self._intervals, alt_text
        )

    def preference(self) -> str:
        """Describe the default children's preference, whose pictures are known."""
        if self.study.gaze:
            return ""
        baselines = select(self.tables["words"], measure="baseline")
        means = baselines.groupby(baselines["item"].map(TARGETS))["mean"].mean()
        return (
            f"Before the word, a target gets {percent(means.get('Animate', math.nan))} of "
            "the looking "
            f"if it is an animal, and {percent(means.get('Inanimate', math.nan))} if it "
            "is an object."
        )

    def word_findings(self) -> str:
        means = self.tables["words"].pivot(index="item", columns="measure", values="mean")
        if "corrected" not in means or len(means) < 3:
            return "Comparing the rankings needs three words, and samples before the word."
        raw, corrected = (
            listing(map(escape, means[m].sort_values(ascending=False, kind="stable").index[:3]))
            for m in ("fuzzy", "corrected")
        )
        rho = means.fuzzy.corr(means.corrected, method="spearman")
        return (
            f"By their raw share, the top words are {raw}. Corrected, they are "
            f"{corrected}. The rank "
            f"correlation of the two orders is {decimal(rho, 2)}, over {len(means)} words."
        )

    def child_chart(self) -> Chart:
        children = self.tables["children"].head(charts.MAX_ROWS)
        fuzzy, crisp = Measure("Fuzzy", 0.5), Measure("Crisp", 0.5)
        tips = [
            "participant:N",
            *(alt.Tooltip(f"{m}:Q", format=".0%") for m in ("crisp", "fuzzy", "corrected")),
        ]
        points = alt.Chart(children).mark_circle(
            size=70, color=charts.OTHER_COLOURS[0], opacity=0.7
        )
        points = points.encode(
            fuzzy.channel(alt.X, "fuzzy"), crisp.channel(alt.Y, "crisp"), tooltip=tips
        )
        chart = alt.layer(*fuzzy.null_line(alt.X), *crisp.null_line(alt.Y), points).properties(
            width=560, height=280
        )
        return charts.finish(
            chart,
            "Child by child",
            f"{self.source} One dot a child. Dotted lines: chance.",
            "Each child's crisp against her fuzzy score.",
        )

    def child_findings(self) -> str:
        children = self.tables["children"]
        perfect = children.fuzzy[children.crisp == 1]
        spread = (
            f", with fuzzy scores from {perfect.min():.0%} to {perfect.max():.0%}"
            if len(perfect)
            else ""
        )
        return f"{len(perfect)} of the {len(children)} children are at 100% crisp{spread}."

    def time_chart(self) -> Chart:
        onset = alt.Chart(pd.DataFrame({"x": [0]})).mark_rule(color=charts.GREY).encode(x="x:Q")
        x = charts.axis("Time from the word's onset (ms)")
        chart = charts.lines(
            self._series("time_course", time_ms="x"),
            x,
            Measure("Target", 0.5),
            _TWO_RULES,
            behind=[onset.encode(x)],
        )
        return charts.finish(
            chart,
            "The time course",
            f"{self._intervals} Dotted line: chance.",
            "Looking at the target over time, before and after the word.",
        )

    def window_chart(self) -> Chart:
        windows = self.tables["windows"].rename(columns={"end_ms": "x"})
        windows["series"] = windows.max_track_loss.map(
            lambda rule: "any" if rule == 1 else f"at most {rule:.0%}"
        )
        palette, panels = Palette("Track loss", list(windows.series.unique())), {}
        x = charts.axis("End of the window (ms)", windows.x.unique().tolist(), zero=False)
        titles = {
            "crisp": "Crisp",
            "fuzzy": "Fuzzy",
            "correct": f"Correct at {self.study.theta_abs:g}",
            "corrected": "Corrected fuzzy",
        }
        for measure, title in titles.items():
            if len(rows := select(windows, measure=measure)):
                y = (
                    Measure.difference("Gain", rows)
                    if measure == "corrected"
                    else Measure("Score", 0.5)
                )
                panels[title] = charts.lines(rows, x, y, palette, points=True)
        alt_text = "Four scores against the window's length, under three rules for track loss."
        return charts.finish(
            charts.panels(panels), "Other windows, other exclusions", self._intervals, alt_text
        )

    def window_findings(self) -> str:
        def describe(measure: str, null: float) -> str:
            rows = select(self.tables["windows"], measure=measure)
            return (
                f"from {rows['mean'].min():.0%} to {rows['mean'].max():.0%}, and is clearly above "
                f"{null:.0%} in {(rows.low > null).sum()} of {len(rows)} analyses"
            )

        return (
            f"Crisp accuracy runs {describe('crisp', 0.5)}. Fuzzy runs {describe('fuzzy', 0.5)}. "
            f"The thresholded score runs {describe('correct', 0.5)}."
        )
