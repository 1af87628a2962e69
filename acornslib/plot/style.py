"""Sets the charts' style: colours that suit colour-blind readers, with a second cue for print."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import altair as alt
import numpy as np
from PIL.ImageColor import getrgb

INK = "#333333"  # the book replaces this with the page's text colour
GREY = "#8c8c8c"
SPEAKER_COLOURS = [
    *("#2a86c9", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"),
    *("#a89b16", "#8465d9", "#a9743f", "#7fc241", "#e0457b", GREY),
]
OTHER_COLOURS = [
    *("#8465d9", "#d9603b", "#2ba5a5", "#999933", "#c44e9d", "#6b93c9"),
    *("#3f9b45", "#a9743f", GREY, "#e6b422", "#f08fb0", "#3f63d1"),
]
ORDERED_COLOURS = ["#3f63d1", "#2b95b8", "#35a772", "#a3a12a", "#dd852c", "#d1493f"]
OUTCOME_COLOURS = {"correct": "#2a86c9", "undecided": "#b5b5b5", "incorrect": "#d55e00"}
RULE_COLOURS = {"crisp": "#8465d9", "fuzzy": "#d9603b", "threshold": "#2ba5a5"}
# Seven and five share no factor with twelve, so 84 lines or 60 kinds of dot all differ.
# No line is dotted, since that stands for chance.
_DASHES = [[1, 0], [6, 3], [12, 3, 2, 3], [4, 6], [16, 4], [6, 2, 2, 2, 2, 2], [9, 7]]
_SHAPES = ["circle", "square", "triangle-up", "cross", "triangle-down"]

_LABELS = {"labelColor": INK, "titleColor": INK, "labelFontSize": 11, "titleFontSize": 11}
THEME: Any = {
    "config": {
        "font": "Liberation Sans, Arial, Helvetica, sans-serif",
        "mark": {"aria": False},  # the description speaks for thousands of marks
        "view": {"stroke": None, "continuousWidth": 560, "continuousHeight": 280},
        "title": {
            "color": INK,
            "subtitleColor": INK,
            "fontSize": 14,
            "anchor": "start",
            "offset": 10,
        },
        "axis": {**_LABELS, "titleFontWeight": "normal", "gridColor": GREY, "gridOpacity": 0.2},
        "axisX": {"grid": False},
        "header": _LABELS,
        "legend": {**_LABELS, "orient": "top"},
        "range": {"category": OTHER_COLOURS},
    }
}


def ordered_colours(n: int) -> list[str]:
    stops = np.array([getrgb(colour) for colour in ORDERED_COLOURS])
    places = np.linspace(0, len(stops) - 1, n)
    channels = [np.interp(places, np.arange(len(stops)), each) for each in stops.T]
    return ["#" + bytes(map(round, rgb)).hex() for rgb in zip(*channels, strict=True)]


def rule_colours(names: Sequence[str]) -> list[str]:
    """Give each scoring rule the colour that it has in every chart, and the rest spare ones."""
    taken = [RULE_COLOURS.get(name) for name in ("crisp", "fuzzy", *names)]
    spare = itertools.cycle(colour for colour in OTHER_COLOURS if colour not in taken)
    return [RULE_COLOURS.get(name) or next(spare) for name in names]


class Palette(NamedTuple):
    """Gives each series of a chart a colour, and a dash or a shape for print."""

    field: str
    title: str
    names: Sequence[str]
    colours: Sequence[str]

    def _channel(self, kind: Any, values: Iterable[Any], **style: Any) -> Any:
        # Spare values serve the series of a chart that is layered or set beside this one.
        cycled = list(itertools.islice(itertools.cycle(values), max(len(self.names), 12)))
        legend = alt.Legend(orient="top", columns=6, symbolOpacity=1, symbolLimit=0, **style)
        scale = alt.Scale(domain=list(self.names), range=cycled)
        return kind(f"{self.field}:N", title=self.title, scale=scale, legend=legend)

    def colour(self, **legend: Any) -> alt.Color:
        spare = [colour for colour in OTHER_COLOURS if colour not in self.colours]
        return self._channel(alt.Color, [*self.colours, *spare], **legend)

    def dash(self) -> alt.StrokeDash:
        symbol = {"symbolType": "stroke", "symbolSize": 500, "symbolStrokeWidth": 2.5}
        return self._channel(alt.StrokeDash, _DASHES, **symbol)

    def shape(self) -> alt.Shape:
        return self._channel(alt.Shape, _SHAPES)

    def colour_of(self, name: str) -> str:
        return dict(zip(self.names, self.colours, strict=False)).get(name, INK)
