import shutil
from pathlib import Path

import nbformat
import pytest

from acornslib import InputError, Settings, Study, notebook
from acornslib.files.disk import shipped
from acornslib.notebook.parameters import as_settings

from ..conftest import python
from ..notebooks import run_cells

DECLARED = """# Parameters
corpus: list[str] = ["synthetic"]
n_seeds: int = 20
ratios: list[float] = [1.0]
gaze: str = None
recompute: bool = False
forgetting: float = 0.995
test_iterations: int = 2
options: dict = {}
"""
START = """
from acornslib import Settings, notebook
chapter = notebook.start(globals(), takes=[Settings], fixed=["memory"], limits={"ratios": (1, 9)})
"""


def start(injected="", own=""):
    return run_cells(DECLARED + own, f"# Parameters\n{injected}", START)


def test_text_from_papermill_takes_the_declared_type():
    found = start("ratios = '[2, 4]'\nrecompute = 'false'\ncorpus = 'fsdd'\nn_seeds = 3.0")
    values = [found[name] for name in ("ratios", "recompute", "corpus", "n_seeds", "gaze")]
    assert repr(values) == "[[2.0, 4.0], False, ['fsdd'], 3, None]"


def test_a_files_name_is_one_corpus_whatever_it_holds(tmp_path):
    (tmp_path / "a, b.csv").touch()
    assert start("corpus = 'a, b.csv'")["corpus"] == ["a, b.csv"]


def test_an_option_works_by_name_declared_or_not():
    chapter = start("rank = 20\nforgetting = 1\noptions = '{smoothing: 5}'")["chapter"]
    assert chapter.options == {"rank": 20, "smoothing": 5, "forgetting": 1}
    assert start(own="rank = 9")["chapter"].settings.rank == 9
    assert start("options = {'forgetting': 0.9}")["chapter"].settings.forgetting == 0.9


def test_a_reader_may_add_variables_and_set_them():
    found = start("my_level = 0.2", own="ranks = [20, 70]\nmy_level = 0.4\nlabel: str = 'x'")
    assert (found["ranks"], found["my_level"], found["chapter"].options) == ([20, 70], 0.2, {})


def test_options_count_where_the_first_cell_lacks_its_mark():
    edited = DECLARED.replace("0.995", "0.9").replace("{}", "{'rank': 9}")
    chapter = run_cells(edited.removeprefix("# Parameters"), START)["chapter"]
    assert chapter.options == {"rank": 9, "forgetting": 0.9}
    unmarked = DECLARED.removeprefix("# Parameters") + "learner = 'joint'"
    assert run_cells(unmarked, START)["chapter"].settings.test_iterations == "converged"


def test_running_an_edited_first_cell_forgets_what_was_injected():
    cells = DECLARED, "# Parameters\nrank = 9", START, DECLARED.replace("20", "5"), START
    assert run_cells(*cells)["chapter"].options == {}


def test_going_back_to_an_earlier_first_cell_takes_effect_even_after_a_slip():
    namespace = run_cells(DECLARED, DECLARED + "rank = 9", DECLARED)
    namespace["In"].insert(-1, DECLARED + "rank = = 8")
    assert notebook.start(namespace, takes=[Settings]).options == {}


JOINT = "learner = 'joint'\n"


@pytest.mark.parametrize(
    ("injected", "own", "iterations"),
    [
        (JOINT, "", (8, "converged")),
        ("", JOINT, (8, "converged")),
        ("", "learner: str = 'joint'", (8, "converged")),
        (JOINT + "train_iterations = 2", "", (2, "converged")),
        (JOINT + "test_iterations = 2", "", (8, 2)),
        ("options = '{learner: joint, train_iterations: 2, test_iterations: 2}'", "", (2, 2)),
        (JOINT + "options = {'train_iterations': 2}", "", (2, "converged")),
        ("", JOINT + "train_iterations = 2", (2, "converged")),
        ("", JOINT + "train_iterations: int = 2", (2, "converged")),
        (JOINT, "test_iterations: int = 2", (8, 2)),
        (JOINT, "test_iterations = 2", (8, 2)),
    ],
)
def test_what_is_set_outweighs_a_reading_and_what_is_only_shown_does_not(injected, own, iterations):
    settings = start(injected, own)["chapter"].settings
    assert (settings.train_iterations, settings.test_iterations) == iterations


@pytest.mark.slow
def test_nbval_takes_the_path_that_users_take():
    """It keeps no history unless the book's conftest.py asks, and parameters must be converted."""
    plain, injected = [DECLARED.replace("[1.0]", "'1,2'")], [DECLARED, "# Parameters\nratios='1,2'"]
    Path("book").mkdir()
    shutil.copy(shipped("book", "conftest.py"), "book")
    for name, first in {"plain": plain, "book/injected": injected, "injected": injected}.items():
        cells = map(nbformat.v4.new_code_cell, [*first, START + "assert ratios == [1.0, 2.0]"])
        nbformat.write(nbformat.v4.new_notebook(cells=list(cells)), f"{name}.ipynb")
    report = python("import pytest; pytest.main(['--nbval-lax', '--nbval-current-env', '-rA'])")
    assert "PASSED plain.ipynb::Cell 1" in report
    assert "PASSED book/injected.ipynb::Cell 2" in report
    assert "FAILED injected.ipynb::Cell 2" in report
    assert "this kernel keeps no history" in report


@pytest.mark.parametrize(
    ("injected", "own", "message"),
    [
        ("n_seed = 2", "", "Did you mean 'n_seeds'"),
        ("rnak = 2", "", "Did you mean 'rank'"),
        ("memory = 2", "", "no parameter 'memory'"),
        ("options = {'rnak': 2}", "", "Did you mean 'rank'"),
        ("", "n_seed = 2", "Did you mean 'n_seeds'"),
        ("", "smoothin: float = 2", "Did you mean 'smoothing'"),
        ("", "mixed = True", "does not take the option 'mixed'"),
        ("n_seeds = 0\nratios = '[2, 10]'", "", "n_seeds is 0.*\nratios is .* from 1 to 9"),
    ],
)
def test_a_slip_is_an_error(injected, own, message):
    with pytest.raises(InputError, match=message):
        start(injected, own)


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("give --time-unit s. To insist", "give time_unit: s. To insist"),
        ("--columns x:NAME,y:NAME, and", "columns: {x: NAME, y: NAME}, and"),
        ("--area NAME X0 Y0 X1 Y1.", "areas: {NAME: [X0, Y0, X1, Y1]}."),
        ("--screen 0 0 1 1.", "screen: [0, 0, 1, 1]."),
        (
            '--keep-notes "a, b", or --keep-notes none.',
            'keep_notes: ["a, b"], or keep_notes: none.',
        ),
        ("--codes none:missing, or codes (--codes).", "codes: {none: missing}, or codes."),
        ("--max-track-loss needs --lost=-1.", "max_track_loss needs lost: -1."),
        ("--paired or --unpaired", "paired: true or paired: false"),
        ("Add --force, to a--lost.csv", "Add --force, to a--lost.csv"),
    ],
)
def test_a_flag_in_a_message_is_written_as_a_setting(flags, settings):
    assert as_settings(flags, Study.SETTINGS) == settings
