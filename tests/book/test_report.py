"""`acorns report`, from a folder that holds no copy of the book."""

from pathlib import Path

import nbformat
import pytest

from ..conftest import write_ichart

ODD = "<img src=x onerror=document.title=1> $a$ *b* [c](https://d.example)"


@pytest.mark.slow
def test_her_study_becomes_one_page_that_needs_no_network(acorns, open_page):
    write_ichart(conditions=(ODD, "</script>"))
    settings = ["--set", "gaze=ichart.txt", "--set", "onset_ms=0"]
    assert acorns("report", "your-infants", *settings, "-o", "out/report.html")[0] == 0
    assert [file.name for file in Path("out").iterdir()] == ["report.html"]
    page = open_page(Path("out/report.html").absolute())
    answer = page.locator(".tag_answer").inner_text()
    assert "Your conclusion" in answer
    assert ODD in answer
    assert page.locator("figure.chart svg text", has_text="</script>").count() >= 2
    assert (page.title(), page.locator("img, a[href*=example], .math").count()) == (
        "Your infants",
        0,
    )
    text = page.locator("article").inner_text()
    assert "gaze = ichart.txt" in text
    assert "Mahr" not in text
    assert text.count("computed for this page") == 1


@pytest.mark.slow
def test_a_reports_equations_are_typeset(acorns, open_page):
    assert acorns("report", "learner", "-o", "report.html")[0] == 0
    page = open_page(Path("report.html").absolute())
    page.wait_for_function("document.querySelectorAll('mjx-container[display] svg').length >= 4")


@pytest.mark.slow
def test_a_notebook_is_handed_over_and_her_edits_are_kept(acorns):
    command = ["report", "scoring", "--set", "theta_abs=0.9", "-o", "mine.ipynb"]
    assert acorns(*command)[0] == 0
    outputs = str([cell.get("outputs") for cell in nbformat.read("mine.ipynb", 4).cells])
    assert outputs.count("| undecided | 0 |") == 4  # no winner has such a share
    Path("mine.ipynb").write_text("her edits")
    status, _, messages = acorns(*command)
    assert (status, Path("mine.ipynb").read_text()) == (2, "her edits")
    assert "--force" in messages


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("scorng -o a.html", "Did you mean 'scoring'"),
        ("scoring --set theta_ab=1 -o a.html", "Did you mean 'theta_abs'"),
        ("scoring -o a.pdf", "ends in .html"),
        pytest.param("scoring --set theta_abs=much -o a.html", "much", marks=pytest.mark.slow),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(acorns, command, message):
    status, _, messages = acorns("report", *command.split())
    assert (status, list(Path().iterdir())) == (2, [])
    assert message in messages
