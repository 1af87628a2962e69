import json

import pytest

from acornslib import InputError
from acornslib.notebook import read_stored, stored

from ..notebooks import run_cells

CHAPTER = '''# Parameters
n_seeds: int = 2
unused: int = 0
recompute: bool = False
---
import pandas as pd
from acornslib import Settings, notebook
chapter, least = notebook.start(globals(), "demo", takes=[Settings]), 0
---
def helper(scale=3):
    """Say why."""
    return [scale * chapter.settings.rank for _ in range(n_seeds)]

def make(source):
    print("computing")
    return pd.DataFrame({"x": helper()}).query("x > @least")
---
table = chapter.stored("table", make, corpora=["synthetic"])
'''


@pytest.fixture
def computes(tmp_path, monkeypatch, capsys):
    """Store the chapter's table. Then tell whether an edited chapter computes it afresh."""
    monkeypatch.setattr(stored, "shipped", tmp_path.joinpath)
    with monkeypatch.context() as storing:
        storing.setenv(stored.OUTPUT, "data/results")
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
        ("scale * ", "scale + "),
        ("scale=3", "scale=4"),
        ("]), 0", "]), 1"),
        ('["synthetic"]', '["fsdd"]'),
    ],
)
def test_whatever_shapes_a_table_makes_it_compute_afresh(computes, old, new):
    assert computes(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [("", ""), ("unused: int = 0", "rank: int = 70"), ("Say why.", "Other words."), (" * ", "*")],
)
def test_nothing_else_does(computes, old, new):
    assert not computes(old, new)
    assert read_stored("demo", "table").x.tolist() == [210, 210]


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
    with monkeypatch.context() as storing:
        storing.setenv(stored.OUTPUT, "data/results")
        run_cells(*cells)
    later = run_cells(*cells)
    assert stored.is_current("two", "second", stored.recipe(later["second"], None, later))
