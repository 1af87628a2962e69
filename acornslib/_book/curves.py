"""The papers' six figures, and the other learning curves."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from .._io.tables import select
from ..intervals import cohort_means
from . import charts
from .charts import Chart, Measure, Palette, Published
from .cohort import PUBLISHED_THRESHOLDS, Cohort

AVERAGE = "Average"
_KEY = " Dotted line: chance."
_DIAMONDS = " Diamonds: the papers' values, from their own corpus."


def speaker_palette(speakers: Sequence[str], average: bool = False) -> Palette:
    colours = [
        charts.SPEAKER_COLOURS[i % len(charts.SPEAKER_COLOURS)] for i in range(len(speakers))
    ]
    return Palette("Speaker", [*speakers, *[AVERAGE] * average], [*colours, charts.INK])


def _named(speaker: str) -> str:
    return speaker if speaker.lower().startswith("speaker") else f"Speaker {speaker}"


def time_axis(cohort: Cohort) -> alt.X:
    ticks = [0, *cohort.blocks.ends] if len(cohort.blocks.ends) > 1 else None
    return charts.axis("Training utterances", ticks, domain=[0, cohort.end])


def speaker_changes(cohort: Cohort, condition: str) -> list[Chart]:
    """Mark where a new speaker starts, and name the speaker of each block."""
    if condition != "blocked":
        return []
    blocks, x = cohort.blocks, time_axis(cohort)
    middles = [blocks.at(block, 1 / 2) for block in range(len(blocks.ends))]
    names = alt.Chart(pd.DataFrame({"x": middles, "name": blocks.speakers}))
    return [
        alt.Chart(pd.DataFrame({"x": blocks.ends}))
        .mark_rule(color=charts.GREY, opacity=0.6)
        .encode(x),
        names.mark_text(color=charts.INK, fontSize=10, y=-7, limit=62).encode(x, text="name:N"),
    ]


def _means(rows: pd.DataFrame, series: str, measure: str) -> pd.DataFrame:
    means = cohort_means(rows, [series, "n_trained"], measure)
    return means.rename(columns={series: "series", "n_trained": "x"})


def _plain(cohort: Cohort, condition: str, **labels: Any) -> pd.DataFrame:
    return select(
        cohort.summary.thresholds, condition=condition, theta_abs=0, theta_rel=0, **labels
    )


def _draw(
    cohort: Cohort,
    condition: str,
    data: pd.DataFrame,
    title: str,
    palette: Palette,
    published: Sequence[Published] = (),
) -> Chart:
    return charts.lines(
        data,
        time_axis(cohort),
        Measure(title, cohort.chance),
        palette,
        behind=speaker_changes(cohort, condition),
        published=[mark for mark in published if cohort.has_papers_shape and mark.x <= cohort.end],
    )


def _finish(
    cohort: Cohort, chart: Chart, title: str, alt_text: str, diamonds: bool = True
) -> Chart:
    subtitle = cohort.source + _KEY + _DIAMONDS * (diamonds and cohort.has_papers_shape)
    return charts.finish(chart, title, subtitle, alt_text)


def three_rules(cohort: Cohort) -> Chart:
    """The same responses, scored three ways."""
    rows = select(
        cohort.summary.thresholds, condition=cohort.blocked, speaker=cohort.first, theta_rel=0
    )
    rules = {
        "Winner takes all (crisp)": ("crisp", 0.0),
        "Graded (fuzzy)": ("fuzzy", 0.0),
        "Winner needs 50%": ("correct", 0.5),
    }
    data = pd.concat(
        _means(select(rows, theta_abs=theta).assign(rule=name), "rule", measure)
        for name, (measure, theta) in rules.items()
    )
    chart = _draw(
        cohort,
        cohort.blocked,
        data,
        f"Accuracy on speaker {cohort.first}",
        Palette("Scoring rule", list(rules)),
    )
    alt_text = (
        "Three learning curves for the first speaker's words: crisp, fuzzy and "
        "thresholded accuracy."
    )
    return _finish(cohort, chart, "The same responses, scored three ways", alt_text, diamonds=False)


def figure_m1(cohort: Cohort) -> Chart:
    early, later = 20 * cohort.n_keywords, 60 * cohort.n_keywords
    published: dict[str, list[Published]] = {
        "crisp": [
            Published(early, 0.8, "every speaker above this"),
            Published(later, 0.9, "every speaker above this"),
        ],
        "fuzzy": [Published(early, 0.3, "about this"), Published(cohort.end, 0.6, "about this")],
    }
    rows, palette = _plain(cohort, "mixed"), speaker_palette(cohort.speakers)
    chart = charts.panels(
        {
            measure.capitalize(): _draw(
                cohort, "mixed", _means(rows, "speaker", measure), "Accuracy", palette, marks
            )
            for measure, marks in published.items()
        },
        height=240,
    )
    alt_text = (
        "Two panels of learning curves in the mixed condition, crisp and fuzzy, with a line for "
        "each speaker."
    )
    return _finish(cohort, chart, "Figure M1. Speakers mixed", alt_text)


def _first_speaker_marks(cohort: Cohort) -> list[Published]:
    return [
        Published(cohort.first_end, 1.0, "the first speaker", cohort.first),
        Published(cohort.end, 0.72, "the first speaker", cohort.first),
    ]


def figure_m2(cohort: Cohort) -> Chart:
    rows = _plain(cohort, cohort.blocked)
    data = _means(pd.concat([rows, rows.assign(speaker=AVERAGE)]), "speaker", "crisp")
    published = _first_speaker_marks(cohort)
    if cohort.has_papers_shape:
        published += [
            Published(cohort.first_end, 0.4, "the last speaker", cohort.last),
            Published(cohort.blocks.at(1, 1 / 2), 0.7, "the last speaker", cohort.last),
        ]
    chart = _draw(
        cohort,
        cohort.blocked,
        data,
        "Crisp accuracy",
        speaker_palette(cohort.speakers, True),
        published,
    )
    alt_text = (
        "Crisp accuracy over training in the blocked condition, for each speaker and on average."
    )
    return _finish(cohort, chart, f"Figure M2. Speakers {cohort.blocked}", alt_text)


def extreme_keywords(cohort: Cohort, speaker: str) -> tuple[str, str]:
    """Return a speaker's best and worst keyword, chosen on half 0 of her test tokens."""
    tokens = select(cohort.summary.tokens, condition=cohort.blocked, speaker=speaker, half=0)
    means = select(tokens, n_trained=list(cohort.blocks.ends)).groupby("keyword").fuzzy.mean()
    return means.idxmax(), means.idxmin()


