"""Finding what a stored table is made of: code from the notebook's cells, values and files.

The code is that of the function that makes the table, and of each function or class of the notebook
that this one names. Whatever else they name counts by its value: a parameter, or a table upstream.
"""

import ast
import hashlib
import inspect
import re
import symtable
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..checks import Checked
from ..experiments.options import changed
from ..files.cache import digest
from ..files.disk import is_file, shipped
from .fingerprints import code_digest, is_docstring


def file_digest(*files: Path) -> str:
    return digest([hashlib.sha256(file.read_bytes()).hexdigest() for file in files])


def synthetic_digest() -> str:
    folder = shipped("data", "synthetic").iterdir()
    return file_digest(*sorted(x for x in folder if x.suffix in (".csv", ".opus", ".zip")))


def _statement(function: Any) -> str:
    """Give the whole statement of a cell in which a function, a method or a lambda stands."""
    try:
        lines, _ = inspect.findsource(function.__code__)
    except OSError:  # as for the methods that a dataclass writes
        return ""
    for node in ast.parse("".join(lines)).body:
        if (node.end_lineno or 0) >= function.__code__.co_firstlineno:
            first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
            return "".join(lines[first - 1 : node.end_lineno]).strip()
    return ""


def _globals_in(scope: symtable.SymbolTable) -> Iterator[str]:
    yield from (x.get_name() for x in scope.get_symbols() if x.is_global() and x.is_referenced())
    for inner in scope.get_children():
        yield from _globals_in(inner)


def _words_in(node: ast.AST) -> Iterator[str]:
    """Yield the names and the strings in some code, but not its docstrings."""
    for field, value in ast.iter_fields(node):
        if field in ("id", "attr", "name", "value") and isinstance(value, str):
            yield value
    for child in ast.iter_child_nodes(node):
        if not is_docstring(child):
            yield from _words_in(child)


class Recipe:
    """Collects all in a notebook that shapes what one of its functions returns.

    `uses` holds that as JSON. A record of format 2 fingerprints a function's very text, and needs
    `by_text` to be matched.
    """

    def __init__(
        self, namespace: Mapping[str, Any], make: Any, corpora: Sequence[str], by_text: bool = False
    ) -> None:
        self._namespace, self._corpora, self._by_text = namespace, corpora, by_text
        self._words: set[str] = set()  # every name and string met on the way
        self._packages: set[str] = set()  # where the imported things come from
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
            if not home:
                return name
            self._packages.add(package := home.__name__.partition(".")[0])
            return f"{name} from {package}"
        if type(value).__name__ == "Chapter":
            return self._plain(value.options)
        return object.__repr__(value)  # its address: nothing stored can vouch for such an object

    def _own(self, value: Any) -> Any:
        """Describe a function of the notebook's own, a class, or an object of such a class."""
        if inspect.isfunction(value):
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            bound = self._plain([value.__defaults__, value.__kwdefaults__, enclosed])
            self._follow(text := _statement(value))
            return f"code {digest(text if self._by_text else code_digest(text), bound)}"
        if not inspect.isclass(value):
            state = list(value) if isinstance(value, tuple) else vars(value)
            return self._plain([type(value), state])
        if value in self._classes:
            return value.__name__
        self._classes.add(value)
        members = {name: getattr(each, "fget", each) for name, each in vars(value).items()}
        members.pop("__annotate_func__", None)  # Python 3.14 writes this one
        shaping = {n: x for n, x in members.items() if not n.startswith("__") or self._is_own(x)}
        return self._plain([value.__bases__, shaping])

    def _follow(self, text: str) -> None:
        words = list(_words_in(ast.parse(text)))
        self._words.update(words)
        in_queries = re.findall(r"@(\w+)", " ".join(words))
        for name in [*_globals_in(symtable.symtable(text, "cell", "exec")), *in_queries]:
            if name in self._namespace and name not in self.uses:
                self.uses[name] = None  # first, in case it names itself
                self.uses[name] = self._plain(self._namespace[name])

    def public_names(self) -> set[str]:
        """List the names of ours that are used, such as `score` and `stats.mean_ci`."""
        packages = {"model", "stats", "plot", "notebook"}
        names = self._words.intersection(import_module("acornslib").__all__) - packages
        for package in ("model", "stats"):
            inner = import_module(f"acornslib.{package}").__all__
            names |= {f"{package}.{name}" for name in self._words.intersection(inner)}
        return names

    def own_modules(self) -> set[str]:
        """List the user's modules that were used: as `module:function`, or by importing them."""
        plugins = (re.match(r"(\w+)[\w.]*:[\w.]+$", word) for word in self._words)
        named = {found[1] for found in plugins if found and found[1] in sys.modules}
        imported = self._packages - {"acornslib", *metadata.packages_distributions()}
        return (named | imported) - sys.stdlib_module_names

    def files(self) -> dict[str, str]:
        """Fingerprint each file that is named, a manifest's recordings and the shipped corpus."""
        files = {word: [Path(word)] for word in self._words if "." in word and is_file(word)}
        for manifest in files.keys() & set(self._corpora):
            from ..files.corpora import load_corpus  # a chapter on tables loads no audio code

            files[manifest] = sorted(load_corpus(manifest).files)
        digests = {name: file_digest(*files[name]) for name in sorted(files)}
        return digests | ({"synthetic": synthetic_digest()} if "synthetic" in self._words else {})
