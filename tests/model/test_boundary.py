"""The model stays small, and can be lifted out."""

import ast
import doctest
import importlib
import sys
from pathlib import Path

import pytest

from acornslib import model

from ..conftest import python

FOLDER = Path(model.__file__).parent
MODULES = sorted(f"acornslib.model.{x.stem}" for x in FOLDER.glob("*.py") if x.stem != "__init__")
# The last two come with librosa and scikit-learn.
LIBRARIES = {"numpy", "scipy", "librosa", "sklearn", "lazy_loader", "threadpoolctl"}


def test_it_has_at_most_a_thousand_lines():
    assert sum(len(file.read_bytes().splitlines()) for file in FOLDER.glob("*.py*")) <= 1000


def test_importing_it_loads_no_pandas_and_no_more_of_ours_than_errors_and_checks():
    loaded = python(f"import sys, {', '.join(MODULES)}; print(*sys.modules)").split()
    ours = {name for name in loaded if name.startswith("acornslib.")} - set(MODULES)
    assert ours == {"acornslib.model", "acornslib.errors", "acornslib.checks"}
    assert "pandas" not in loaded


@pytest.mark.parametrize("file", sorted(FOLDER.glob("*.py")), ids=lambda file: file.name)
def test_no_function_imports_more_or_opens_a_file(file):
    allowed = LIBRARIES | (sys.stdlib_module_names - {"os", "io", "pathlib", "importlib"})
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            assert {each.name.partition(".")[0] for each in node.names} <= allowed
        elif isinstance(node, ast.ImportFrom) and node.level != 1:
            source = (node.module or node.names[0].name).partition(".")[0]
            assert source in ({"errors", "checks"} if node.level else allowed)
        elif isinstance(node, ast.Call):
            assert ast.unparse(node.func).rpartition(".")[2] not in {"open", "load", "save", "read"}


def test_its_examples_run():
    results = [doctest.testmod(importlib.import_module(name)) for name in MODULES]
    assert sum(each.attempted for each in results) > 5
    assert not any(each.failed for each in results)
