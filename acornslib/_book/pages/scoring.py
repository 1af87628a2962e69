"""Scoring any table of activations. With a file of the user's, this loads no audio code."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import altair as alt
import pandas as pd

import acornslib

from ..._io import parameters as p
from ..._io.parameters import option
from ...options import Analysis
from ...scoring import responses, score
from .. import charts
from ..charts import Chart, Measure, Palette
from ..text import escape, percent, speech_label, table

MAX_GROUPS = 60


@dataclass(frozen=True, kw_only=True)
class Rules(Analysis):
    theta_abs: float = option(0.5, p.number(0, 1), "The least share that a winner needs")
    theta_rel: float = option(0.2, p.number(0, 1), "The least lead that a winner needs")


def shares_chart(activations: pd.DataFrame) -> Chart:
    """Show a few responses as shares, with the word that was said."""
    values = activations.filter(like="act_").rename(columns=lambda name: name.removeprefix("act_"))
    shares = values.div(values.sum(axis=1), axis=0)
    shares["row"] = [f"{n}: “{word}”" for n, word in enumerate(activations.keyword, 1)]
    chart = alt.Chart(
        shares.melt("row", var_name="series", value_name="share"), width=480, height=130
    )
    return charts.finish(
        chart.mark_bar(stroke="white").encode(
            Measure("Share of the activation").channel(alt.X, "share"),
            alt.Y("row:N", title="Word said"),
            Palette("Activated word", list(values)).colour(),
            order="series:N",
            tooltip=["series:N", alt.Tooltip("share:Q", format=".0%")],
        ),
        "Four responses, scaled to sum to 100%",
        "Made-up numbers.",
        "Four stacked bars, each showing how one response divides among three words.",
    )


def as_text(frame: pd.DataFrame) -> str:
    """Format scores or responses for the page."""

    def cell(column: str, value: Any) -> str:
        is_share = isinstance(value, float) and not column.startswith("theta")
        return percent(value, 1) if is_share else escape(value)

    rows = (
        [cell(*each) for each in row.items()] for row in frame.head(MAX_GROUPS).to_dict("records")
    )
    more = f"\n\nThe first {MAX_GROUPS} of {len(frame)} rows." * (len(frame) > MAX_GROUPS)
    return table([escape(column) for column in frame], rows) + more


@dataclass(frozen=True, kw_only=True)
class Reanalysis(Analysis):
    activations: str | None = option(
        None, p.optional(p.path), "Your table; one of our learners if unset"
    )
    by: Sequence[str] | None = option(
        None, p.optional(p.several(p.text)), "Columns to compare, such as speaker"
    )
    theta_abs: float = option(0.3, p.number(0, 1), "The least share that a winner needs")
    theta_rel: float = option(0.0, p.number(0, 1), "The least lead that a winner needs")

    @functools.cached_property
    def everything(self) -> pd.DataFrame:
        if self.activations:
            return acornslib.read_activations(self.activations)
        return acornslib.run_experiment(acornslib.encode(acornslib.load_corpus("synthetic")))

    @property
    def has_checkpoints(self) -> bool:
        at = self.everything.get("n_trained")
        return at is not None and at.dtype.kind in "if" and at.nunique() > 1

    @functools.cached_property
    def final(self) -> pd.DataFrame:
        rows = self.everything
        return rows[rows.n_trained == rows.n_trained.max()] if self.has_checkpoints else rows

    @property
    def source(self) -> str:
        name = (
            Path(self.activations).name
            if self.activations
            else f"One learner, on {speech_label('synthetic')}"
        )
        return f"{name}{', at the last checkpoint' * self.has_checkpoints}."

    @property
    def item(self) -> str:
        return "item" if "item" in self.final else "keyword"

    def _scores(self, rows: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
        return score(rows, by=by, theta_abs=self.theta_abs, theta_rel=self.theta_rel)

    def scores(self) -> pd.DataFrame:
        default = [
            name
            for name in ("condition", "speaker")
            if name in self.final and self.final[name].nunique() > 1
        ]
        return self._scores(self.final, self.by or default).drop(columns=["theta_abs", "theta_rel"])

    def share_of_winners_below(self, share: float) -> float:
        rows = responses(self.final)
        return (rows.winner_share[rows.crisp == 1] < share).mean()

    def _by_rule(self, rows: pd.DataFrame, column: str) -> tuple[pd.DataFrame, Measure]:
        scores = self._scores(rows, [column]).rename(columns={"correct": "threshold"})
        data = scores.melt(column, charts.RULES.names, "series", "mean")
        return data.assign(low=data["mean"], high=data["mean"]), Measure(
            "Accuracy", scores.chance.mean()
        )

    def learning_chart(self) -> Chart | None:
        if not self.has_checkpoints:
            return None
        data, y = self._by_rule(self.everything, "n_trained")
        chart = charts.lines(
            data.rename(columns={"n_trained": "x"}),
            charts.axis("Training utterances"),
            y,
            charts.RULES,
        )
        subtitle = f"{self.source.replace(', at the last checkpoint', '')} Dotted line: chance."
        return charts.finish(
            chart,
            "Learning, by each rule",
            subtitle,
            "Accuracy over training under three scoring rules.",
        )

    def item_chart(self) -> Chart:
        data, x = self._by_rule(self.final, self.item)
        data = data[data[self.item].isin(data[self.item].unique()[:MAX_GROUPS])].rename(
            columns={self.item: "row"}
        )
        subtitle = f"{self.source} Dotted line: chance."
        return charts.finish(
            charts.dots(data, x, charts.RULES),
            "Each word, by each rule",
            subtitle,
            "Accuracy of each word under three scoring rules.",
        )

    def threshold_chart(self) -> Chart:
        levels, panels = [step / 20 for step in range(21)], {}
        for title, theta in (
            ("Absolute threshold", "theta_abs"),
            ("Relative threshold", "theta_rel"),
        ):
            scores = score(self.final, by=(), **{theta: levels}).rename(columns={theta: "x"})
            data = scores.melt("x", charts.OUTCOMES.names, "series", "mean")
            data = data.assign(low=data["mean"], high=data["mean"])
            panels[title] = charts.lines(
                data, charts.axis("Threshold"), Measure("Responses"), charts.OUTCOMES
            )
        alt_text = "Correct, undecided and incorrect responses as each threshold rises from 0 to 1."
        return charts.finish(charts.panels(panels), "Raising the threshold", self.source, alt_text)
