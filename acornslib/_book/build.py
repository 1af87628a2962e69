"""Building the book: copy its sources, execute the chapters there, and run Jupyter Book."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
import papermill
import yaml
import zmq
from filelock import FileLock, Timeout
from traitlets.config import Config

from .._io.files import replacing, shipped
from ..corpora import NAMED
from ..errors import InputError
from .cohort import Replication

# A book of the user's own corpus. These pages link only to each other.
OWN_TOC = {
    "format": "jb-book",
    "root": "book/your-book",
    "chapters": [
        {"file": f"book/{name}"}
        for name in (
            *("sound-to-counts", "learner", "scoring", "crisp-and-fuzzy", "keywords", "thresholds"),
            *("scorecard", "glossary", "bibliography"),
        )
    ],
}
_MARKER = ".acorns"
_ENCRYPTED = Config(KernelManager={"transport_encryption": "auto"} if zmq.has("curve") else {})


def chapters(toc: Mapping[str, Any], root: Path) -> list[Path]:
    entries = [entry for part in toc.get("parts", [toc]) for entry in part["chapters"]]
    pages = [
        root / f"{name}.ipynb" for name in [toc["root"], *(entry["file"] for entry in entries)]
    ]
    return [page for page in pages if page.exists()]


def execute(path: Path, parameters: Mapping[str, Any]) -> None:
    """Execute a notebook in place, with those of the parameters that it declares."""
    declared = papermill.inspect_notebook(path)
    own = {name: value for name, value in parameters.items() if name in declared}
    try:
        notebook = papermill.execute_notebook(
            path, None, own, progress_bar=False, config=_ENCRYPTED, cwd=str(path.parent)
        )
    except papermill.PapermillExecutionError as error:
        if error.ename == InputError.__name__:
            raise InputError(f"{path.name}: {error.evalue}") from None
        raise
    # Keep only what does not change from one run to the next.
    notebook.metadata = {
        "kernelspec": notebook.metadata.kernelspec,
        "language_info": {"name": "python"},
    }
    for cell in notebook.cells:
        tags = cell.metadata.tags + ["remove-cell"] * ("injected-parameters" in cell.metadata.tags)
        cell.metadata = {"tags": tags} if tags else {}
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    with replacing(path) as partial:
        nbformat.write(notebook, partial)


def copy_sources(source: Path, own_corpus: bool = False) -> Mapping[str, Any]:
    """Lay the book's sources in a folder, and return its table of contents."""
    if source.exists() and not (source / _MARKER).exists():
        raise InputError(f"{source} was not made by acorns book, and would be replaced. Move it.")
    shutil.rmtree(source, ignore_errors=True)
    source.mkdir(parents=True)
    (source / _MARKER).touch()
    for file in [shipped("_config.yml"), *shipped("book").rglob("*.*")]:
        if not (relative := file.relative_to(shipped())).parent.name.startswith("."):
            (source / relative).parent.mkdir(exist_ok=True)
            shutil.copyfile(file, source / relative)
    toc = OWN_TOC if own_corpus else yaml.safe_load(shipped("_toc.yml").read_bytes())
    (source / "_toc.yml").write_text(yaml.safe_dump(toc), "utf-8")
    return toc


def render_html(source: Path, html: Path) -> None:
    """Build the pages, and only then replace the last ones."""
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    built = subprocess.run(
        [*command, "build", str(source), "-W", "--keep-going", "-q"], capture_output=True, text=True
    )
    if built.returncode:
        raise RuntimeError(f"Jupyter Book failed:\n{built.stdout}{built.stderr}")
    shutil.rmtree(html, ignore_errors=True)
    (source / "_build" / "html").rename(html)


def build(folder: Path, parameters: Mapping[str, Any]) -> Path:
    """Build `folder/_build/html`. Any parameter makes it a book of the replication alone."""
    parameters = dict(parameters)
    if "mixed" in parameters:
        raise InputError("The book runs both conditions, so mixed cannot be set.")
    if parameters:  # find the faults now, and not after the first chapter
        own = {name: parameters[name] for name in ("corpus", "n_seeds") if name in parameters}
        checked = Replication(**own, options={k: v for k, v in parameters.items() if k not in own})
        checked.check()
        corpus = checked.corpus if checked.corpus in NAMED else str(Path(checked.corpus).absolute())
        parameters = json.loads(json.dumps({**checked.options, **own, "corpus": corpus}))
    for name in ("ACORNS_CACHE", "ACORNS_DATA"):  # the chapters run in another folder
        if os.environ.get(name):
            os.environ[name] = str(Path(os.environ[name]).absolute())
    output = folder.absolute() / "_build"
    output.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(output / ".lock", timeout=0):
            toc = copy_sources(output / "source", own_corpus=bool(parameters))
            for chapter in chapters(toc, output / "source"):
                print(f"Executing {chapter.name}", file=sys.stderr)
                execute(chapter, parameters)
            print("Building the pages", file=sys.stderr)
            render_html(output / "source", output / "html")
    except Timeout:
        raise InputError(f"Another build is writing to {output}.") from None
    return output / "html" / "index.html"
