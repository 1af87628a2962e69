import ast
import base64
import copy
import io
import os
import re
import shlex
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import papermill
import pytest
from PIL import Image, ImageOps

import acornslib
from acornslib import InputError
from acornslib._book.build import execute
from acornslib._book.export import save_charts
from acornslib._book.outputs import differences
from acornslib.files.disk import shipped
from acornslib.notebook.interpretation import LEFT_OUT, UNTRUE, defaults_of, interpreted_run
from acornslib.notebook.renderer import VEGA

from ..conftest import needs, write_ichart
from ..notebooks import NOTEBOOKS, code_cells, outputs, run_cells, start_chapter

every_chapter = pytest.mark.parametrize("name", NOTEBOOKS)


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
    assert not re.search("stored results of .* are (left )?out", str(outputs(NOTEBOOKS[name])))
    prose = " ".join(outputs(NOTEBOOKS[name], "text/markdown"))
    assert UNTRUE not in prose and LEFT_OUT not in prose


@every_chapter
def test_a_chapter_interprets_its_default_run_and_no_other(name):
    defaults = defaults_of(nbformat.read(NOTEBOOKS[name], 4))
    assert interpreted_run(name) == defaults
    for key, value in defaults.items():
        if type(value) is int and key != "test_iterations":
            assert not start_chapter(name, **{key: value + 1})["chapter"].is_default
    assert start_chapter(name)["chapter"].is_default


@pytest.mark.skipif("ACORNS_BUILT" not in os.environ, reason="ACORNS_BUILT names no built book")
@pytest.mark.parametrize("name", [name for name in NOTEBOOKS if name != "your-book"])
def test_a_built_chapter_has_the_committed_outputs(name):
    """CI builds from the wheel, with an empty cache, one thread and no vector instructions."""
    built = code_cells(Path(os.environ["ACORNS_BUILT"], "source", "book", f"{name}.ipynb"))
    for stored, fresh in zip(code_cells(NOTEBOOKS[name]), built, strict=True):
        assert differences(stored.outputs, fresh.outputs) == []


@every_chapter
def test_a_chapter_uses_public_names_alone(name):
    inner = {n: getattr(acornslib, n) for n in ("notebook", "plot", "stats")}
    modules = {"acornslib": acornslib, "acornslib.model": acornslib.model, **inner}
    code = "\n".join(cell.source for cell in code_cells(NOTEBOOKS[name]))
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("acornslib"):
            public = (modules.get(node.module) or inner[node.module.partition(".")[2]]).__all__
            assert {alias.name for alias in node.names} <= set(public)
        elif isinstance(node, ast.Import):
            assert not any(alias.name.startswith("acornslib.") for alias in node.names)
        elif isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
            if module := modules.get(ast.unparse(node.value)):
                assert node.attr in module.__all__


@every_chapter
def test_papermills_help_gives_each_parameters_type_default_and_meaning(name):
    declared = run_cells(cell := code_cells(NOTEBOOKS[name])[0].source)
    shown = papermill.inspect_notebook(NOTEBOOKS[name])
    assert list(shown) == [line.target.id for line in ast.parse(cell).body]
    for parameter, about in shown.items():
        assert ast.literal_eval(about["default"]) == declared[parameter]
        assert about["inferred_type_name"] != "None"
        assert len(about["help"]) > 10


@every_chapter
def test_a_chapter_takes_the_commands_that_it_suggests_and_no_misspelt_name(name):
    assert start_chapter(name)["chapter"].options == {}
    prose = "\n".join(c.source for c in nbformat.read(NOTEBOOKS[name], 4).cells).replace("\\\n", "")
    for command in re.findall(r"^papermill .*", prose, re.MULTILINE):
        words = shlex.split(command)
        assert words[1] == f"book/{name}.ipynb"
        start_chapter(name, **dict(zip(words[4::3], words[5::3], strict=True)))
    with pytest.raises(InputError, match="no parameter 'n_seed'"):
        start_chapter(name, n_seed=2)


@pytest.mark.slow
def test_a_value_out_of_range_is_a_users_error():
    with pytest.raises(InputError, match="theta_abs is 50"):
        run("scoring", theta_abs=50)


@pytest.mark.slow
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
    assert "| mixed: separation |" in prose
    assert LEFT_OUT in prose and "goes on learning after" not in prose


def verdicts_on(page):
    rows = re.findall(r"^\| (\d+)\. .*? \| \*\*.\s(.*?)\*\* \|", "\n".join(outputs(page)), re.M)
    return {int(claim): verdict.replace("direction", "pattern") for claim, verdict in rows}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "claim"), [("keywords", 16), ("thresholds", 28)])
def test_a_learner_that_guesses_gets_its_verdicts_and_no_headline(name, claim):
    page = run(name, learner="random", n_seeds=3)
    assert verdicts_on(page)[claim] in ("not replicated", "inconclusive")
    assert LEFT_OUT in " ".join(outputs(page))
    assert not code_cells(page)[-1].outputs


