import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import soundfile

from acornslib import InputError
from acornslib.notebook import read_stored, recipes, stored

from ..conftest import sound
from ..notebooks import run_cells

CHAPTER = '''# Parameters
n_seeds: int = 2
unused: int = 0
recompute: bool = False
---
import pandas as pd
from acornslib import Settings, notebook, score
chapter, least = notebook.start(globals(), "demo", takes=[Settings]), 0
---
def helper(size=3):
    """Say why."""
    return [size * chapter.settings.rank for _ in range(n_seeds)]

class Scale:
    factor = 1

    def __init__(self, offset):
        self.offset = offset

    def apply(self, x):
        return self.factor * x + self.offset

scale, upstream = Scale(0), pd.DataFrame({"y": [0]})
steps = {
    "first": lambda x: x * 1,
    "second": lambda x: x + 0,
}
unrelated = "A title"

def make(source):
    print("computing", score.__name__)
    x = [steps["second"](scale.apply(x)) for x in helper()] + upstream.y.values
    x += pd.read_csv("input.csv").z.item() + notebook.read_stored("other", "rows").z.item()
    return pd.DataFrame({"x": x}).query("x > @least")
---
table = chapter.stored("table", make, corpora=["synthetic"])
'''


@pytest.fixture
def computes(tmp_path, monkeypatch, capsys):
    """Store the chapter's table. Then tell whether an edited chapter computes it afresh."""
    monkeypatch.setattr(stored, "shipped", tmp_path.joinpath)
    monkeypatch.setattr(stored, "_upstream", set())
    Path("input.csv").write_text("z\n0\n")
    with monkeypatch.context() as storing:
        storing.setenv(stored.OUTPUT, "data/results")
        stored.store_if_asked("other", "rows", pd.DataFrame({"z": [0]}), recipes.Recipe({}, 0, []))
        run_cells(*CHAPTER.split("---\n"))

    def run(old="", new=""):
        assert old in CHAPTER
        capsys.readouterr()
        table = run_cells(*CHAPTER.replace(old, new).split("---\n"))["table"]
        assert list(table) == ["x", "corpus", "speech"]
        return "computing" in capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("n_seeds: int = 2", "n_seeds: int = 3"),
        ("unused: int = 0", "rank: int = 20"),
        ("= False", "= True"),
        ("size * ", "size + "),
        ("size=3", "size=4"),
        ("self.factor * x", "self.factor + x"),
        ("factor = 1", "factor = 2"),
        ("Scale(0)", "Scale(1)"),
        ('"y": [0]', '"y": [1]'),
        ("x + 0", "x + 1"),
        ('unrelated = "A title"', "steps['second'] = abs"),
        ('unrelated = "A title"', "Scale.factor = 2"),
        ('unrelated = "A title"', "from statistics import mean as score"),
        ("]), 0", "]), 1"),
        ('["synthetic"]', '["fsdd"]'),
    ],
)
def test_whatever_shapes_a_table_makes_it_compute_afresh(computes, old, new):
    assert computes(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [("", ""), ("unused: int = 0", "rank: int = 70"), ("A title", "Another")],
)
def test_nothing_else_does(computes, old, new):
    assert not computes(old, new)
    assert read_stored("demo", "table").x.tolist() == [210, 210]


def test_a_changed_input_file_does(computes):
    Path("input.csv").write_text("z\n1\n")
    assert computes()


def test_a_changed_table_of_another_chapter_does(computes):
    pd.DataFrame({"z": [1]}).to_parquet("data/results/other/rows.parquet")
    assert computes()


def test_a_changed_recording_of_a_manifest_changes_the_recipe(recordings):
    recordings.to_csv("recordings.csv", index=False)
    recipe = recipes.Recipe({}, len, ["recordings.csv"])
    before = recipe.files()
    soundfile.write(recordings.path[0], sound(seed=99), 16_000)
    assert recipe.files() != before


def test_an_object_whose_state_cannot_be_seen_is_never_vouched_for():
    first, second = object(), object()
    assert recipes.Recipe({}, first, []).uses != recipes.Recipe({}, second, []).uses


@pytest.mark.parametrize(
    ("file", "matters"), [("scores/activations.py", True), ("gaze/rules.py", False)]
)
def test_a_change_to_the_code_behind_it_is_told_until_it_is_checked(
    computes, monkeypatch, file, matters
):
    copy = shutil.copytree(recipes.PACKAGE, "edited", ignore=shutil.ignore_patterns("__pycache__"))
    with Path(copy, file).open("a") as code:
        code.write("TOLERANCE = 0.1\n")
    monkeypatch.setattr(recipes, "PACKAGE", Path(copy).absolute())
    shown = []
    monkeypatch.setattr(stored, "notify", shown.append)
    assert not computes()
    assert shown == [stored.UNCHECKED] * matters
    stored.mark_checked("demo")
    library = stored.record_of("demo")["library"]
    assert stored.is_checked("demo")
    assert (library["made_with"] != library["checked_with"]) == matters


def test_a_new_option_outdates_nothing_and_a_changed_default_everything(computes, tmp_path):
    file = tmp_path / "data/results/demo/settings.json"
    record = json.loads(file.read_text("utf-8"))
    del record["defaults"]["memory"]
    file.write_text(json.dumps(record))
    assert not computes()
    record["defaults"]["rank"] = 50
    file.write_text(json.dumps(record))
    assert computes()


def test_two_corpora_of_one_name_are_not_pooled(computes):
    with pytest.raises(InputError, match="same name"):
        computes('["synthetic"]', '["a/manifest.csv", "b/manifest.csv"]')


def test_an_unknown_table_is_named():
    with pytest.raises(InputError, match="Did you mean 'learners'"):
        read_stored("talkers", "learner")


def test_a_table_that_rests_on_an_earlier_ones_rounded_value_is_served(monkeypatch, tmp_path):
    cells = [
        "# Parameters\nrecompute: bool = False",
        "import pandas as pd\nfrom acornslib import notebook\n"
        "chapter = notebook.start(globals(), 'two')",
        "def first():\n    return pd.DataFrame({'x': [1 / 3]})\n"
        "third = chapter.stored('first', first).x.item()",
        "def second():\n    return pd.DataFrame({'x': [third]})\nchapter.stored('second', second)",
    ]
    monkeypatch.setattr(stored, "shipped", tmp_path.joinpath)
    monkeypatch.setattr(stored, "_upstream", set())
    with monkeypatch.context() as storing:
        storing.setenv(stored.OUTPUT, "data/results")
        run_cells(*cells)
    later = run_cells(*cells)
    assert stored.is_current("two", "second", recipes.Recipe(later, later["second"], []))
