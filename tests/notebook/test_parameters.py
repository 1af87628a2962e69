import nbformat
import pytest

from acornslib import InputError, Study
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


def test_running_an_edited_first_cell_forgets_what_was_injected():
    cells = DECLARED, "# Parameters\nrank = 9", START, DECLARED.replace("20", "5"), START
    assert run_cells(*cells)["chapter"].options == {}


@pytest.mark.slow
def test_nbval_takes_the_path_that_users_take():
    """It keeps no history, and must still convert a parameter."""
    check = "assert ratios == [1.0, 2.0]"
    cells = map(nbformat.v4.new_code_cell, [DECLARED.replace("[1.0]", "'1,2'"), START, check])
    nbformat.write(nbformat.v4.new_notebook(cells=list(cells)), "a.ipynb")
    flags = ["--nbval-lax", "--nbval-current-env", "a.ipynb"]
    python(f"import pytest; raise SystemExit(pytest.main({flags}))")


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
