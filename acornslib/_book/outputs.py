"""Compares a notebook cell's stored output with a fresh one.

nbval alone wants identical text, which another CPU's rounding would break, and ignores images.
Here all words and counts must be equal, and:

- a measured number in prose may differ by one unit in its last digit, or by 0.3 points;
- a number in a chart's data may differ by 0.006, which is two responses in 400;
- a chart's PNG must look the same when both are shrunk to a thumbnail.
"""

import base64
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from PIL import Image

CHART_TOLERANCE = 0.006
PROSE_TOLERANCE = 0.3
THUMBNAIL_TOLERANCE = 24  # grey levels of 255, in any of 48 x 48 cells
NUMBER = re.compile(r"([-−]?\d+(?:\.\d+)?(?:e-?\d+)?%?)")
EMBEDDED = re.compile(r"base64,([\w+/=]+)")  # sound and spectrograms: only their rough size counts

Outputs = Iterable[Mapping[str, Any]]


def _value(number: str) -> float:
    return float(number.replace("−", "-").rstrip("%"))


def _prose_tolerance(number: str) -> float:
    decimals = len(number.rstrip("%").partition(".")[2])
    if decimals == 0:
        return 1 if number.endswith("%") else 0
    return PROSE_TOLERANCE if decimals == 1 else 10.0**-decimals if decimals == 2 else 0


def _text(stored: str, fresh: str, tolerance: Callable[[str], float]) -> Iterator[str]:
    old, new = (
        NUMBER.split(EMBEDDED.sub(lambda m: "x" * len(str(len(m[1]))), text))
        for text in (stored, fresh)
    )
    for i, (a, b) in enumerate(zip(old, new, strict=False)):
        if a != b and not (i % 2 and abs(_value(a) - _value(b)) <= tolerance(a) + 1e-9):
            yield f"after {''.join(old[:i])[-60:]!r}: stored {a[:80]!r}, now {b[:80]!r}"
            return
    if len(old) != len(new):
        yield "the text has another length"


def _chart(stored: Any, fresh: Any) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(fresh, dict) and stored.keys() == fresh.keys():
        for key in stored:
            yield from _chart(stored[key], fresh[key])
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for pair in zip(stored, fresh, strict=True):
            yield from _chart(*pair)
    elif isinstance(stored, str) and isinstance(fresh, str):
        yield from _text(stored, fresh, lambda _: CHART_TOLERANCE)
    elif isinstance(stored, float) and isinstance(fresh, float):
        if abs(stored - fresh) > CHART_TOLERANCE:
            yield f"stored {stored}, now {fresh}"
    elif stored != fresh:
        yield f"stored {str(stored)[:80]}, now {str(fresh)[:80]}"


def _image(stored: str, fresh: str) -> Iterator[str]:
    old, new = (
        np.asarray(Image.open(io.BytesIO(base64.b64decode(png))).convert("L").resize((48, 48)), int)
        for png in (stored, fresh)
    )
    if np.abs(old - new).max() > THUMBNAIL_TOLERANCE:
        yield "the picture has changed"


def _contents(outputs: Outputs) -> Iterator[tuple[str, Any]]:
    for output in outputs:
        if output.get("name") == "stdout":
            yield "stdout", output["text"]
        yield from sorted(output.get("data", {}).items())


def differences(stored_outputs: Outputs, fresh_outputs: Outputs) -> list[str]:
    """List how two runs of a cell differ, beyond rounding."""
    stored, fresh = list(_contents(stored_outputs)), list(_contents(fresh_outputs))
    kinds = [[kind for kind, _ in contents] for contents in (stored, fresh)]
    if kinds[0] != kinds[1]:
        return [f"stored outputs {kinds[0]}, now {kinds[1]}"]
    found = []
    for (kind, old), (_, new) in zip(stored, fresh, strict=True):
        if kind == "image/png":
            each = _image(old, new)
        else:
            each = _text(old, new, _prose_tolerance) if isinstance(old, str) else _chart(old, new)
        found += [f"{kind}: {difference}" for difference in each][:5]
    return found
