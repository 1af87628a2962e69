"""Draws one value for each series, as lines along an axis or as dots in rows."""

import itertools
from collections.abc import Mapping
from typing import Any

import altair as alt
import pandas as pd

from ..files.tables import column_names
from . import layout
from .layout import Chart
from .source import Limits, Measure, Source, is_numeric, label
from .style import INK, OTHER_COLOURS, Palette

_FEW_POINTS = 12  # a line through no more than these shows each of them


def _palettes(
    source: Source, colour: str | None, panels: Mapping[str, pd.DataFrame], emphasise: Any = None
) -> tuple[dict[str, Palette | None], bool]:
    """Give each panel its palette, and say if they differ, as they do where no series recurs."""
    if colour is None:
        return dict.fromkeys(panels), False
    levels = [set(source.levels(colour, rows)) for rows in panels.values()]
    is_disjoint = not any(a & b for a, b in itertools.combinations(levels, 2))
    differ = is_disjoint and len(panels) > 1 and min(map(len, levels)) > 1
    return {
        name: source.palette(colour, rows if differ else source.table, emphasise)
        for name, rows in panels.items()
    }, differ


def _zero(value: str, unit: str | None) -> list[float]:
    return [0.0] if unit == "points" or value == "difference" else []


def _diamonds(
    source: Source, rows: pd.DataFrame, x: str, y: str, colour: str | None, palette: Palette | None
) -> list[alt.Chart]:
    series = rows[colour] if colour in rows else [None] * len(rows)
    data = {
        source.field(x): rows[x].tolist(),
        source.field(y): rows[y].tolist(),
        "published_note": rows["note"].tolist() if "note" in rows else "",
        "published_fill": [palette.colour_of(label(s)) if palette else INK for s in series],
        "published_name": ["" if pd.isna(s) else label(s) for s in series],
    }
    base = alt.Chart(pd.DataFrame(data))
    marks = base.mark_point(shape="diamond", size=110, stroke=INK, strokeWidth=1.2, opacity=1)
    beside: Any = {"align": "right", "dx": -4, "dy": 11, "limit": 100}
    names = base.mark_text(color=INK, fontSize=10, fontWeight="bold", **beside)
    fill = alt.Fill("published_fill:N", scale=None)
    return [marks.encode(fill), names.encode(text="published_name:N")]


def _lines(
    source: Source, base: alt.Chart, y: Measure, palette: Palette | None, tips: list[Any], dot: bool
) -> list[alt.Chart]:
    has_band, clip = source.has_interval, source.clip
    base = base.encode(color=palette.colour() if palette else alt.value(OTHER_COLOURS[0]))
    band = base.mark_area(opacity=0.07 if palette and len(palette.names) >= 7 else 0.18, **clip)
    line = base.mark_line(strokeWidth=1.8, **clip).encode(y.channel(alt.Y))
    points = base.mark_circle(size=35 if dot else 70, opacity=int(dot), **clip)
    return [
        *([band.encode(y.channel(alt.Y, "low"), y2="high:Q")] if has_band else []),
        line.encode(palette.dash()) if palette else line,
        points.encode(y.channel(alt.Y), tooltip=tips + y.tooltips(has_band)),
    ]


