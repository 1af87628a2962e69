"""The Sphinx side: charts drawn with no network, and options documented from their fields."""

import dataclasses
import html
import json
from pathlib import Path
from typing import Any, ClassVar

import vl_convert
from docutils import nodes

from .._io.parameters import Checked
from ..notebook.renderer import VEGA

STATIC = Path(__file__).parent / "static"


class ChartPlugin:
    """A myst-nb plugin that puts a chart's spec in the page, for `charts.js` to draw."""

    mime_priority_overrides: ClassVar[list[tuple[str, str, int]]] = [("html", VEGA, 1)]

    @staticmethod
    def handle_mime(renderer: Any, data: Any, inline: bool) -> list[nodes.Element] | None:
        if data.mime_type != VEGA:
            return None
        spec = json.dumps(data.content, separators=(",", ":")).replace("<", "\\u003c")
        alt_text = html.escape(data.content.get("description", "A chart."))
        figure = (
            f'<figure class="chart" aria-label="{alt_text}"><div></div>'
            "<script "
            f'type="application/json">{spec}</script><noscript>{alt_text}</noscript></figure>'
        )
        return [nodes.raw("", figure, format="html")]


def _add_static_files(app: Any) -> None:
    app.config.html_static_path.append(str(STATIC))
    bundle = Path(app.outdir, "_static", "vega-bundle.js")
    bundle.parent.mkdir(parents=True, exist_ok=True)
    code = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    bundle.write_text(
        f"(() => {{\n{code}\n}})();", "utf-8"
    )  # its top-level names clash with Sphinx's


def _load_scripts(app: Any, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    if 'class="chart"' in context.get("body", ""):
        app.add_js_file("vega-bundle.js", loading_method="defer")
        app.add_js_file("charts.js", loading_method="defer")


def _document_options(app: Any, what: str, name: str, obj: Any, _: Any, lines: list[str]) -> None:
    if what == "class" and issubclass(obj, Checked):
        lines += ["", ".. list-table::", "   :header-rows: 1", ""]
        rows = [
            (f"``{f.name}``", f"``{f.default}``", f.metadata["doc"])
            for f in dataclasses.fields(obj)
        ]
        for first, *rest in [("Option", "Default", "Meaning"), *rows]:
            lines += [f"   * - {first}", *(f"     - {cell}" for cell in rest)]


def _hide_option_signature(app: Any, what: str, name: str, obj: Any, *_: Any) -> Any:
    return ("(**options)", None) if what == "class" and issubclass(obj, Checked) else None


def setup(app: Any) -> dict[str, bool]:
    app.setup_extension("sphinx.ext.autodoc")
    app.add_css_file("book.css")
    app.connect("builder-inited", _add_static_files)
    app.connect("html-page-context", _load_scripts)
    app.connect("autodoc-process-docstring", _document_options)
    app.connect("autodoc-process-signature", _hide_option_signature)
    return {"parallel_read_safe": True}
