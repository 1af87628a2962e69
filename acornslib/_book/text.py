"""Computed prose: numbers with their intervals, tables, and where a result comes from."""

import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from IPython.display import Markdown

from ..intervals import interval


def say(*paragraphs: str) -> Markdown:
    return Markdown("\n\n".join(textwrap.dedent(each).strip() for each in paragraphs if each))


def escape(text: object) -> str:
    """Keep a user's text as text, whatever Markdown, HTML or maths it holds."""
    return re.sub(r"([\\`*_{}\[\]<>|$&#~@])", r"\\\1", " ".join(str(text).split()))


def listing(items: Iterable[object]) -> str:
    *most, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(most)} and {last}" if most else last


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def decimal(value: float, digits: int = 1) -> str:
    return "n/a" if math.isnan(value) else f"{value:z.{digits}f}".replace("-", "−")


def percent(value: float, digits: int = 0) -> str:
    return "n/a" if math.isnan(value) else f"{decimal(100 * value, digits)}%"


class Estimate(NamedTuple):
    """A proportion, or a difference of two, with its interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Any) -> Self:
        return cls(values.mean(), *interval(values))

    @classmethod
    def row(cls, rows: Any) -> Self:
        """Take the first row of a table with these three columns."""
        return cls(*rows[list(cls._fields)].iloc[0]) if len(rows) else cls(*[math.nan] * 3)

    def __str__(self) -> str:
        return percent(self.mean)

    def _span(self, scale: float = 100, digits: int = 1) -> str:
        if math.isnan(self.low):
            return ""
        return f" ({decimal(scale * self.low, digits)} to {decimal(scale * self.high, digits)})"

    @property
    def full(self) -> str:
        possible = self._replace(low=max(self.low, 0), high=min(self.high, 1))
        return percent(self.mean, 1) + possible._span()

    @property
    def log_odds(self) -> str:
        return decimal(self.mean, 2) + self._span(1, 2)

    @property
    def points(self) -> str:
        return f"{decimal(100 * self.mean)} points{self._span()}"

    def word(self, above: str, below: str, unclear: str, null: float = 0.0) -> str:
        """Choose a wording by where the whole interval lies."""
        return above if self.low > null else below if self.high < null else unclear


def speech_label(corpus: str) -> str:
    """Name a corpus so that nobody takes synthetic speech for real."""
    known = {
        "synthetic": "synthetic speech (text-to-speech)",
        "caregiver-y2": "real sentences (caregiver-y2)",
        "fsdd": "real digits (fsdd)",
    }
    return known.get(corpus, f"your recordings ({Path(corpus).name})")


def speech_heading(corpus: str) -> str:
    label = speech_label(corpus)
    return label[0].upper() + label[1:]


def changes(options: Mapping[str, Any]) -> str:
    if not options:
        return "Every option is at its default."
    shown = (f"{name} = {textwrap.shorten(str(value), 80)}" for name, value in options.items())
    return f"Changed from the defaults: {escape('; '.join(shown))}."


def origin(study: Any, about: str = "") -> Markdown:
    """Say which speech a study's results rest on, and whether they are stored."""
    corpora = listing(escape(speech_label(each)) for each in getattr(study, "corpus", ()))
    source = f"**Speech:** {corpora}. " if hasattr(study, "corpus") else ""
    if study.is_stored:
        made = f"These results are **stored**; `{study.command()}` makes them."
    else:
        made = f"These results were computed for this page. {changes(study.options)}"
    return say(f"> {source}{about} {made}")
