"""The book's visual language: a few kinds of chart, in colours that suit colour-blind readers.

Data come in as proportions, with the columns `mean`, `low` and `high`. `charts.js` fits each
chart to the page.
"""

import itertools
import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import altair as alt
import pandas as pd

INK = "#333333"  # the book replaces this with the page's text colour
GREY = "#8c8c8c"
FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
MAX_ROWS = 5000  # Altair's limit
SPEAKER_COLOURS = ["#2a86c9", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#a89b16"]
OTHER_COLOURS = [
    "#8465d9",
    "#d9603b",
    "#2ba5a5",
    "#999933",
    "#c44e9d",
    "#6b93c9",
    "#3f9b45",
    "#a9743f",
    GREY,
]
ORDERED_COLOURS = ["#3f63d1", "#2b95b8", "#35a772", "#a3a12a", "#dd852c", "#d1493f"]
_DASHES = [[1, 0], [7, 3], [2, 2], [8, 3, 2, 3], [12, 4], [4, 4], [1, 4]]
_SHAPES = ["circle", "square", "triangle-up", "cross", "triangle-down"]

Chart = Any


class Palette(NamedTuple):
    """The series of a chart: each has a colour, and a dash or a shape for print."""

    title: str
    names: Sequence[Any]
    colours: Sequence[str] = OTHER_COLOURS

    def _channel(self, kind: Any, values: Iterable[Any], **more: Any) -> Any:
        cycled = list(itertools.islice(itertools.cycle(values), len(self.names)))
        scale = alt.Scale(domain=list(self.names), range=cycled)
        return kind("series:N", title=self.title, scale=scale, **more)

    def colour(self) -> alt.Color:
        return self._channel(alt.Color, self.colours)

    def dash(self) -> alt.StrokeDash:
        legend = alt.Legend(symbolType="stroke", symbolSize=500, symbolStrokeWidth=2.5)
        return self._channel(alt.StrokeDash, _DASHES, legend=legend)

    def shape(self) -> alt.Shape:
        return self._channel(alt.Shape, _SHAPES)


OUTCOMES = Palette(
    "Outcome", ["correct", "undecided", "incorrect"], ["#2a86c9", "#b5b5b5", "#d55e00"]
)
RULES = Palette("Scoring rule", ["crisp", "fuzzy", "threshold"])


class Measure(NamedTuple):
    """The axis that shows a proportion, in per cent, or a difference, in points."""

    title: str
    null: float | None = None  # chance, or 0 for a difference
    domain: Sequence[float] = (0, 1)
    unit: str = "%"

    @classmethod
    def difference(cls, title: str, data: pd.DataFrame) -> "Measure":
        """Make an axis around zero that holds all of the data's intervals."""
        values = data[["mean", "low", "high"]].stack()
        low, high = math.floor(min(values.min(), 0) * 50), math.ceil(max(values.max(), 0.01) * 50)
        return cls(title, 0, (low / 50, high / 50), "points")

    def channel(self, kind: Any, field: str) -> Any:
        return kind(
            f"{field}:Q",
            title=f"{self.title} ({self.unit})",
            scale=alt.Scale(domain=list(self.domain), clamp=True, nice=False),
            axis=alt.Axis(labelExpr="format(100 * datum.value, '~r')", tickCount=5),
        )

    def tooltips(self) -> list[alt.Tooltip]:
        names = {"mean": self.title, "low": "95% interval, from", "high": "95% interval, to"}
        return [
            alt.Tooltip(f"{field}:Q", title=title, format=".1%") for field, title in names.items()
        ]

    def null_line(self, kind: Any) -> list[Chart]:
        if self.null is None:
            return []
        rule = alt.Chart(pd.DataFrame({"null": [self.null]})).mark_rule(
            color=INK, strokeDash=[2, 3]
        )
        return [rule.encode(self.channel(kind, "null"))]


class Published(NamedTuple):
    """A value from the papers. It takes the colour of its `series`, if it has one."""

    x: float
    value: float
    what: str
    series: str = ""


def thin(data: pd.DataFrame, column: str = "x") -> pd.DataFrame:
    """Drop evenly spaced positions, keeping the last, until the data fit a chart."""
    positions = sorted(data[column].unique())
    room = max(1, MAX_ROWS // data.groupby(column).size().max())
    return data[data[column].isin(positions[:: -math.ceil(len(positions) / room)])].head(MAX_ROWS)


def axis(title: str, ticks: Sequence[float] | None = None, **scale: Any) -> alt.X:
    marks = (
        alt.Axis(values=list(ticks), labelExpr="format(datum.value, ',')", labelOverlap=True)
        if ticks
        else alt.Axis(tickCount=6)
    )
    return alt.X("x:Q", title=title, axis=marks, scale=alt.Scale(nice=False, **scale))


def lines(
    data: pd.DataFrame,
    x: alt.X,
    y: Measure,
    palette: Palette,
    *,
    behind: Sequence[Chart] = (),
    published: Sequence[Published] = (),
    points: bool = False,
) -> Chart:
    """Draw `mean` against `x` for each `series`, with bands."""
    base = alt.Chart(thin(data[["x", "series", "mean", "low", "high"]])).encode(x, palette.colour())
    tooltips = [alt.Tooltip("series:N", title=palette.title), alt.Tooltip("x:Q", title=x["title"])]
    layers = [
        *behind,
        *y.null_line(alt.Y),
        base.mark_area(opacity=0.18 if len(palette.names) < 7 else 0.07).encode(
            y.channel(alt.Y, "low"), y2="high:Q"
        ),
        base.mark_line(strokeWidth=1.8).encode(y.channel(alt.Y, "mean"), palette.dash()),
        base.mark_circle(size=35 if points else 70, opacity=int(points)).encode(
            y.channel(alt.Y, "mean"), tooltip=tooltips + y.tooltips()
        ),
    ]
    if published:
        colours = dict(zip(palette.names, itertools.cycle(palette.colours), strict=False))
        marks = pd.DataFrame(published).assign(fill=[colours.get(m.series, INK) for m in published])
        diamonds = alt.Chart(marks).mark_point(
            shape="diamond", size=110, stroke=INK, strokeWidth=1.2, opacity=1
        )
        tips = [alt.Tooltip("what:N", title="Published"), alt.Tooltip("value:Q", format=".0%")]
        layers.append(
            diamonds.encode(
                x, y.channel(alt.Y, "value"), alt.Fill("fill:N", scale=None), tooltip=tips
            )
        )
    return alt.layer(*layers).properties(width=560, height=280)


def dots(data: pd.DataFrame, x: Measure, palette: Palette, row_title: str | None = None) -> Chart:
    """Draw `mean` with its interval, for each `row` and `series`."""
    rows = data["row"].unique().tolist()
    shown = [name for name in palette.names if (data.series == name).any()]
    base = alt.Chart(data[["row", "series", "mean", "low", "high"]].head(MAX_ROWS)).encode(
        alt.Y(
            "row:N",
            title=row_title,
            scale=alt.Scale(domain=rows, paddingInner=0.4, paddingOuter=0.2),
            axis=alt.Axis(ticks=False, labelPadding=6),
        ),
        alt.YOffset("series:N", scale=alt.Scale(domain=shown)),
        palette.colour(),
        tooltip=[alt.Tooltip("series:N", title=palette.title), *x.tooltips()],
    )
    return alt.layer(
        *x.null_line(alt.X),
        base.mark_rule(strokeWidth=2).encode(x.channel(alt.X, "low"), x2="high:Q"),
        base.mark_point(filled=True, size=55, opacity=1).encode(
            x.channel(alt.X, "mean"), palette.shape()
        ),
    ).properties(width=480, height=len(rows) * (14 + 9 * len(palette.names)))


def heatmap(cells: pd.DataFrame, title: str, *, top: float = 1.0, numbers: bool = True) -> Chart:
    """Draw a labelled matrix of proportions. The axes take their titles from its index names."""
    data = cells.stack().rename_axis(["row", "column"]).rename("value").reset_index().head(MAX_ROWS)
    columns = alt.Axis(labelAngle=-45, labels=numbers, ticks=False)
    base = alt.Chart(data).encode(
        alt.X(
            "column:N",
            title=cells.columns.name,
            scale=alt.Scale(domain=list(cells.columns)),
            axis=columns,
        ),
        alt.Y(
            "row:N",
            title=cells.index.name,
            scale=alt.Scale(domain=list(cells.index)),
            axis=alt.Axis(ticks=False),
        ),
        tooltip=[
            alt.Tooltip("row:N", title=cells.index.name),
            alt.Tooltip("column:N", title=cells.columns.name),
            alt.Tooltip("value:Q", title=title, format=".1%"),
        ],
    )
    scale = alt.Scale(domain=[0, top], range=["#f1f5fb", "#123672"], clamp=True, interpolate="lab")
    legend = None if numbers else alt.Legend(format="%", gradientLength=150)
    layers = [base.mark_rect().encode(alt.Fill("value:Q", title=title, scale=scale, legend=legend))]
    if numbers and len(cells.columns) <= 14:
        text = base.transform_calculate(label="format(100 * datum.value, '.0f')").mark_text(
            fontSize=10
        )
        shade = (
            alt.when(alt.datum.value > top / 2)
            .then(alt.value("white"))
            .otherwise(alt.value("black"))
        )
        layers.append(text.encode(text="label:N", color=shade))
    return alt.layer(*layers).properties(width=480, height=22 * len(cells))


def panels(charts: dict[str, Chart], *, columns: int = 2, height: int | None = 190) -> Chart:
    """Set titled charts side by side, or, on a phone, one below another."""
    columns = min(columns, len(charts))
    size = {"width": 540 // columns, **({"height": height} if height else {})}
    titled = [
        chart.properties(
            title=alt.Title(title, fontSize=12, anchor="start", frame="group", limit=300), **size
        )
        for title, chart in charts.items()
    ]
    return alt.concat(*titled, columns=columns, spacing=22)


def finish(chart: Chart, title: str, subtitle: str, alt_text: str) -> Chart:
    """Give a chart its heading, its alt text and the book's style."""
    heading = alt.Title(title, subtitle=textwrap.wrap(subtitle, 105), anchor="start", offset=12)
    ink = {"labelColor": INK, "titleColor": INK, "labelFontSize": 11, "titleFontSize": 11}
    return chart.properties(title=heading, description=alt_text).configure(
        font=FONT,
        mark={"aria": False},  # the alt text speaks for thousands of marks
        view={"stroke": None},
        title={
            "color": INK,
            "subtitleColor": INK,
            "fontSize": 14,
            "subtitleFontSize": 11.5,
            "subtitlePadding": 5,
        },
        axis={
            **ink,
            "titleFontWeight": "normal",
            "gridColor": GREY,
            "gridOpacity": 0.2,
            "labelLimit": 130,
        },
        axisX={"grid": False},
        legend={
            **ink,
            "orient": "top",
            "direction": "horizontal",
            "columns": 6,
            "symbolOpacity": 1,
        },
    )