def test_a_chapters_verdicts_are_the_scorecards_except_the_one_that_it_explains():
    checks = pd.read_parquet(shipped("data", "results", "scorecard", "checks.parquet"))
    stored = checks.query("corpus == 'synthetic' and reading == 'calibrated'")
    stored = stored.groupby("claim").verdict.first()
    live = verdicts_on(NOTEBOOKS["keywords"]) | verdicts_on(NOTEBOOKS["thresholds"])
    assert len(live) == 16
    live |= verdicts_on(NOTEBOOKS["crisp-and-fuzzy"])
    assert [claim for claim in live if live[claim] != stored[claim]] == [18]


def test_the_central_claim_favours_fast_forgetting_as_crisp_and_fuzzy_says():
    """That chapter is also in a user's own book, which has no multiverse to read."""
    draws = pd.read_parquet(shipped("data", "results", "multiverse", "effects.parquet"))
    draws = draws.query("claim == 7 and corpus == 'synthetic'")
    thirds = pd.qcut(draws.forgetting, 3, labels=False)
    quick, _, slow = (draws.effect > 0).groupby(thirds).mean()
    assert quick > 2 / 3 and slow < 1 / 3
    assert acornslib.Settings().forgetting < draws.forgetting[thirds == 0].max()


def test_most_learners_replicate_the_claims_that_the_scorecard_calls_easy():
    checks = pd.read_parquet(shipped("data", "results", "learners", "checks.parquet"))
    easy = checks.query("claim in [4, 30, 32] and learner != 'random'")
    easy = easy.drop_duplicates(["corpus", "learner", "claim"])
    shares = (easy.verdict == "replicated").groupby(easy.claim).mean()
    assert len(shares) == 3 and (shares > 0.5).all()


def test_the_scorecard_sets_aside_the_claims_that_a_guesser_meets():
    folder = shipped("data", "results", "learners")
    checks, guessers = (pd.read_parquet(folder / f"{x}.parquet") for x in ("checks", "guessers"))
    met = guessers.query("status != 'arithmetic' and verdict in ['replicated', 'pattern only']")
    assert set(met.claim) == set(checks.claim[checks.met_by_chance])


@pytest.mark.slow
def test_sound_to_counts_names_no_stream_of_mfccs_and_no_time_for_other_features():
    Path("mine.py").write_text("def coarse(samples):\n    return samples[::800, None]\n")
    said = pd.read_csv(shipped("data", "synthetic", "manifest.csv")).query("speaker == 'A'")
    few = said.groupby(["keyword", "split"]).head(2)
    few.assign(path=shipped("data", "synthetic", "A.opus")).to_csv("few.csv", index=False)
    page = run("sound-to-counts", corpus="few.csv", features="mine:coarse", codebook_sizes="[8]")
    charts = outputs(page, VEGA)
    assert "single" in str(charts[1])
    assert not re.search(r"static|delta|\d ms|Time", str(charts[1:]))


@pytest.mark.slow
def test_markup_in_a_users_table_stays_text():
    word = "<script>*x*"
    pd.DataFrame({"keyword": [word, "b"], f"act_{word}": [2, 1], "act_b": [1, 3]}).to_csv(
        "a.csv", index=False
    )
    page = run("your-model", activations="a.csv", by="keyword")
    assert r"| \<script\>\*x\* | 1 | 50.0% | 100.0% | 66.7% |" in " ".join(outputs(page))


@pytest.mark.slow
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
    page = run("infants", gaze="looks.csv", onset_ms=0, window_ms="[0,2000]", n_resamples=100)
    assert "| 5 | 15 | 15 |" in " ".join(outputs(page))
    assert "No look lies in the baseline" in " ".join(outputs(page))
    assert len(outputs(page, VEGA)) == 1


def your_infants(**parameters):
    page = run("your-infants", gaze="ichart.txt", onset_ms=0, **parameters)
    prose = " ".join(" ".join(outputs(page)).split())
    assert not re.search(r"\bnan\b|n/a|\*\*stored", prose)
    return prose


@pytest.mark.slow
def test_your_infants_finds_a_planted_effect_and_keeps_its_names_as_text():
    write_ichart(["<b>easy", "hard", "filler"])
    prose = your_infants(levels="[hard,<B>easy]")
    assert r"(\<b\>easy higher; summed" in prose
    assert re.search(r"lower in the hard condition .* the \\<b\\>easy .* difference was −", prose)
    assert "also significant under 2 other scoring rules" in prose
    assert "| in a condition that was not compared | 40 | 10 | 80 | 10 |" in prose


