"""The book, built from the committed notebooks, as a reader meets it: in a browser, offline."""

import os
import shutil
from pathlib import Path
from urllib.parse import urldefrag, urlparse
from urllib.request import url2pathname

import pytest
import yaml

from acornslib._book.build import copy_sources, render_html
from acornslib._io.files import shipped

CHROMIUM = (
    os.environ.get("ACORNS_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
)
TOC = yaml.safe_load(shipped("_toc.yml").read_bytes())
PAGES = [TOC["root"], *(chapter["file"] for part in TOC["parts"] for chapter in part["chapters"])]
THEME_ERROR = "THEBE_JS_URL"  # sphinx-thebe declares it twice, on every Jupyter Book page
PHONE = {"width": 390, "height": 800}

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH or in ACORNS_CHROMIUM"),
]


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    copy_sources(folder / "source")
    render_html(folder / "source", folder / "html")
    return folder / "html"


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, html):
    """Open a page and wait for its charts. Any request to a network or any error fails the test."""
    page, problems = browser.new_page(offline=True), []
    page.on(
        "request", lambda r: r.url.startswith(("file:", "data:", "blob:")) or problems.append(r.url)
    )
    page.on("requestfailed", lambda request: problems.append(request.url))
    page.on("console", lambda message: message.type != "error" or problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.message))

    def go(name, viewport=None):
        page.set_viewport_size(viewport or {"width": 1280, "height": 900})
        page.goto((html / f"{name}.html").as_uri())
        page.wait_for_function("!document.querySelector('figure.chart:not([data-drawn])')")
        return page

    yield go
    page.close()
    assert [problem for problem in problems if THEME_ERROR not in problem] == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole(visit, name):
    page, notebook = visit(name, PHONE), shipped(f"{name}.ipynb")
    charts = page.locator("figure.chart").all()
    assert len(charts) == (
        notebook.read_text("utf-8").count("vnd.vega.v5+json") if notebook.exists() else 0
    )
    for chart in charts:
        assert chart.get_attribute("aria-label")
        assert chart.locator("svg .role-mark > *").count()
    page.wait_for_function(
        "[...document.querySelectorAll('.math')].every(m => m.querySelector('mjx-math'))"
    )
    assert not page.locator("mjx-merror").count()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for link in set(page.evaluate("[...document.links].map(a => a.href)")):
        address, anchor = urldefrag(link)
        if address.startswith("file:"):
            target = Path(url2pathname(urlparse(address).path))
            assert target.is_file(), link
            assert not anchor or f'id="{anchor}"' in target.read_text("utf-8"), link


def test_the_equations_are_typeset(visit):
    page = visit("book/learner")
    page.wait_for_function("document.querySelectorAll('mjx-container[display]').length >= 4")
    assert "$" not in page.locator("article").inner_text()


def marks(chart):
    return chart.locator("svg .role-mark path").evaluate_all(
        "all => all.map(p => p.getAttribute('d'))"
    )


def test_the_threshold_slider_changes_the_chart(visit):
    chart = visit("book/thresholds").locator("figure.chart:has(input[type=range])")
    before = marks(chart)
    chart.locator("input[type=range]").fill("0.6")
    chart.page.wait_for_timeout(300)
    assert len(marks(chart)) == len(before)
    assert marks(chart) != before


def test_the_specification_curve_can_be_filtered(visit):
    chart = visit("book/multiverse").locator("figure.chart:has(select)")
    before = len(marks(chart))
    chart.locator("select[name=third]").select_option(label="its lowest third")
    chart.page.wait_for_timeout(500)
    assert 0 < len(marks(chart)) < before / 2


def test_the_menu_opens_on_a_phone(visit):
    page = visit("book/index", PHONE)
    page.locator("button.primary-toggle:visible").click()
    page.locator("nav.bd-links").get_by_role("link", name="Glossary").click()
    page.wait_for_url("**/glossary.html")
