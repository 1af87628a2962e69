import ast
import doctest
import inspect
import operator
import re
from pathlib import Path

import nbformat
import pytest

import acornslib

PACKAGE = Path(acornslib.__file__).parent
# Along the data's flow. A module may import only those before it.
ORDER = [
    *("errors", "checks", "prose", "model", "files", "scores", "stats", "plot"),
    *("gaze", "experiments", "notebook", "_book", "cli"),
]


def imports(path):
    """Yield the top-level modules of ours that a file imports, in functions too."""
    depth = len(path.relative_to(PACKAGE).parts)
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not (node.module or "").startswith("acornslib"), "use relative imports"
            if node.level == depth:
                yield from (
                    [node.module.split(".")[0]] if node.module else (a.name for a in node.names)
                )


def test_imports_point_one_way():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        allowed = {*ORDER[: ORDER.index(own) + 1], "__version__"}
        assert set(imports(path)) <= allowed, path


def public_names():
    for name in acornslib.__all__:
        inner = getattr(getattr(acornslib, name), "__all__", None)
        yield from [f"{name}.{each}" for each in inner] if inner else [name]


@pytest.mark.slow
@pytest.mark.parametrize("name", list(public_names()))
def test_a_public_name_is_documented_and_its_examples_run(name):
    public = operator.attrgetter(name)(acornslib)
    assert inspect.getdoc(public)
    page = (PACKAGE.parent / "book/manual/api.md").read_text("utf-8")
    name = re.sub(r"model\.(?=FrontEnd|Settings|Design)", "", name)  # one entry serves both
    assert f":: acornslib.{name}\n" in page.replace("()\n", "\n")
    for example in doctest.DocTestFinder().find(public, name):
        assert not doctest.DocTestRunner().run(example).failed


def code_of(path):
    if path.suffix == ".py":
        return path.read_text("utf-8")
    cells = nbformat.read(path, 4).cells
    return "\n".join(cell.source for cell in cells if cell.cell_type == "code")


def test_every_sort_is_stable():
    """NumPy's default sort puts ties in an order that depends on the CPU."""
    unstable = [
        f"{path.name}: {ast.unparse(call)}"
        for path in [*PACKAGE.rglob("*.py"), *PACKAGE.parent.glob("book/*.ipynb")]
        for call in ast.walk(ast.parse(code_of(path)))
        if isinstance(call, ast.Call)
        and getattr(call.func, "attr", "") in ("sort_values", "sort_index", "argsort")
        and "kind='stable'" not in ast.unparse(call.keywords)
    ]
    assert unstable == []
