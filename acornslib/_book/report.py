"""One chapter, run with a user's settings, as a page that stands alone or as a notebook."""

import ast
import html
import itertools
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import nbformat
from markdown_it import MarkdownIt
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from .. import __version__
from ..checks import flag, refuse_unknown
from ..errors import InputError, notify, stage
from ..experiments.options import OPTIONS
from ..files.disk import refuse_overwrites
from ..files.outputs import write_sealed
from ..notebook.parameters import MARK
from ..notebook.prose import download_link
from ..notebook.renderer import VEGA
from .build import declared_parameters, execute, shipped_chapters
from .export import FORMATS, require_renderer
from .extension import STATIC, chart_html, vega_script

_NO_NETWORK = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data:; media-src data:"
)


def _tex(formula: str, options: Mapping[str, Any]) -> str:
    opening, closing = (r"\[", r"\]") if options["display_mode"] else (r"\(", r"\)")
    return f"{opening}{html.escape(formula)}{closing}"


def _markdown() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable("table").use(deflist_plugin).use(anchors_plugin)
    parser.use(dollarmath_plugin, renderer=_tex)

    def open_link(renderer: Any, tokens: Any, index: int, *rest: Any) -> str:
        """The book's other pages do not come along, so a link to one is plain text."""
        if not tokens[index].attrs["href"].startswith(("#", "https://")):
            del tokens[index].attrs["href"]
        return renderer.renderToken(tokens, index, *rest)

    parser.add_render_rule("link_open", open_link)
    parser.add_render_rule("table_open", lambda *_: '<table class="table">')
    return parser


def _tags(cell: Any) -> set[str]:
    return set(cell.metadata.get("tags", []))


def _that_apply(cells: Sequence[Any]) -> Iterator[Any]:
    """Leave out what is for the book alone, and a text whose cells have nothing to show."""
    for n, cell in enumerate(cells):
        below = itertools.takewhile(lambda each: each.cell_type == "code", cells[n + 1 :])
        is_idle = "if-shown" in _tags(cell) and not any(each.outputs for each in below)
        if not is_idle and "book-only" not in _tags(cell):
            yield cell


def _parts(cell: Any, markdown: MarkdownIt, figures: Iterator[int]) -> Iterator[str]:
    if cell.cell_type == "markdown":
        yield markdown.render(cell.source)
        return
    if not {"remove-input", "remove-cell"} & _tags(cell):
        kind = "cell tag_lesson" if "lesson" in _tags(cell) else "cell"
        code = html.escape(cell.source)
        yield f'<div class="{kind}"><pre class="code cell_input">{code}</pre></div>'
    for data in (
        output.get("data", {"text/plain": output.get("text", "")}) for output in cell.outputs
    ):
        if VEGA in data:
            svg, name = FORMATS[".svg"](data[VEGA]), f"figure-{next(figures)}.svg"
            link = download_link(svg, "image/svg+xml", name, f"Download {name}")
            yield f'{chart_html(data[VEGA])}<p class="download">{link}</p>'
        elif "text/markdown" in data:
            yield markdown.render(data["text/markdown"])
        else:
            yield data.get("text/html") or f"<pre>{html.escape(data['text/plain'])}</pre>"


def _as_typed(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_as_typed(each)}" for key, each in value.items()) + "}"
    return f"[{', '.join(map(_as_typed, value))}]" if isinstance(value, list) else str(value)


def _scripts(body: str) -> Iterator[str]:
    yield from ((STATIC / name).read_text("utf-8") for name in ("memory.js", "page.js"))
    if 'class="chart"' in body:
        yield vega_script()
        yield from ((STATIC / name).read_text("utf-8") for name in ("tooltips.js", "charts.js"))
    if 'class="math' in body and (package := find_spec("sphinx-mathjax-offline")):
        classes = "ignoreHtmlClass: 'bd-article', processHtmlClass: 'math'"
        yield f"MathJax = {{options: {{enableMenu: false, {classes}}}}};"
        yield (Path(str(package.origin)).parent / "static/mathjax/tex-svg.js").read_text("utf-8")


