"""The cache: results that can be made again, under a key for everything that shaped them.

Deleting the folder, or damaging an entry, costs only time. `ACORNS_CACHE` moves it.
"""

import ast
import functools
import hashlib
import json
import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, get_args

import platformdirs

from ..errors import InputError, notify
from .disk import read_bundle, write_bundle

Kind = Literal["audio", "labels", "runs"]
KINDS = get_args(Kind)
LIBRARIES = ["librosa", "numba", "numpy", "pandas", "scikit-learn", "scipy", "soundfile", "soxr"]
_READING = threading.Lock()  # NumPy parses an array's header as source code: see `cache_path`


def cache_folder() -> Path:
    return Path(os.environ.get("ACORNS_CACHE") or platformdirs.user_cache_path("acornslib"))


def cache_entries() -> list[Path]:
    """List what was computed into the cache. `ACORNS_CACHE` may hold others' files as well."""
    folders = [cache_folder() / root / kind for root in ("", "results") for kind in KINDS]
    files = (file for folder in folders for file in folder.glob("*"))
    return [file for file in files if re.fullmatch("[0-9a-f]{32}", file.name) and file.is_file()]


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()[:32]


@functools.cache
def _relative_imports(source: bytes) -> list[ast.ImportFrom]:
    nodes = ast.walk(ast.parse(source))
    return [node for node in nodes if isinstance(node, ast.ImportFrom) and node.level]


def _imported_files(file: Path, only: str = "") -> Iterator[Path]:
    """Yield the files behind a module's relative imports, or behind the `only` name among them."""
    for node in _relative_imports(file.read_bytes()):
        module = file.parents[node.level - 1].joinpath(*(node.module or "").split("."))
        for alias in node.names:
            if only in ("", alias.asname or alias.name) and alias.name != "__version__":
                yield from files_behind(module, alias.name)


def files_behind(module: Path, name: str) -> list[Path]:
    """List the files that define a name of a module. A package may pass it on, even lazily."""
    if module.with_suffix(".py").is_file():
        return [module.with_suffix(".py")]
    inside = {each.name: each for each in module.iterdir()}  # on any disk, `Model` is not `model`
    if f"{name}.py" in inside:
        return [inside[f"{name}.py"]]
    passed_on = (x for file in module.glob("__init__.py*") for x in _imported_files(file, name))
    subpackage = list(inside[name].rglob("*.py")) if name in inside else []
    return subpackage or list(passed_on) or list(module.rglob("*.py"))


def with_imports(
    files: Iterable[Path], is_wanted: Callable[[Path], bool] = Path.is_file
) -> set[Path]:
    """Return the wanted files among these, and the wanted ones that they import in turn."""
    found: set[Path] = set()
    while new := set(filter(is_wanted, files)) - found:
        found |= new
        files = [imported for file in new for imported in _imported_files(file)]
    return found


@functools.cache
def source_digest(module_file: str) -> str:
    """Fingerprint the text of a module, and of all of ours that it imports, however indirectly."""
    return digest(sorted(file.read_text("utf-8") for file in with_imports([Path(module_file)])))


@functools.cache
def _versions() -> list[str]:
    return [version(library) for library in LIBRARIES]


def cache_path(kind: Kind, module_file: str, *inputs: object) -> Path:
    """Name the entry that a module, given as its `__file__`, makes from some inputs.

    It parses source code, which Python 3.11 cannot do in two threads at once (CPython's AST
    constructor shares one depth counter). So call it before any threads start.
    """
    return cache_folder() / kind / digest(inputs, source_digest(module_file), _versions())


def cached(path: Path, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Return the bundle at `path`, making it first if it is absent or damaged."""
    with suppress(OSError, InputError), _READING:
        return read_bundle(path)
    result = compute()
    try:
        write_bundle(path, result)
    except OSError as error:
        notify(f"The cache cannot be written ({error}). Set ACORNS_CACHE to another folder.")
    return result
