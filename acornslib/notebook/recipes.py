"""What a stored table is made of: text from the notebook's cells, values, files, and the library.

The text is that of the function that makes the table, and of each function or class of the notebook
that this one names. Whatever else they name counts by its value: a parameter, or a table upstream.
"""

import ast
import hashlib
import inspect
import linecache
import re
import symtable
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..checks import Checked
from ..experiments.options import changed
from ..files.cache import digest, source_digest
from ..files.disk import is_file, shipped

PACKAGE = Path(__file__).parents[1]


def file_digest(*files: Path) -> str:
    return digest([hashlib.sha256(file.read_bytes()).hexdigest() for file in files])


def _modules() -> dict[str, Path]:
    """Give the file behind each public name that can shape a table."""
    stub = (PACKAGE / "__init__.pyi").read_text("utf-8")
    found = re.findall(r"from \.([\w.]*) import (\w+)", stub)
    paths = {name: PACKAGE.joinpath(*(module or name).split(".")) for module, name in found}
    del paths["notebook"], paths["plot"]
    return {n: x / "__init__.py" if x.is_dir() else x.with_suffix(".py") for n, x in paths.items()}


def library_digest(names: Iterable[str]) -> str:
    """Fingerprint the code behind some public names, and the checksums of what it downloads."""
    modules = _modules()
    code = sorted({source_digest(str(modules[name])) for name in names})
    return digest(code, file_digest(*sorted(PACKAGE.rglob("*.sha256"))))


def _statement(function: Any) -> str:
    """Give the whole statement of a cell in which a function, a method or a lambda stands."""
    lines = linecache.getlines(function.__code__.co_filename)
    for node in ast.parse("".join(lines)).body:
        if (node.end_lineno or 0) >= function.__code__.co_firstlineno:
            first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
            return "".join(lines[first - 1 : node.end_lineno]).strip()
    return ""  # as for the methods that a dataclass writes


def _globals_in(scope: symtable.SymbolTable) -> Iterator[str]:
    yield from (x.get_name() for x in scope.get_symbols() if x.is_global() and x.is_referenced())
    for inner in scope.get_children():
        yield from _globals_in(inner)


class Recipe:
    """All in a notebook that shapes what one of its functions returns. `uses` has it as JSON."""

    def __init__(self, namespace: Mapping[str, Any], make: Any, corpora: Sequence[str]) -> None:
        self._namespace, self._corpora = namespace, corpora
        self._words: set[str] = set()  # every name and string met on the way
        self._classes: set[type] = set()
        self.uses: dict[str, Any] = {}
        self.uses["(table)"] = self._plain([make, corpora])

    def _is_own(self, value: Any) -> bool:
        return getattr(value, "__module__", None) == self._namespace.get("__name__", "__main__")

    def _plain(self, value: Any) -> Any:
        if isinstance(value, np.generic | np.ndarray):
            value = value.tolist()
        if self._is_own(value):
            return self._own(inspect.unwrap(value))
        if isinstance(value, pd.DataFrame | pd.Series):
            return f"table {digest(value.to_json(orient='split'))}"
        if isinstance(value, Checked):
            return self._plain(changed(value))
        if isinstance(value, Mapping):
            return [[self._plain(key), self._plain(each)] for key, each in value.items()]
        if isinstance(value, list | tuple | range | set):
            return list(map(self._plain, sorted(value) if isinstance(value, set) else value))
        if isinstance(value, float):
            return float(f"{value:.10g}")  # CPUs differ in the last digits of a mean
        if isinstance(value, str | Path):
            self._words.add(str(value))
            return str(value)
        if value is None or isinstance(value, int):
            return value
        if hasattr(value, "__name__") and not inspect.ismethod(value):  # something imported
            self._words.add(name := value.__name__.rpartition(".")[2])
            home = None if isinstance(value, np.ufunc) else inspect.getmodule(value)
            return f"{name} from {home.__name__.partition('.')[0]}" if home else name
        if type(value).__name__ == "Chapter":
            return self._plain(value.options)
        return object.__repr__(value)  # its address: nothing stored can vouch for such an object

    def _own(self, value: Any) -> Any:
        """Describe a function of the notebook's own, a class, or an object of such a class."""
        if inspect.isfunction(value):
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            bound = self._plain([value.__defaults__, value.__kwdefaults__, enclosed])
            return f"code {digest(self._follow(_statement(value)), bound)}"
        if not inspect.isclass(value):
            state = list(value) if isinstance(value, tuple) else vars(value)
            return self._plain([type(value), state])
        if value in self._classes:
            return value.__name__
        self._classes.add(value)
        members = {name: getattr(each, "fget", each) for name, each in vars(value).items()}
        shaping = {n: x for n, x in members.items() if not n.startswith("__") or self._is_own(x)}
        return self._plain([value.__bases__, shaping])

    def _follow(self, text: str) -> str:
        self._words |= {*re.findall(r"\w+", text), *re.findall(r"""["']([^"'\n]+)["']""", text)}
        in_queries = re.findall(r"@(\w+)", text)
        for name in [*_globals_in(symtable.symtable(text, "cell", "exec")), *in_queries]:
            if name in self._namespace and name not in self.uses:
                self.uses[name] = None  # first, in case it names itself
                self.uses[name] = self._plain(self._namespace[name])
        return text

    def public_names(self) -> set[str]:
        return self._words & _modules().keys()

    def files(self) -> dict[str, str]:
        """Fingerprint each file that is named, a manifest's recordings and the shipped corpus."""
        files = {word: [Path(word)] for word in self._words if "." in word and is_file(word)}
        for manifest in files.keys() & set(self._corpora):
            from ..files.corpora import load_corpus  # a chapter on tables loads no audio code

            files[manifest] = sorted(load_corpus(manifest).files)
        if "synthetic" in self._words:
            folder = shipped("data", "synthetic").iterdir()
            files["synthetic"] = sorted(x for x in folder if x.suffix in (".csv", ".opus", ".zip"))
        return {name: file_digest(*files[name]) for name in sorted(files)}
