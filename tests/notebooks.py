"""Reading the book's notebooks, and running cells without a kernel."""

import ast
import itertools
import linecache

import nbformat

from acornslib._book.build import shipped_chapters

NOTEBOOKS = shipped_chapters()
_NUMBERS = itertools.count()


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def outputs(path, kind="text/markdown"):
    shown = (output.get("data", {}) for cell in code_cells(path) for output in cell.outputs)
    return [data[kind] for data in shown if kind in data]


def run_cells(*sources):
    """Run cells as a new kernel does: it keeps their history, and their text for tracebacks."""
    namespace = {"__name__": "__main__", "In": [""]}
    for source in sources:
        namespace["In"].append(source)
        name = f"<cell {next(_NUMBERS)}>"
        linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
        exec(compile(source, name, "exec"), namespace)
    return namespace


def start_chapter(name, **given):
    """Run a chapter's first two cells, with parameters injected as papermill does."""
    parameters, setup = (cell.source for cell in code_cells(NOTEBOOKS[name])[:2])
    injected = "# Parameters\n" + "".join(f"{key} = {value!r}\n" for key, value in given.items())
    start = next(node for node in ast.parse(setup).body if "notebook.start(" in ast.unparse(node))
    return run_cells(parameters, injected, "\n".join(setup.splitlines()[: start.end_lineno]))


def functions_of(name, **given):
    """Start a chapter and define its functions, but run none of its analyses."""
    namespace = start_chapter(name, **given)
    for cell in code_cells(NOTEBOOKS[name]):
        functions = [n for n in ast.parse(cell.source).body if isinstance(n, ast.FunctionDef)]
        exec(compile(ast.Module(functions, []), name, "exec"), namespace)
    return namespace
