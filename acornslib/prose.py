"""Writes names, lists and numbers as they stand in a sentence of Markdown."""

import math
import re
from collections.abc import Iterable


def escape(text: object) -> str:
    """Keep a speaker's or a file's name as text, whatever Markdown, HTML or maths it holds."""
    return re.sub(r"([\\`*_{}\[\]<>|$&#~@])", r"\\\1", " ".join(str(text).split()))


def listing(items: Iterable[object]) -> str:
    """Join items as a sentence does.

    >>> listing([1, 2, 3]), listing([])
    ('1, 2 and 3', 'none')
    """
    *most, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(most)} and {last}" if most else last


def decimal(value: float, digits: int = 1) -> str:
    return "n/a" if math.isnan(value) else f"{value:z.{digits}f}".replace("-", "−")


def counted(n: int, one: str, many: str = "") -> str:
    return f"{n:,} {one if n == 1 else many or one + 's'}"


def paragraphs(*parts: Iterable[str]) -> str:
    """Make each part's sentences a paragraph, and start each sentence with a capital."""
    texts = (" ".join(each[0].upper() + each[1:] for each in part) for part in parts)
    return "\n\n".join(filter(None, texts))
