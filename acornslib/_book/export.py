"""Saving charts, such as those of an executed chapter, as SVG, PDF or PNG."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import vl_convert

from ..errors import InputError
from ..files.outputs import refuse_losses, write_sealed
from ..notebook.renderer import VEGA

PNG_PPI = 384  # four dots for each pixel on screen
FORMATS: dict[str, Callable[[Any], bytes]] = {
    ".svg": lambda vega: vl_convert.vega_to_svg(vega).encode(),
    ".pdf": vl_convert.vega_to_pdf,
    ".png": lambda vega: vl_convert.vega_to_png(vega, scale=72 / 96, ppi=PNG_PPI),
}


def require_renderer() -> None:
    """It reserves far more addresses than it uses, and aborts the process if it gets none."""
    if sys.platform == "win32":
        return
    import resource

    if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) == resource.RLIM_INFINITY:
        return
    trial = "import vl_convert; vl_convert.vega_to_svg({})"
    if subprocess.run([sys.executable, "-c", trial], capture_output=True).returncode:
        raise InputError(
            f"Charts cannot be drawn under this limit on virtual memory, {limit // 1024} KB. The "
            "renderer reserves more, though it uses little. Lift it: ulimit -v unlimited."
        )


def save_chart(vega: dict[str, Any], path: Path) -> None:
    write_sealed(path, FORMATS[path.suffix.lower()](vega))


def save_charts(notebook: Path, folder: Path, suffix: str, force: bool = False) -> list[Path]:
    require_renderer()
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{notebook} is not a notebook.") from None
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    specs = [output[VEGA] for output in outputs if VEGA in output]
    if not specs:
        raise InputError(f"{notebook} holds no charts. Has it been executed?")
    paths = [folder / f"{notebook.stem}-{n + 1}.{suffix}" for n in range(len(specs))]
    refuse_losses(paths, force)
    for spec, path in zip(specs, paths, strict=True):
        save_chart(spec, path)
    return paths