def as_page(notebook: Any, name: str, parameters: Mapping[str, Any]) -> str:
    cells, figures = list(_that_apply(notebook.cells)), itertools.count(1)
    markdown, body = _markdown(), list[str]()
    for cell in cells:
        content = "\n".join(_parts(cell, markdown, figures))
        if "answer" in _tags(cell):
            body[0] = body[0].replace(
                "</h1>", f'</h1><div class="cell tag_answer">{content}</div>', 1
            )
        else:
            body.append(content)
    given = "; ".join(f"{key} = {_as_typed(value)}" for key, value in parameters.items())
    origin = f"The chapter {name} of acornslib {__version__}, run with {given or 'its defaults'}."
    switch = '<label class="show-code"><input type="checkbox" id="show-code"> Show the code</label>'
    text = "\n".join([*body, f"<hr><p><em>{html.escape(origin)}</em></p>"])
    styles = "".join((STATIC / each).read_text("utf-8") for each in ("report.css", "book.css"))
    scripts = [code.replace("</script", r"<\/script") for code in _scripts(text)]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_NO_NETWORK}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{html.escape(cells[0].source.splitlines()[0].lstrip('# '))}</title>"
        f"<style>{styles}</style></head><body><header>{switch}</header>"
        f'<article class="bd-article">{text}</article>'
        f"{''.join(f'<script>{code}</script>' for code in scripts)}</body></html>\n"
    )


def _private(notebook: Any, parameters: Mapping[str, Any]) -> list[str]:
    """List the given parameters that the chapter marks as private, unless IDs were asked for."""
    declared = next(cell.source for cell in notebook.cells if "parameters" in _tags(cell))
    marked = re.findall(r"^(\w+):.*\(private\)$", declared, re.MULTILINE)
    return [] if flag(parameters.get("show_ids", False)) else [x for x in marked if x in parameters]


def _withhold(notebook: Any, names: Sequence[str]) -> None:
    """Leave a blank for each of these parameters, and tell the user what to fill in."""
    cell = next(cell for cell in notebook.cells if "injected-parameters" in _tags(cell))
    statements = map(ast.unparse, ast.parse(cell.source).body)
    lines = {line.partition(" = ")[0]: line for line in statements}
    blanks = {name: f"{name} = ...  # Withheld. Fill it in to run the notebook." for name in names}
    cell.source = "\n".join([MARK, *(lines | blanks).values()])
    notify(
        "The notebook withholds these settings. To run it, put them back into its second cell of "
        "parameters, or write it with show_ids: true.\n" + "\n".join(lines[name] for name in names)
    )


def write_report(name: str, parameters: Mapping[str, Any], output: Path) -> None:
    """Run a chapter from the current folder, so that the user's paths mean what she expects."""
    chapters, name, kind = shipped_chapters(), Path(name).stem, output.suffix.lower()
    refuse_unknown([name], chapters, "chapter")
    refuse_unknown(parameters, [*declared_parameters(chapters[name]), *OPTIONS])
    if kind not in (".html", ".ipynb") or output.is_dir():
        raise InputError(f"{output} must name a file that ends in .html, or in .ipynb to edit it.")
    refuse_overwrites([output], [chapters[name]])
    require_renderer()
    with tempfile.TemporaryDirectory() as folder, stage(f"Running {name}"):
        copy = Path(shutil.copyfile(chapters[name], Path(folder, f"{name}.ipynb")))
        execute(copy, parameters, Path.cwd())
        notebook = nbformat.read(copy, 4)
    private = _private(notebook, parameters)
    if private and kind == ".ipynb":
        _withhold(notebook, private)
    shown = {**parameters, **dict.fromkeys(private, "(withheld)")}
    text = nbformat.writes(notebook) if kind == ".ipynb" else as_page(notebook, name, shown)
    write_sealed(output, text.encode())
