"""The cache: results that can be made again, under a key for everything that shaped them.

Deleting the folder, or damaging an entry, costs only time. `ACORNS_CACHE` moves it.
"""

import functools
import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import platformdirs

from .errors import InputError, notify
from .files import read_bundle, write_bundle

# Each stage depends on its own modules and on those of the stages before it.
STAGES = {
    "audio": ["corpora/*.py"],
    "labels": ["options.py", "features.py", "codebooks.py", "encoding.py"],
    "runs": [
        "speech.py",
        "simd.py",
        "kernels.py",
        "learner.py",
        "schedule.py",
        "experiment.py",
        "activations.py",
        "scoring.py",
        "summary.py",
        "sweeps/*.py",
    ],
}
LIBRARIES = ["librosa", "numba", "numpy", "pandas", "scikit-learn", "scipy", "soundfile", "soxr"]


def cache_folder() -> Path:
    return Path(os.environ.get("ACORNS_CACHE") or platformdirs.user_cache_path("acornslib"))


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()[:32]


@functools.cache
def source_digest(stage: str) -> str:
    """Fingerprint the source of every module up to a stage."""
    stages = list(STAGES)[: list(STAGES).index(stage) + 1]
    patterns = [pattern for each in stages for pattern in STAGES[each]]
    files = [file for pattern in patterns for file in sorted(Path(__file__).parent.glob(pattern))]
    return digest([file.read_text("utf-8") for file in files])


def cache_path(stage: str, *inputs: object) -> Path:
    versions = [version(library) for library in LIBRARIES]
    return cache_folder() / stage / digest(inputs, source_digest(stage), versions)


def cached(path: Path, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Return the bundle at `path`, making it first if it is absent or damaged."""
    with suppress(OSError, InputError):
        return read_bundle(path)
    result = compute()
    try:
        write_bundle(path, result)
    except OSError as error:
        notify(f"The cache cannot be written ({error}). Set ACORNS_CACHE to another folder.")
    return result
