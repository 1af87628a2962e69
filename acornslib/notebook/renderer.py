"""Charts as notebook output that works in the book, in JupyterLab and under nbval.

Each chart is compiled Vega, a PNG and its alt text. Altair's own renderer needs a network.
"""

import io
import json
import re
from typing import Any

import altair as alt
import pandas as pd
import vl_convert
from PIL import Image

from ..plot.style import THEME

VEGA = "application/vnd.vega.v5+json"


def _rounded(value: float) -> str:
    """Keep four decimals, or four digits of a small number."""
    return f"{value:.4g}" if abs(value) < 0.01 else f"{round(value, 4):.15g}"


def _as_csv(dataset: dict[str, Any]) -> None:
    """Store rows as rounded CSV, which takes a fifth of the room that JSON takes in a notebook."""
    if dataset.get("format") or not isinstance(dataset["values"], list):
        return
    frame = pd.DataFrame(dataset["values"])
    is_plain = set(map(str, frame.dtypes)) <= {"int64", "float64", "str"}
    if frame.empty or not is_plain or frame.select_dtypes(exclude="number").isna().any(axis=None):
        return
    numbers = frame.select_dtypes("number").columns
    dataset["values"] = frame.to_csv(index=False, lineterminator="\n", float_format=_rounded)
    dataset["format"] = {"type": "csv", "parse": dict.fromkeys(numbers, "number")}


def _with_stable_names(spec: dict[str, Any]) -> dict[str, Any]:
    """Number the datasets and views. Altair names them by a hash of the unrounded data."""
    numbers: dict[str, int] = {}

    def rename(match: re.Match[str]) -> str:
        return f"{match[1]}{numbers.setdefault(match[0], len(numbers))}"

    return json.loads(re.sub(r"\b(data-|view_)[0-9a-f]{16,}", rename, json.dumps(spec)))


def _preview(vega: dict[str, Any]) -> bytes:
    """Draw a PNG for viewers without Vega. A palette makes it a quarter of the size."""
    image, file = Image.open(io.BytesIO(vl_convert.vega_to_png(vega))), io.BytesIO()
    image.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE).save(file, "PNG", optimize=True)
    return file.getvalue()


def _description(spec: dict[str, Any]) -> str:
    """Take a chart's own description, or else those of its parts, or else its title."""
    kinds = "layer", "concat", "hconcat", "vconcat"
    of_parts = [_description(part) for kind in kinds for part in spec.get(kind, [])]
    title = spec.get("title", "")
    lines = title.get("text", "") if isinstance(title, dict) else title
    heading = " ".join(lines) if isinstance(lines, list) else str(lines)
    return spec.get("description") or " ".join(filter(None, of_parts)) or heading


def render(spec: dict[str, Any], **_: Any) -> dict[str, Any]:
    vega = vl_convert.vegalite_to_vega(_with_stable_names(spec))
    for dataset in vega["data"]:
        if "values" in dataset:
            _as_csv(dataset)
    vega["description"] = _description(spec) or "A chart."
    return {VEGA: vega, "image/png": _preview(vega), "text/plain": vega["description"]}


def enable_renderer() -> None:
    """Draw every Altair chart this way, and in the book's style."""
    alt.renderers.register("acornslib", render)
    alt.renderers.enable("acornslib")
    alt.theme.register("acornslib", enable=True)(lambda: THEME)
