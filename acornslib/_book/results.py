"""Making the stored results, by running the chapters whose cells define them."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..files.cache import cache_folder
from ..files.disk import shipped
from ..notebook.stored import OUTPUT, with_upstream
from .build import declared_parameters, execute, shipped_chapters


def storing_chapters() -> list[str]:
    """List the chapters that store results, each after those whose results it reads."""
    chapters = shipped_chapters().items()
    return with_upstream(
        name for name, path in chapters if "recompute" in declared_parameters(path)
    )


def fixed_arithmetic() -> dict[str, str]:
    """Return the environment in which AVX2 and AVX-512 processors make the same codebooks.

    k-means magnifies the rounding of BLAS and NumPy, which choose their instructions by processor.
    Other processors have no such setting, and make other codebooks that are as good.
    """
    features = np.show_config("dicts")["SIMD Extensions"]
    if not {"X86_V3", "AVX2"} & set(features.get("found", [])):
        return {}
    every = [*features["found"], *features.get("not found", [])]
    wider = [name for name in every if name.startswith(("AVX512", "X86_V4"))]
    return {
        "OPENBLAS_CORETYPE": "Haswell",
        "NPY_DISABLE_CPU_FEATURES": " ".join(wider),
        "ACORNS_CACHE": str(cache_folder() / "results"),  # the usual one holds other codebooks
    }


def compute(name: str, folder: Path, parameters: Mapping[str, Any]) -> Path:
    """Run a copy of a chapter in a folder, and return the folder of the tables that it made."""
    copy = Path(shutil.copy(shipped_chapters()[name], folder))
    os.environ[OUTPUT] = str(folder.absolute())
    try:
        execute(copy, parameters)
    finally:
        del os.environ[OUTPUT]
    return folder / name


def remake(name: str) -> None:
    """Replace a chapter's stored results, once all of them are made."""
    with tempfile.TemporaryDirectory() as folder:
        made, target = compute(name, Path(folder), {}), shipped("data", "results", name)
        shutil.rmtree(target, ignore_errors=True)
        shutil.move(made, target)
