"""What the tests and the chapters share, when pytest runs in a checkout."""

import pytest
from nbval.plugin import IPyNbCell

from acornslib.notebook.stored import stored_chapters, why_outdated


def pytest_addoption(parser):
    does = "check these chapters' stored results (all, if empty), and record the code that passed"
    parser.addoption("--samples", metavar="NAMES", help=does)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give one process all cells, in order: a notebook's share a kernel, and chapters a cache."""
    for item in items:
        if isinstance(item, IPyNbCell):
            item.add_marker(pytest.mark.xdist_group("notebooks"))


def pytest_runtest_setup(item):
    """Fail a chapter whose stored results are out of date, before it computes them for long."""
    name = item.path.stem
    if isinstance(item, IPyNbCell) and name in stored_chapters() and why_outdated(name):
        pytest.fail(f"The results are out of date: make samples ONLY={name}", pytrace=False)
