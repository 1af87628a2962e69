"""The start of every chapter: its parameters are read from the notebook, and checked."""

import ast
import warnings
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from IPython.display import display

from .._io.parameters import refuse_unknown
from ..errors import Notice
from ..options import Analysis
from .renderer import enable_renderer
from .text import escape, say

A = TypeVar("A", bound=Analysis)
MARK = "# Parameters"  # papermill starts the cell that it injects with this, and so do we


def _assigned(history: list[str]) -> list[str]:
    """Return the names that the latest parameters cell set. papermill accepts any name."""
    cells = [cell for cell in history if cell.startswith(MARK)]
    nodes = ast.walk(ast.parse(cells[-1] if cells else ""))
    return [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]


def parameter_names(kind: type[Analysis]) -> list[str]:
    return [field.name for field in fields(kind) if field.name != "options"] + list(kind.takes)


def _show_notices_on_the_page() -> None:
    usual, shown = warnings.showwarning, set()

    def show(message: Any, category: Any, *rest: Any, **more: Any) -> None:
        if not issubclass(category, Notice):
            usual(message, category, *rest, **more)
        elif str(message) not in shown:
            shown.add(str(message))
            display(say(f"> **Note.** {escape(message)}"))

    warnings.showwarning = show


def start(kind: type[A], notebook: Mapping[str, Any]) -> A:
    """Return a chapter's checked parameters, given the notebook's `globals()`."""
    enable_renderer()
    _show_notices_on_the_page()
    known = parameter_names(kind)
    refuse_unknown(_assigned(notebook.get("In", [])), known)
    values = {name: notebook[name] for name in known if name in notebook}
    options = {name: values.pop(name) for name in kind.takes if name in values}
    return kind(options=options, **values)
