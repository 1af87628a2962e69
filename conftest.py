"""Makes `pytest --nbval` compare what matters, within a tolerance. See tests/outputs.py."""

from nbval.plugin import IPyNbCell

from tests.outputs import differences

collect_ignore_glob = ["tests/released/*.ipynb"]  # copies that a test runs, with their own data


def compare_outputs(cell, fresh, stored, skip_compare=None):
    cell.comparison_traceback = differences(stored, fresh)
    return not cell.comparison_traceback


IPyNbCell.compare_outputs = compare_outputs
