"""Charts as notebook output that works in the book, in JupyterLab and under nbval.

Each chart is compiled Vega, a PNG and its alt text. Altair's own renderer needs a network.
"""

import io
import itertools
import json
import re
from typing import Any

import pandas as pd
import vl_convert
from PIL import Image

VEGA = "application/vnd.vega.v5+json"


def _as_csv(dataset: dict[str, Any]) -> None:
    """Store rows as rounded CSV, which takes a fifth of the room that JSON takes in a notebook."""
    frame = pd.DataFrame(dataset["values"])
    if frame.empty or dataset.get("format") or {"bool", "object"} & set(map(str, frame.dtypes)):
        return
    numbers = frame.select_dtypes("number").columns
    dataset["values"] = frame.round(4).to_csv(index=False, lineterminator="\n")
    dataset["format"] = {"type": "csv", "parse": dict.fromkeys(numbers, "number")}


def _with_stable_names(spec: dict[str, Any]) -> dict[str, Any]:
    """Number the datasets and views. Altair names them by a hash of the unrounded data."""
    numbers, names = itertools.count(), dict[str, int]()

    def rename(match: re.Match[str]) -> str:
        if match[0] not in names:
            names[match[0]] = next(numbers)
        return f"{match[1]}{names[match[0]]}"

    return json.loads(re.sub(r"\b(data-|view_)[0-9a-f]{16,}", rename, json.dumps(spec)))


def _preview(vega: dict[str, Any]) -> bytes:
    """Draw a PNG for viewers without Vega. A palette makes it a quarter of the size."""
    image, file = Image.open(io.BytesIO(vl_convert.vega_to_png(vega))), io.BytesIO()
    image.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE).save(file, "PNG", optimize=True)
    return file.getvalue()


def render(spec: dict[str, Any], **_: Any) -> dict[str, Any]:
    vega = vl_convert.vegalite_to_vega(_with_stable_names(spec))
    for dataset in vega["data"]:
        if "values" in dataset:
            _as_csv(dataset)
    return {VEGA: vega, "image/png": _preview(vega), "text/plain": spec["description"]}


def enable_renderer() -> None:
    import altair

    altair.renderers.register("acornslib", render)
    altair.renderers.enable("acornslib")
