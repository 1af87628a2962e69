"""Order of presentation."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import pandas as pd

from ...intervals import cohort_means, contrast
from .. import charts
from ..charts import Chart, Measure, Palette
from ..text import Estimate, escape, listing, table
from .common import bullets, by_corpus, corpus_panels

_TITLES = {
    "retention": "Retention: the speaker who came first",
    "generalisation": "Generalisation: a speaker never heard",
}


def _rate_names(rates: Iterable[float]) -> list[str]:
    return ["1 (none)" if rate == 1 else f"{rate:g}" for rate in rates]


def length_chart(blocks: pd.DataFrame, test: str) -> Chart:
    palette = Palette("Forgetting", _rate_names(blocks.forgetting.unique()))

    def draw(rows: pd.DataFrame) -> Chart:
        data = cohort_means(rows, ["forgetting", "block_length"], "crisp").rename(
            columns={"block_length": "x"}
        )
        x = charts.axis(
            "Utterances in a speaker's turn", rows.block_length.unique().tolist(), type="log"
        )
        y = Measure("Crisp accuracy", rows.chance.iloc[0])
        return charts.lines(
            data.assign(series=_rate_names(data.forgetting)), x, y, palette, points=True
        )

    return charts.finish(
        corpus_panels(blocks[blocks.test == test], draw),
        _TITLES[test],
        "At the end of training. Means with 95% intervals over counterbalanced cohorts. Dotted "
        "line: chance.",
        f"Crisp {test} against block length, at several forgetting rates.",
    )


def _blocking(rows: pd.DataFrame, measure: str) -> Estimate:
    return Estimate.row(
        contrast(
            rows, ["corpus"], measure, rows.whole, rows.block_length == rows.block_length.min()
        )
    )


def blocking_table(blocks: pd.DataFrame) -> str:
    """The effect of whole blocks against the shortest turns."""
    rows = []
    for corpus, of_corpus in by_corpus(blocks):
        for rate, own in of_corpus.groupby("forgetting"):
            cells = [
                ("retention", "crisp"),
                ("generalisation", "crisp"),
                ("generalisation", "fuzzy"),
            ]
            effects = [
                _blocking(own[own.test == test], measure).points.replace(" points", "")
                for test, measure in cells
            ]
            rows.append([escape(corpus), *_rate_names([rate]), *effects])
    return table(
        [
            "Speech",
            "Forgetting",
            "Retention, crisp",
            "Generalisation, crisp",
            "Generalisation, fuzzy",
        ],
        rows,
    )


def _at_each_rate(rows: pd.DataFrame, word: Callable[[pd.DataFrame], str]) -> str:
    rates: dict[str, list[str]] = defaultdict(list)
    for rate, own in rows.groupby("forgetting"):
        rates[word(own)] += _rate_names([rate])
    return (
        "; ".join(f"{what} at forgetting {listing(names)}" for what, names in rates.items()) + "."
    )


def blocking_findings(blocks: pd.DataFrame, test: str) -> str:
    def word(rows: pd.DataFrame) -> str:
        return _blocking(rows, "crisp").word("blocking helps", "blocking hurts", "no clear effect")

    return bullets(blocks[blocks.test == test], lambda rows: _at_each_rate(rows, word))


def headturn_chart(headturn: pd.DataFrame) -> Chart:
    def draw(rows: pd.DataFrame) -> Chart:
        data = cohort_means(rows, ["forgetting", "condition"], "preference").rename(
            columns={"condition": "series"}
        )
        x = Measure("Pairs in which the familiar word wins", 0.5, (0.4, 1))
        palette = Palette("Familiarisation", ["blocked", "mixed"])
        return charts.dots(data.assign(row=_rate_names(data.forgetting)), x, palette, "Forgetting")

    return charts.finish(
        corpus_panels(headturn, draw, columns=1, height=None),
        "Familiar against novel words, in a new voice",
        "Means with 95% intervals over counterbalanced cohorts. Dotted line: no preference.",
        "How often a familiar word is reconstructed better than a novel one, after blocked or "
        "mixed familiarisation.",
    )


def headturn_table(headturn: pd.DataFrame) -> str:
    rows = []
    for (corpus, rate), own in headturn.groupby(["corpus", "forgetting"], sort=False):
        preference = Estimate.row(cohort_means(own, ["corpus"], "preference"))
        mixed = own.condition == "mixed"
        order = Estimate.row(contrast(own, ["corpus"], "preference", mixed, ~mixed))
        result = order.word("as predicted", "reversed", "null")
        rows.append([escape(corpus), *_rate_names([rate]), preference.full, order.points, result])
    return table(
        ["Speech", "Forgetting", "Familiar word wins", "Mixed less blocked", "Result"], rows
    )
