"""Draws any table in the book's style, with one function for each kind of table.

Each returns a plain Altair chart, to layer with `+`, set beside another with `|`, or `.save`.
Charts that are set side by side share a legend, until `.resolve_scale(color="independent")`.
Every row is drawn. Rows that would fall on one mark are an error, and are never averaged.

They share these arguments:

- `colour`, `panel`: columns whose values get a series each, and a panel each. Numbers come in
  order, and text in the order of the table. `columns` is the number of panels in a row.
- `title`, `subtitle`: the heading. `titles` maps columns to what axes and legends call them.
- `unit`: `"%"` or `"points"` shows proportions times 100, and `""` shows numbers as they are. If
  unset, it is `"%"` for the columns of `score`, and for `accuracy` and `share`.
- `limits`: maps columns to the two ends of their axes, in the table's own units.
- `chance`: where to draw a dotted line. If unset, it is the table's column `chance`, if any.

The columns `low` and `high`, which `stats` makes, are drawn as an interval.
"""

from .fits import scatter
from .grid import matrix
from .series import curves, dots
from .stacked import outcomes

__all__ = ["curves", "dots", "matrix", "outcomes", "scatter"]
