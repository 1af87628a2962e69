"""Makes `pytest --nbval` allow for rounding, in this folder's notebooks alone."""

from functools import partial

from acornslib._book.outputs import differences
from nbval.plugin import IPyNbCell

collect_ignore = ["_build"]


def pytest_runtest_setup(item):
    """Give a cell our comparison. pytest calls this only for what is in this folder."""

    def compare_outputs(fresh, stored):
        item.comparison_traceback = differences(stored, fresh)
        return not item.comparison_traceback

    if isinstance(item, IPyNbCell):
        item.compare_outputs = compare_outputs


def pytest_runtest_call(item):
    """Have the kernel keep a history, in which `notebook.start` finds parameters."""
    if isinstance(item, IPyNbCell):
        kernel = item.parent.kernel
        kernel.execute_cell_input = partial(kernel.kc.execute, stop_on_error=False)
