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
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, get_args

import platformdirs

from ..errors import InputError, notify
from .disk import read_bundle, write_bundle

Kind = Literal["audio", "labels", "runs"]
KINDS = get_args(Kind)
LIBRARIES = ["numba", "numpy", "pandas", "scikit-learn", "scipy", "soundfile", "soxr"]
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
def _imported_files(file: Path) -> list[Path]:
    """List the files that a module imports relatively, inside its functions too."""
    found: list[Path] = []
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            source = file.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for module in [source, *(source / alias.name for alias in node.names)]:
                forms = module.with_suffix(".py"), module / "__init__.py"
                found += filter(Path.is_file, forms)
    return found


@functools.cache
def source_digest(module_file: str) -> str:
    """Fingerprint a module and all of ours that it imports, however indirectly."""
    files, pending = set(), {Path(module_file)}
    while pending:
        files |= pending
        pending = {found for file in pending for found in _imported_files(file)} - files
    return digest(sorted(file.read_text("utf-8") for file in files))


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
