"""What the tests and the chapters share, when pytest runs in a checkout."""

import pytest
from nbval.plugin import IPyNbCell

collect_ignore_glob = ["tests/released/*.ipynb"]  # copies that a test runs, with their own data


def pytest_addoption(parser):
    does = "recompute a sample of every stored result, and record the code that passed"
    parser.addoption("--all-samples", action="store_true", help=does)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process takes all cells, in order: a notebook's share a kernel, and chapters a cache."""
    for item in items:
        if isinstance(item, IPyNbCell):
            item.add_marker(pytest.mark.xdist_group("notebooks"))
