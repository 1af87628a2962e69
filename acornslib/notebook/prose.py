"""Computed prose: numbers with their intervals, and tables, as Markdown."""

import base64
import html
import io
import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import HTML, Markdown

from ..errors import InputError
from ..files.tables import as_csv
from ..prose import counted, decimal, escape
from ..scores.scoring import is_proportion

MAX_TABLE_ROWS = 500


def say(*paragraphs: str | Markdown) -> Markdown:
    """Show paragraphs of Markdown, and tables. Their indentation and empty ones are dropped."""
    texts = (each.data if isinstance(each, Markdown) else each for each in paragraphs)
    return Markdown("\n\n".join(textwrap.dedent(text).strip() for text in texts if text))


def folded(summary: str, *paragraphs: str | Markdown) -> Markdown:
    """Show a line of plain text that opens, at a click, on paragraphs and tables as in `say`."""
    opening = f'<details class="answer"><summary>{html.escape(summary)}</summary>'
    return say(opening, *paragraphs, "</details>")


def percent(value: float, digits: int = 0) -> str:
    """Write a proportion in per cent."""
    return "n/a" if math.isnan(value) else f"{decimal(100 * value, digits)}%"


def _one_row(row: Any) -> Any:
    if not isinstance(row, pd.DataFrame):
        return row
    if len(row) != 1:
        raise InputError(f"This takes one row, and was given {len(row)}.")
    return row.iloc[0]


def estimate(row: Any, value: str = "difference", unit: str | None = None) -> str:
    """Write one row of `stats.mean_ci` or `stats.contrast` with its interval.

    Args:
        row: The row, or a table that has only one.
        value: The column to write.
        unit: `"%"`, `"points"`, or `""` for the number as it is. If unset, a `difference` is in
            points and all else in per cent.

    >>> estimate({"difference": 0.081, "low": -0.01, "high": 0.172})
    '8.1 points (−1.0 to 17.2)'
    """
    row = _one_row(row)
    mean, low, high = row[value], row["low"], row["high"]
    if unit is None:
        unit = "points" if value == "difference" else "%"
    if unit == "%" and 0 <= mean <= 1:
        low, high = max(low, 0), min(high, 1)
    scale, digits = (100, 1) if unit in ("%", "points") else (1, 2)
    mean_text, low_text, high_text = (decimal(scale * x, digits) for x in (mean, low, high))
    if math.isnan(mean):
        return mean_text
    span = "" if math.isnan(low) else f" ({low_text} to {high_text})"
    return f"{mean_text}{unit if unit in ('', '%') else ' ' + unit}{span}"


def direction(row: Any, above: str, below: str, unclear: str, *, null: float = 0.0) -> str:
    """Choose a wording by where a row's whole interval lies.

    >>> direction({"low": -0.01, "high": 0.17}, "helps", "hurts", "has no clear effect")
    'has no clear effect'
    """
    row = _one_row(row)
    return above if row["low"] > null else below if row["high"] < null else unclear


def _cells(column: pd.Series, is_markdown: bool) -> list[str]:
    def write(value: Any) -> str:
        if pd.isna(value):
            return ""
        if isinstance(value, float):
            return percent(value, 1) if in_per_cent else f"{value:.6g}".replace("-", "−")
        return str(value) if is_markdown else escape(value)

    in_per_cent = is_proportion(column)
    return [write(value) for value in column.tolist()]


def table(frame: pd.DataFrame, *, markdown: Sequence[str] = ()) -> Markdown:
    """Show a table, with its scores in per cent, and its index if that has a name.

    Past 500 rows, it shows the first and says so. Text stays text, except in the columns named
    in `markdown`.
    """
    shown = frame.head(MAX_TABLE_ROWS).reset_index(drop=not any(frame.index.names))
    columns = [_cells(column, name in markdown) for name, column in shown.items()]
    lines = [map(escape, shown.columns), ["---"] * len(columns), *zip(*columns, strict=True)]
    rest = f"The first {len(shown):,} of {len(frame):,} rows." if len(shown) < len(frame) else ""
    return say("\n".join(f"| {' | '.join(line)} |" for line in lines), rest)


def download_link(data: bytes, kind: str, name: str, text: str) -> str:
    address = f"data:{kind};base64,{base64.b64encode(data).decode()}"
    return f'<a download="{html.escape(name)}" href="{address}">{html.escape(text)}</a>'


def download(frame: pd.DataFrame, name: str) -> HTML:
    """Put a whole table into the page, as a link that saves it as the CSV file `name`."""
    as_csv(frame, text := io.StringIO(), float_format="%.10g")
    link = download_link(text.getvalue().encode(), "text/csv", name, f"Download {name}")
    return HTML(f"<p>{link} ({counted(len(frame), 'row')})</p>")


def speech_label(corpus: str) -> str:
    """Name a corpus so that nobody takes synthetic speech for real.

    >>> speech_label("synthetic")
    'synthetic speech (text-to-speech)'
    """
    known = {
        "synthetic": "synthetic speech (text-to-speech)",
        "caregiver-y2": "real sentences (caregiver-y2)",
        "caregiver-y2-full": "real sentences with 50 keywords (caregiver-y2-full)",
        "caregiver-y2-spliced": "spliced sentences (caregiver-y2-spliced)",
        "fsdd": "real digits (fsdd)",
    }
    return known.get(corpus, f"your recordings ({Path(corpus).name})")


def speech_heading(corpus: str) -> str:
    label = speech_label(corpus)
    return label[0].upper() + label[1:]
