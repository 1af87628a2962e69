"""Makes `pytest --nbval` compare what matters, within a tolerance. See tests/outputs.py."""

import pytest
from nbval.plugin import IPyNbCell

from tests.outputs import differences

collect_ignore_glob = ["tests/released/*.ipynb"]  # copies that a test runs, with their own data


def compare_outputs(cell, fresh, stored, skip_compare=None):
    cell.comparison_traceback = differences(stored, fresh)
    return not cell.comparison_traceback


IPyNbCell.compare_outputs = compare_outputs


def pytest_addoption(parser):
    does = "recompute a sample of every stored result, and record the code that passed"
    parser.addoption("--all-samples", action="store_true", help=does)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process takes all cells, in order: a notebook's share a kernel, and chapters a cache."""
    for item in items:
        if isinstance(item, IPyNbCell):
            item.add_marker(pytest.mark.xdist_group("notebooks"))
