"""Draws a matrix as a heat map."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd

from ..checks import checked, one_of
from ..errors import InputError
from ..files.tables import column_names, require_numbers
from . import layout
from .layout import Chart
from .source import as_title, chart_of, label

_MAX_NUMBERED = 14  # columns; more leave no room for a number in each cell


def _heat_map(cells: pd.DataFrame, value: str, unit: str, domain: list[float]) -> alt.LayerChart:
    rows, columns = ([label(name) for name in axis] for axis in cells.axes)
    if len(set(rows)) < len(rows):
        raise InputError("Each row of a matrix needs a name of its own.")
    data = pd.DataFrame({"row": np.repeat(rows, len(columns)), "column": columns * len(rows)})
    data["value"] = cells.to_numpy(float).ravel()
    row_title, column_title = (as_title(axis.name) if axis.name else None for axis in cells.axes)
    slanted = alt.Axis(labelAngle=-45, labelOverlap=len(columns) > 30, ticks=False)
    base = chart_of(data.dropna()).encode(
        alt.X("column:N", title=column_title, scale=alt.Scale(domain=columns), axis=slanted),
        alt.Y("row:N", title=row_title, scale=alt.Scale(domain=rows), axis=alt.Axis(ticks=False)),
        tooltip=[
            alt.Tooltip("row:N", title=row_title or "Row"),
            alt.Tooltip("column:N", title=column_title or "Column"),
            alt.Tooltip("value:Q", title=value, format=".1%" if unit else ".4~r"),
        ],
    )
    is_numbered = len(columns) <= _MAX_NUMBERED
    scale = alt.Scale(domain=domain, range=["#f1f5fb", "#123672"], clamp=True, interpolate="lab")
    legend = alt.Legend(format="%" if unit else "~r", gradientLength=150, orient="top")
    fill = alt.Fill("value:Q", title=value, scale=scale, legend=None if is_numbered else legend)
    layers = [base.mark_rect().encode(fill)]
    if is_numbered:
        number = "format(100 * datum.value, '.0f')" if unit else "format(datum.value, '.3~r')"
        is_dark = alt.when(alt.datum.value > sum(domain) / 2)
        shade = is_dark.then(alt.value("white")).otherwise(alt.value("black"))
        text = base.transform_calculate(label=number).mark_text(fontSize=10)
        layers.append(text.encode(text="label:N", color=shade))
    return alt.LayerChart(layer=layers, width=480, height=22 * len(rows))


def matrix(
    cells: pd.DataFrame | Mapping[str, pd.DataFrame],
    *,
    title: str = "",
    subtitle: str = "",
    value: str = "Share",
    unit: str | None = None,
    darkest: float | None = None,
    columns: int = 2,
) -> Chart:
    """Draw a matrix, such as one from `confusion`. Its index and columns name the axes.

    Args:
        cells: The matrix, or a mapping from panels' titles to matrices.
        value: What the cells hold.
        unit: If unset, it is `"%"` where all cells are from 0 to 1.
        darkest: The value that gets the darkest colour.

    >>> matrix(pd.DataFrame([[0.9, 0.1], [0.3, 0.7]])).description
    'Share, as a heat map.'
    """
    panels = {str(k): v for k, v in cells.items()} if isinstance(cells, Mapping) else {"": cells}
    for each in panels.values():
        for name in column_names(each, getattr(each, "columns", [])):
            require_numbers(each.rename(columns=str), str(name))
    values = pd.Series(np.concatenate([each.to_numpy(float).ravel() for each in panels.values()]))
    are_shares = values.dropna().between(0, 1).all()
    if unit is None:
        unit = "%" if are_shares else ""
    checked("unit", unit, one_of("%", "points", ""))
    top = darkest or (1.0 if unit and are_shares else float(values.max()))
    domain = [min(0.0, float(values.min())), top]
    charts = {name: _heat_map(each, value, unit, domain) for name, each in panels.items()}
    key = f"Cells: {value.lower()} ({unit})." if unit else ""
    description = f"{value}, as a heat map{''.join(f'; {name}' for name in panels if name)}."
    return layout.finish(layout.arrange(charts, columns, None), title, [subtitle, key], description)