@pytest.mark.slow
def test_your_infants_takes_her_own_rule_and_one_for_which_less_is_better():
    write_ichart()
    Path("mine.py").write_text("def seen(looks, w):\n    return looks.time_on('target', *w)\n")
    prose = your_infants(rule="mine:seen", rules="[rt]")
    assert re.search(r"The seen score was higher in the easy .* difference was \d{3}\.\d,", prose)
    assert "also significant under 4 other scoring rules" in prose


@pytest.mark.slow
def test_peekbank_puts_her_rule_beside_the_standard():
    """A rule that is fuzzy's on another scale, and upside down, must tie with it throughout."""
    needs("peekbank")
    Path("mine.py").write_text("def off(looks, w):\n    return 100 - 100 * looks.share(*w)\n")
    few = {"other_starts_ms": 625, "other_ends_ms": 4000, "thresholds": 0.7, "n_resamples": 100}
    prose = "\n".join(outputs(run("peekbank", rules="[mine:off]", **few)))
    fuzzy, off = (re.search(rf"(?m)^\| {rule} (\|.*)", prose)[1] for rule in ("fuzzy", "off"))
    assert fuzzy.startswith("| 0.58 (")
    assert fuzzy.count(" to ") == 4
    assert off == fuzzy
    assert LEFT_OUT in prose and "No rule clearly beats" not in prose


@pytest.mark.slow
def test_your_infants_takes_two_groups_with_a_stray_id_for_two_groups():
    write_ichart(n_children=12)
    rows = pd.read_csv("ichart.txt", sep="\t")
    is_own = (rows["Sub Num"] < 6) == (rows.Condition == "easy")
    rows[is_own | (rows["Sub Num"] == 0)].to_csv("ichart.txt", sep="\t", index=False)
    answer = " ".join(outputs(run("your-infants", gaze="ichart.txt", onset_ms=0))[-1].split())
    assert "over 11 children in two groups" in answer
    assert "leaves out 1 child with data in both conditions" in answer


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n_children", "answer"),
    [(10, "was above chance"), (1, "could not be tested")],
)
def test_your_infants_takes_one_condition_and_no_samples_before_the_word(n_children, answer):
    write_ichart([""], first_ms=0, n_children=n_children)
    prose = your_infants()
    assert "No looking was recorded before the word" in prose
    assert answer in prose


@pytest.mark.slow
def test_your_model_draws_every_word_of_every_group():
    words = [f"w{n}" for n in range(70)]
    table = pd.DataFrame(np.eye(70), columns=[f"act_{w}" for w in words]).assign(keyword=words)
    wrong = table.assign(keyword=np.roll(words, 1))
    pd.concat([table.assign(model="right"), wrong.assign(model="wrong")]).to_csv(
        "a.csv", index=False
    )
    dots = outputs(run("your-model", activations="a.csv", by="model"), VEGA)[0]
    data = [pd.read_csv(io.StringIO(d["values"])) for d in dots["data"] if "values" in d]
    panels = [rows for rows in data if "score" in rows]
    assert [(rows.keyword.nunique(), rows.score.mean()) for rows in panels] == [(70, 1), (70, 0)]


@pytest.mark.parametrize(
    ("suffix", "start"), [("svg", b"<svg"), ("pdf", b"%PDF"), ("png", b"\x89PNG")]
)
@pytest.mark.slow
def test_charts_save_in_each_format(suffix, start):
    paths = save_charts(NOTEBOOKS["keywords"], Path("figures"), suffix)
    assert [path.read_bytes()[:4] for path in paths] == [start] * 2


def test_the_readme_agrees_with_page_one():
    readme = shipped("README.md").read_text("utf-8")
    ours = readme[readme.index("- **The papers replicate") : readme.index("These numbers are")]
    page = next(x for x in outputs(NOTEBOOKS["index"]) if x.startswith("**The papers replicate"))
    for short, full in zip(ours.strip().split("\n"), page.split("\n\n"), strict=True):
        numbers = (sorted(re.findall(r"\d+(?:\.\d+)?", x)) for x in (short, full))
        assert next(numbers) == [x for x in next(numbers) if x != "100"]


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
        c.outputs for c in code_cells(NOTEBOOKS["crisp-and-fuzzy"]) if "Figure 2 of" in c.source
    )

    def with_first_mean_moved(shift):
        fresh = copy.deepcopy(stored)
        dataset = next(d for d in fresh[0].data[VEGA]["data"] if "crisp,low" in d.get("values", ""))
        mean = pd.read_csv(io.StringIO(dataset["values"])).crisp[0]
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


@pytest.mark.slow
def test_the_scorecard_does_not_call_a_readers_learner_ours():
    page = run("scorecard", corpus="synthetic", learner="nearest-centroid", n_seeds=1, n_draws=1)
    said = " ".join(outputs(page))
    assert "| Your learner, default |" in said
    assert "Our learner, " not in said and "converged version |" not in said
