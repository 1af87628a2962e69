"""Saving the charts of an executed chapter as SVG, PDF or PNG."""

import json
from pathlib import Path

import vl_convert

from .._io.files import replacing
from ..errors import InputError
from ..notebook.renderer import VEGA

PNG_SCALE = 4  # about 300 dpi at the size on screen


def save_charts(notebook: Path, folder: Path, suffix: str) -> list[Path]:
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{notebook} is not a notebook.") from None
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    specs = [output[VEGA] for output in outputs if VEGA in output]
    if not specs:
        raise InputError(f"{notebook} holds no charts. Has it been executed?")
    convert = {
        "svg": lambda spec: vl_convert.vega_to_svg(spec).encode(),
        "pdf": vl_convert.vega_to_pdf,
        "png": lambda spec: vl_convert.vega_to_png(spec, scale=PNG_SCALE),
    }[suffix]
    paths = [folder / f"{notebook.stem}-{n + 1}.{suffix}" for n in range(len(specs))]
    for spec, path in zip(specs, paths, strict=True):
        with replacing(path) as partial:
            partial.write_bytes(convert(spec))
    return paths