def figure_m3(cohort: Cohort) -> Chart:
    palette, panels = (
        Palette("Keywords", ["All", "Best", "Worst"], [charts.INK, *charts.OTHER_COLOURS]),
        {},
    )
    for speaker in (cohort.first, cohort.last):
        best, worst = extreme_keywords(cohort, speaker)
        rows = select(cohort.summary.keywords, condition=cohort.blocked, speaker=speaker)
        parts = [_means(rows.assign(kind="All"), "kind", "fuzzy")] + [
            _means(select(rows, keyword=keyword).assign(kind=kind), "kind", "fuzzy_half")
            for kind, keyword in (("Best", best), ("Worst", worst))
        ]
        panel = _draw(cohort, cohort.blocked, pd.concat(parts), "Fuzzy accuracy", palette)
        panels[f"{_named(speaker)}: best “{best}”, worst “{worst}”"] = panel
    alt_text = (
        "Fuzzy accuracy of the first and last speaker: all keywords, the best one and "
        "the worst one."
    )
    chart = charts.panels(panels, height=240)
    return _finish(cohort, chart, "Figure M3. Best and worst keywords", alt_text, diamonds=False)


def figure_m4(cohort: Cohort) -> Chart:
    rows = select(cohort.summary.keywords, condition=cohort.blocked)
    palette = Palette("Keyword", sorted(rows.keyword.unique()))
    panels = {
        _named(speaker): _draw(
            cohort,
            cohort.blocked,
            _means(select(rows, speaker=speaker), "keyword", "crisp"),
            "Crisp accuracy",
            palette,
        )
        for speaker in cohort.speakers
    }
    alt_text = "A panel for each speaker, with the crisp accuracy of every keyword over training."
    return _finish(
        cohort, charts.panels(panels), "Figure M4. Every keyword", alt_text, diamonds=False
    )


def figure_t1(cohort: Cohort) -> Chart:
    data = _means(_plain(cohort, cohort.blocked), "speaker", "correct")
    chart = _draw(
        cohort,
        cohort.blocked,
        data,
        "Correct",
        speaker_palette(cohort.speakers),
        _first_speaker_marks(cohort),
    )
    alt_text = (
        "Accuracy with no threshold over training in the blocked condition, for each speaker."
    )
    return _finish(cohort, chart, "Figure T1. Winner takes all", alt_text)


def figure_t2(cohort: Cohort, thresholds: Sequence[float] = PUBLISHED_THRESHOLDS) -> Chart:
    palette = Palette(
        "Threshold", [f"{theta:g}" for theta in sorted(set(thresholds))], charts.ORDERED_COLOURS
    )
    published = {
        (cohort.first, "theta_abs"): [
            Published(cohort.first_end, 1.0, "at 0.4", "0.4"),
            Published(cohort.end, 0.18, "at 0.5", "0.5"),
        ]
    }
    kinds, panels = (
        [("absolute", "theta_abs", "theta_rel"), ("relative", "theta_rel", "theta_abs")],
        {},
    )
    for speaker in (cohort.first, cohort.last):
        for kind, theta, other in kinds:
            labels = {theta: list(thresholds), other: 0}
            rows = select(
                cohort.summary.thresholds, condition=cohort.blocked, speaker=speaker, **labels
            )
            data = _means(rows.assign(level=rows[theta].map("{:g}".format)), "level", "correct")
            panel = _draw(
                cohort,
                cohort.blocked,
                data,
                "Correct",
                palette,
                published.get((speaker, theta), ()),
            )
            panels[f"{_named(speaker)}, {kind} threshold"] = panel
    alt_text = (
        "Accuracy of the first and last speaker over training, at rising absolute and "
        "relative thresholds."
    )
    return _finish(cohort, charts.panels(panels), "Figure T2. Raising the threshold", alt_text)
