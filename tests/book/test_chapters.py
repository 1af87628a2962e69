import base64
import copy
import io
import re
import shlex
from pathlib import Path

import nbformat
import pandas as pd
import papermill
import pytest
from PIL import Image, ImageOps

from acornslib import InputError
from acornslib._book import cohort
from acornslib._book.build import execute
from acornslib._book.chapter import parameter_names
from acornslib._book.export import save_charts
from acornslib._book.pages import learner, scoring, sound, verdicts
from acornslib._book.renderer import VEGA
from acornslib._io.files import shipped
from acornslib.studies.__main__ import STUDIES
from acornslib.studies.verdicts import Scorecard

from ..outputs import differences

NOTEBOOKS = {path.stem: path for path in sorted(shipped("book").glob("*.ipynb"))}
KINDS = [
    cohort.Replication,
    cohort.Thresholds,
    learner.Columns,
    scoring.Rules,
    scoring.Reanalysis,
    sound.Sound,
    *STUDIES,
]
every_chapter = pytest.mark.parametrize("name", NOTEBOOKS)


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def outputs(path, kind):
    return [
        o.data[kind] for cell in code_cells(path) for o in cell.outputs if kind in o.get("data", {})
    ]


def run(name, **parameters):
    Path(f"{name}.ipynb").write_bytes(NOTEBOOKS[name].read_bytes())
    execute(Path(f"{name}.ipynb"), parameters)
    return Path(f"{name}.ipynb")


@every_chapter
def test_a_chapter_is_committed_executed_and_clean(name):
    cells = code_cells(NOTEBOOKS[name])
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert {o.output_type for cell in cells for o in cell.outputs} <= {
        "display_data",
        "execute_result",
    }
    assert all(len(chart["description"]) > 30 for chart in outputs(NOTEBOOKS[name], VEGA))
    assert not re.search(r"\bnan\b|n/a", " ".join(outputs(NOTEBOOKS[name], "text/markdown")))


@every_chapter
def test_a_chapter_declares_the_librarys_parameters_and_defaults(name):
    cells = code_cells(NOTEBOOKS[name])
    used = re.search(r"start\((?:\w+\.)?(\w+), globals", cells[1].source)[1]
    kind = next(kind for kind in KINDS if kind.__name__ == used)
    values = {}
    exec(cells[0].source, {}, values)
    assert set(papermill.inspect_notebook(NOTEBOOKS[name])) == set(parameter_names(kind))
    options = {option: values.pop(option) for option in kind.takes}
    values = {name: value for name, value in values.items() if not name.startswith("__")}
    assert kind(options=options, **values) == kind()

    # The commands that it suggests must be acceptable too.
    prose = "\n".join(c.source for c in nbformat.read(NOTEBOOKS[name], 4).cells).replace("\\\n", "")
    for command in re.findall(r"^papermill .*", prose, re.MULTILINE):
        words = shlex.split(command)
        assert words[1] == f"book/{name}.ipynb"
        given = dict(zip(words[4::3], words[5::3], strict=True))
        assert kind(options={o: given.pop(o) for o in kind.takes if o in given}, **given) != kind()


@pytest.mark.parametrize("name", ["crisp-and-fuzzy", "keywords", "thresholds"])
def test_a_misspelt_parameter_is_rejected(name):
    with pytest.raises(papermill.PapermillExecutionError, match="Did you mean 'n_seeds'"):
        papermill.execute_notebook(NOTEBOOKS[name], "out.ipynb", {"n_seed": 2}, progress_bar=False)


def test_a_value_out_of_range_is_a_users_error():
    with pytest.raises(InputError, match="theta_abs is 50"):
        run("scoring", theta_abs=50)


def test_a_chapter_takes_a_design_as_text_and_shows_notices():
    design = {
        "block_length": "30",
        "n_train": 360,
        "checkpoints": "[50]",
        "test_only_speakers": "D",
    }
    prose = " ".join(outputs(run("crisp-and-fuzzy", n_seeds=2, rank=12, **design), "text/markdown"))
    assert "under twice the 9 keywords" in prose
    assert '"blocks of 30", with A, B and C' in prose
    assert "needs the papers' blocked design" in prose


def test_markup_in_a_users_table_stays_text():
    word = "<script>*x*"
    pd.DataFrame({"keyword": [word, "b"], f"act_{word}": [2, 1], "act_b": [1, 3]}).to_csv(
        "a.csv", index=False
    )
    notebook = run("your-model", activations="a.csv", by="keyword")
    assert r"| \<script\>\*x\* | 1 | 50.0% | 100.0% | 66.7% |" in " ".join(
        outputs(notebook, "text/markdown")
    )


def test_the_infants_chapter_takes_a_users_own_gaze():
    looks = ["target", "distractor", "target", "missing", "target"]
    rows = [
        (c, t, ms, looks[(c + t + ms // 500) % 5])
        for c in range(5)
        for t in range(3)
        for ms in range(0, 2000, 25)
    ]
    pd.DataFrame(rows, columns=["administration_id", "trial_id", "t_norm", "aoi"]).to_csv(
        "looks.csv", index=False
    )
    notebook = run("infants", gaze="looks.csv", onset_ms=0, window_ms="[0,2000]", n_resamples=100)
    assert "5 children: looks.csv" in outputs(notebook, "text/markdown")[0]
    assert len(outputs(notebook, VEGA)) == 5


@pytest.mark.parametrize(
    ("suffix", "start"), [("svg", b"<svg"), ("pdf", b"%PDF"), ("png", b"\x89PNG")]
)
def test_charts_save_in_each_format(suffix, start):
    paths = save_charts(NOTEBOOKS["keywords"], Path("figures"), suffix)
    assert [path.read_bytes()[:4] for path in paths] == [start] * 2


def test_the_readme_repeats_the_stored_tally():
    assert verdicts.tally(Scorecard.stored()["checks"]) in shipped("README.md").read_text("utf-8")


def prose(text):
    return [{"data": {"text/markdown": text}}]


def test_the_comparison_of_prose_allows_rounding_and_nothing_else():
    stored = prose("20 learners fall by 8.1 points, to 72%")
    assert not differences(stored, prose("20 learners fall by 8.2 points, to 71%"))
    for old, new in [("20", "21"), ("fall", "rise"), ("8.1", "8.6"), ("72", "70"), ("%", "% or 3")]:
        assert differences(
            stored, prose("20 learners fall by 8.1 points, to 72%".replace(old, new))
        )
    assert differences([], stored)


def test_the_comparison_sees_a_charts_data_and_its_picture():
    stored = next(
        c.outputs for c in code_cells(NOTEBOOKS["crisp-and-fuzzy"]) if "figure_m2" in c.source
    )

    def with_first_mean_moved(shift):
        fresh = copy.deepcopy(stored)
        dataset = next(d for d in fresh[0].data[VEGA]["data"] if "mean," in d.get("values", ""))
        mean = pd.read_csv(io.StringIO(dataset["values"]))["mean"][0]
        dataset["values"] = dataset["values"].replace(f"{mean}", f"{mean + shift:.4f}", 1)
        return fresh

    assert not differences(stored, with_first_mean_moved(0.001))
    assert differences(stored, with_first_mean_moved(0.01))
    fresh, file = copy.deepcopy(stored), io.BytesIO()
    ImageOps.mirror(Image.open(io.BytesIO(base64.b64decode(fresh[0].data["image/png"])))).save(
        file, "PNG"
    )
    fresh[0].data["image/png"] = base64.b64encode(file.getvalue()).decode()
    assert differences(stored, fresh) == ["image/png: the picture has changed"]
