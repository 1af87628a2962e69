"""What the pages of the studies share."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from .. import charts
from ..charts import Chart
from ..text import escape, speech_heading

INTERVALS = "Means with 95% intervals over learners."


def by_corpus(rows: pd.DataFrame) -> Iterator[tuple[Any, pd.DataFrame]]:
    yield from rows.groupby("corpus", sort=False)


def corpus_panels(
    rows: pd.DataFrame, draw: Callable[[pd.DataFrame], Chart], **layout: Any
) -> Chart:
    return charts.panels(
        {speech_heading(corpus): draw(own) for corpus, own in by_corpus(rows)}, **layout
    )


def bullets(rows: pd.DataFrame, describe: Callable[[pd.DataFrame], str]) -> str:
    """Say one thing about each corpus."""
    return "\n".join(
        f"- **{escape(speech_heading(corpus))}:** {describe(own)}"
        for corpus, own in by_corpus(rows)
    )
