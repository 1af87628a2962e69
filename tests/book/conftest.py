import os
import shutil

import pytest

CHROMIUM = (
    os.environ.get("ACORNS_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
)
DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 390, "height": 800}


def wait_for_charts(page):
    page.wait_for_function(
        """[...document.querySelectorAll('figure.chart')].every(
            chart => chart.dataset.drawn === `${chart.clientWidth}`)"""
    )


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("no Chromium on PATH or in ACORNS_CHROMIUM")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def open_page(browser):
    """Open a file and wait for its charts. Any request to a network or any error fails the test."""
    pages, problems, local = [], [], ("file:", "data:", "blob:")

    def go(path, viewport=DESKTOP, **device):
        page = browser.new_page(offline=True, viewport=viewport, **device)
        pages.append(page)
        page.on("request", lambda r: r.url.startswith(local) or problems.append(r.url))
        page.on("requestfailed", lambda request: problems.append(request.url))
        page.on("console", lambda message: message.type != "error" or problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.message))
        page.goto(path.as_uri())
        wait_for_charts(page)
        return page

    yield go
    for page in pages:
        page.close()
    assert problems == []