def curves(
    table: pd.DataFrame,
    *,
    x: str,
    y: str,
    colour: str | None = None,
    panel: str | None = None,
    title: str = "",
    subtitle: str = "",
    titles: Mapping[str, str] | None = None,
    unit: str | None = None,
    chance: float | None = None,
    columns: int = 2,
    log_x: bool = False,
    emphasise: Any = None,
    blocks: pd.DataFrame | None = None,
    published: pd.DataFrame | None = None,
    limits: Limits | None = None,
) -> Chart:
    """Draw `y` against `x` as lines, such as learning curves or a time course.

    Args:
        log_x: Space `x` by its logarithm. A value of 0 is drawn one short step before the next.
        emphasise: A value of `colour` to draw in the colour of the text, such as an average.
        blocks: From `speaker_blocks`: marks and names each speaker's turn.
        published: Values to show as diamonds: the columns `x` and `y`, and optionally those of
            `colour` and `panel`, and a `note`. A diamond's value of `colour` is written beside it.

    >>> table = pd.DataFrame({"age": [18, 24, 18, 24], "crisp": [0.6, 0.7, 0.5, 0.8]})
    >>> table["word"] = ["ball", "ball", "cow", "cow"]
    >>> curves(table, x="age", y="crisp", colour="word").description
    'Crisp accuracy against age, coloured by word.'
    """
    source = Source(table, [y], [x, colour, panel], titles, limits)
    marks = pd.DataFrame(columns=[x, y]) if published is None else published
    if len(marks):
        column_names(marks, [x, y])
    chances = source.chances(table, chance)
    measure = source.measure(y, unit, [*chances, *_zero(y, unit), *marks[y]])
    panels = source.panels(panel)
    palettes, differ = _palettes(source, colour, panels, emphasise)

    charts = {}
    for name, rows in panels.items():
        axis = layout.position_axis(source, x, rows, blocks, log_x)
        rows = measure.clamped(rows, source.has_interval)
        base = source.chart(rows, [x] if is_numeric(rows[x]) else []).encode(axis)
        tips, is_sparse = source.tooltips(colour, x), rows[x].nunique() <= _FEW_POINTS
        layers = [
            *layout.speaker_changes(blocks, axis, source.field(x)),
            *measure.dotted(alt.Y, source.chances(rows, chance) + _zero(y, unit)),
            *_lines(source, base, measure, palettes[name], tips, is_sparse),
        ]
        own = marks
        if panel is not None and panel in marks:
            own = marks[marks[panel].map(label).isin(source.levels(panel, rows))]
        if len(own):
            note = [alt.Tooltip("published_note:N", title="Published"), *measure.tooltips(False)]
            diamonds, names = _diamonds(source, own, x, y, colour, palettes[name])
            place = axis, measure.channel(alt.Y)
            layers += [diamonds.encode(*place, tooltip=note), names.encode(*place)]
        charts[name] = alt.LayerChart(layer=layers, width=560, height=280)

    chart = layout.arrange(charts, columns, height=240 if len(charts) <= 2 else 190)
    if differ:
        chart = chart.resolve_scale(color="independent", strokeDash="independent")
    key = ["Dotted line: chance." * bool(chances), "Diamonds: published values." * bool(len(marks))]
    what = f"{source.title(y)} against {source.title(x).lower()}"
    return layout.finish(chart, title, [subtitle, *key], source.describe(what, colour, panel))


def dots(
    table: pd.DataFrame,
    *,
    x: str,
    y: str,
    colour: str | None = None,
    panel: str | None = None,
    title: str = "",
    subtitle: str = "",
    titles: Mapping[str, str] | None = None,
    unit: str | None = None,
    chance: float | None = None,
    columns: int = 1,
    limits: Limits | None = None,
) -> Chart:
    """Draw the number `x` as a dot with its interval, in a row for each value of `y`.

    >>> table = pd.DataFrame({"word": ["ball", "cow"], "fuzzy": [0.6, 0.7]})
    >>> dots(table, x="fuzzy", y="word").description
    'Fuzzy accuracy by word.'
    """
    source = Source(table, [x], [y, colour, panel], titles, limits)
    chances = source.chances(table, chance)
    measure = source.measure(x, unit, [*chances, *_zero(x, unit)])
    panels = source.panels(panel)
    palettes, differ = _palettes(source, colour, panels)

    charts = {}
    for name, rows in panels.items():
        palette, levels = palettes[name], source.levels(y, rows)
        row_axis = alt.Y(
            f"{source.field(y)}:N",
            title=source.title(y),
            scale=alt.Scale(domain=levels, paddingInner=0.4, paddingOuter=0.2),
            axis=alt.Axis(ticks=False, labelPadding=6, labelLimit=130),
        )
        base = source.chart(measure.clamped(rows, source.has_interval)).encode(
            row_axis,
            color=palette.colour() if palette else alt.value(OTHER_COLOURS[0]),
            tooltip=source.tooltips(colour, y) + measure.tooltips(source.has_interval),
        )
        in_a_row = source.levels(colour, rows) if colour and rows[y].duplicated().any() else []
        if palette and in_a_row:
            base = base.encode(alt.YOffset(f"{palette.field}:N", scale=alt.Scale(domain=in_a_row)))
        layers = measure.dotted(alt.X, source.chances(rows, chance) + _zero(x, unit))
        if source.has_interval:
            bars = base.mark_rule(strokeWidth=2, **source.clip)
            layers.append(bars.encode(measure.channel(alt.X, "low"), x2="high:Q"))
        points = base.mark_point(filled=True, size=55, opacity=1, **source.clip)
        points = points.encode(measure.channel(alt.X))
        layers.append(points.encode(palette.shape()) if palette else points)
        height = len(levels) * (14 + 9 * max(1, len(in_a_row)))
        charts[name] = alt.LayerChart(layer=layers, width=480, height=height)

    chart = layout.arrange(charts, columns, height=None)
    if differ:
        chart = chart.resolve_scale(color="independent", shape="independent")
    what = f"{source.title(x)} by {source.title(y).lower()}"
    notes = [subtitle, "Dotted line: chance." * bool(chances)]
    return layout.finish(chart, title, notes, source.describe(what, colour, panel))
