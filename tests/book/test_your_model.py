"""The chapter `your-model` never pools checkpoints unasked, and its examples can be copied."""

import warnings

import pandas as pd
import pytest

from acornslib import InputError

from ..notebooks import NOTEBOOKS, code_cells, run_cells

SOURCES = [cell.source for cell in code_cells(NOTEBOOKS["your-model"])]
ANSWER = next(source for source in SOURCES if "The right word wins" in source)


def learning(name, checkpoints=(0, 10, 100)):
    """A model that is wrong at every checkpoint but the last."""
    rows = [
        (at, word, margin if at == checkpoints[-1] else -margin)
        for at in checkpoints
        for word in "ab"
        for margin in (1, 3)
    ]
    table = pd.DataFrame(rows, columns=[name, "keyword", "margin"])
    logits = {f"logit_{word}": table.margin.where(table.keyword == word, 0) for word in "ab"}
    return table.drop(columns="margin").assign(**logits)


@pytest.fixture
def answer(monkeypatch):
    """Run the chapter as far as its table of scores, and give its answer and what it scored."""
    monkeypatch.setattr(warnings, "showwarning", warnings.showwarning)  # a chapter replaces it

    def run(table, **given):
        table.to_csv("a.csv", index=False)
        lines = (f"{name} = {x!r}\n" for name, x in {"activations": "a.csv", **given}.items())
        end = next(n for n, source in enumerate(SOURCES) if "notebook.table(shown" in source)
        cells = SOURCES[0], "# Parameters\n" + "".join(lines), *SOURCES[1 : end + 1]
        page = run_cells(*cells, ANSWER.replace("say(", "answer = say("))
        facts = (f"{what}: {value}." for what, value in page["facts"].items())
        return " ".join([page["answer"].data.replace("\\", ""), *facts])

    return run


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("epoch", {"utterance": list("wxyz") * 3}),
        ("Hours heard", {"utterance": range(12)}),
        ("trial", {}),
    ],
)
def test_any_column_is_asked_about_and_can_be_the_checkpoint(answer, name, ids):
    table = learning(name).assign(**ids)
    with pytest.raises(InputError, match=f"several values of {name}. Set checkpoint"):
        answer(table)
    said = answer(table, checkpoint=name.upper())
    assert "wins 100% of the time" in said
    assert "last checkpoint (100)" in said
    assert f"Column of checkpoints: {name}." in said


def test_pooling_and_splitting_happen_on_request_and_are_said(answer):
    pooled = answer(learning("step"), pool="step")
    assert "wins 33% of the time" in pooled
    assert "pooled over step" in pooled
    assert "wins 0% to 100% of the time" in answer(learning("step"), by="step")


def test_n_trained_needs_no_naming_but_hides_no_other_checkpoint(answer):
    assert "wins 100% of" in answer(learning("n_trained"))
    with pytest.raises(InputError, match="several values of epoch"):
        answer(learning("epoch").assign(n_trained=500, utterance=list("wxyz") * 3))


def test_named_checkpoints_count_in_the_tables_order(answer):
    said = answer(learning("stage", ["start", "middle", "end"]), checkpoint="stage")
    assert "wins 100% of the time" in said


def test_a_column_of_ids_is_no_checkpoint(answer):
    table = learning("step", [1]).assign(file=list("wxyz"))
    assert "pooled over file" in answer(table)


def test_a_learner_that_stopped_early_is_not_dropped_in_silence(answer):
    table = learning("step")
    both = pd.concat([table.assign(seed=0), table.query("step < 100").assign(seed=1)])
    assert "stop before the last checkpoint: 1." in answer(both, checkpoint="step")
    assert "stop before the last checkpoint: 0." in answer(table, checkpoint="step")


def test_a_checkpoint_must_be_a_column_with_no_gaps(answer):
    with pytest.raises(InputError, match="no column 'epoch', only step"):
        answer(learning("step"), checkpoint="epoch")
    with pytest.raises(InputError, match="needs a value in every row"):
        answer(learning("step", [None, 1]), checkpoint="step")


@pytest.mark.slow
def test_the_code_on_the_page_runs_without_the_folded_cells():
    cells = code_cells(NOTEBOOKS["your-model"])
    lessons = [cell.source for cell in cells if "lesson" in cell.metadata.get("tags", [])]
    page = run_cells(*lessons)
    exemplars = page["try_learner"](page["Exemplars"]()).iloc[0]
    assert exemplars.crisp > 2 * exemplars.chance


def test_runs_on_different_scales_keep_their_separation(monkeypatch):
    """Each run's margins are 1, 3, 1 and 3 times its scale: a mean of 2, over an SD of 2 / √3."""
    monkeypatch.setattr(warnings, "showwarning", warnings.showwarning)
    run = learning("epoch")
    scaled = run.assign(seed=1, **10 * run.filter(like="logit_"))
    pd.concat([run.assign(seed=0), scaled]).to_csv("a.csv", index=False)
    given = "# Parameters\nactivations = 'a.csv'\ncheckpoint = 'epoch'"
    end = next(n for n, source in enumerate(SOURCES) if "each = in_groups" in source)
    page = run_cells(SOURCES[0], given, *SOURCES[1 : end + 1])
    assert page["scores"].separation.item() == pytest.approx(3**0.5)
    assert page["each"].separation.abs().tolist() == pytest.approx([3**0.5] * 3)


def test_numbered_names_that_are_out_of_order_are_refused(answer):
    with pytest.raises(InputError, match="out of order"):
        answer(learning("step", ["e1", "e10", "e2"]), checkpoint="step")
