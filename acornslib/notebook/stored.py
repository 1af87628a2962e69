"""Stored results: tables that a chapter's own cells made, and a record of how.

A stored table is served only while its recipe is the recorded one. The recipe is the code of the
function that makes it, with every function and value of the notebook that this one uses. So a
reader who edits a cell, or sets a parameter, never sees the old numbers under her new code.
"""

import ast
import dis
import inspect
import json
import os
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd

from .._io.cache import digest
from .._io.files import shipped, write_json
from .._io.parameters import Checked, refuse_unknown
from .._io.tables import write_table
from ..options import OPTIONS, changed

OUTPUT = "ACORNS_RESULTS_OUT"  # `make results` names a folder here, to have every table written
DECIMALS = 5  # stored; more would only make the files larger


def command(chapter: str) -> str:
    return f"make results ONLY={chapter}"


def read_stored(chapter: str, table: str) -> pd.DataFrame:
    """Return a table that a chapter of the book stores, as made with its default parameters.

    >>> read_stored("talkers", "learners").n_talkers.unique().tolist()
    [1, 2, 3]
    """
    results = shipped("data", "results")
    refuse_unknown([chapter], sorted(each.name for each in results.iterdir()), "stored chapter")
    files = {file.stem: file for file in sorted((results / chapter).glob("*.parquet"))}
    refuse_unknown([table], files, "stored table")
    return pd.read_parquet(files[table])


def _outline(node: Any) -> Any:
    """Give code's structure, without its layout, its docstrings or the version of Python."""
    if isinstance(node, ast.FunctionDef) and ast.get_docstring(node):
        node.body = node.body[1:]
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if isinstance(node, ast.AST):
        parts = {name: _outline(part) for name, part in ast.iter_fields(node) if part}
        return [type(node).__name__, parts]
    return [_outline(each) for each in node] if isinstance(node, list) else node


def _global_names(code: CodeType) -> Iterator[str]:
    """Yield the notebook's names that code reads, as `@name` in a pandas query too."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    own = {*code.co_varnames, *code.co_cellvars, *code.co_freevars}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)
        elif isinstance(constant, str):
            yield from (name for name in re.findall(r"@(\w+)", constant) if name not in own)


class _Recipe:
    """Describes, as JSON, all in a notebook that shapes what one of its functions returns."""

    def __init__(self, namespace: Mapping[str, Any]) -> None:
        self.namespace = namespace
        self.uses: dict[str, Any] = {}

    def _function(self, function: Any) -> str:
        for name in _global_names(function.__code__):
            if name in self.namespace and name not in self.uses:
                self.uses[name] = None  # first, in case it calls itself
                self.uses[name] = self.describe(self.namespace[name])
        try:
            code = _outline(ast.parse(textwrap.dedent(inspect.getsource(function))))
        except (OSError, SyntaxError):  # a lambda within a longer statement
            code = repr(function)
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        bound = [function.__defaults__, function.__kwdefaults__, enclosed]
        return f"code {digest(code, self.describe(bound))}"

    def describe(self, value: Any) -> Any:
        if isinstance(value, np.generic | np.ndarray):
            value = value.tolist()
        if isinstance(value, pd.DataFrame | pd.Series):
            return f"table {digest(value.to_json())}"
        if isinstance(value, Checked):
            return self.describe(changed(value))
        if isinstance(value, Mapping):
            return {str(key): self.describe(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.describe(each) for each in value]
        if isinstance(value, float):
            return float(f"{value:.10g}")  # CPUs differ in the last digits of a mean
        if value is None or isinstance(value, str | int):
            return value
        if inspect.isroutine(value) or hasattr(value, "__wrapped__"):
            function = inspect.unwrap(value)
            is_own = getattr(function, "__globals__", None) is self.namespace
            return self._function(function) if is_own else value.__name__
        if inspect.ismodule(value) or (inspect.isclass(value) and value.__module__ != "__main__"):
            return value.__name__.rpartition(".")[2]
        return repr(value)


def recipe(make: Callable[..., Any], corpora: Any, namespace: Mapping[str, Any]) -> dict[str, Any]:
    reader = _Recipe(namespace)
    about = {"make": reader.describe(make), "corpora": reader.describe(corpora)}
    # An imported module, class or function is described by its name, which says nothing new.
    uses = {name: value for name, value in sorted(reader.uses.items()) if value != name}
    return about | {"uses": uses}


def _defaults() -> dict[str, Any]:
    return json.loads(json.dumps({name: field.default for name, field in OPTIONS.items()}))


def _record(folder: Path) -> dict[str, Any]:
    file = folder / "settings.json"
    return json.loads(file.read_bytes()) if file.is_file() else {"defaults": {}, "tables": {}}


def has_todays_defaults(chapter: str) -> bool:
    """An option that is newer than a result does not outdate it: its default changes nothing."""
    return _record(shipped("data", "results", chapter))["defaults"].items() <= _defaults().items()


def is_current(chapter: str, table: str, made_by: Mapping[str, Any]) -> bool:
    recorded = _record(shipped("data", "results", chapter))["tables"].get(table)
    return not os.environ.get(OUTPUT) and recorded == made_by and has_todays_defaults(chapter)


def store_if_asked(chapter: str, name: str, table: pd.DataFrame, made_by: Any) -> pd.DataFrame:
    """Return the table as a reader will get it, since a later recipe may hold its values."""
    if not os.environ.get(OUTPUT):
        return table
    folder = Path(os.environ[OUTPUT], chapter)
    scores = [column for column in table if column not in OPTIONS and column != "chance"]
    rounded = table.round(dict.fromkeys(scores, DECIMALS))
    rounded.attrs = {}
    write_table(rounded, folder / f"{name}.parquet")
    tables = _record(folder)["tables"] | {name: made_by}
    record = {"command": command(chapter), "tables": tables, "defaults": _defaults()}
    write_json(folder / "settings.json", record)
    return rounded
