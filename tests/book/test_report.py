"""`acorns report`, from a folder that holds no copy of the book."""

import base64
import io
from pathlib import Path

import nbformat
import pandas as pd
import pytest
import scipy.stats
from bs4 import BeautifulSoup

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
    assert "The conclusion" in answer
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


STUDY = """
gaze: ichart.txt
onset_ms: 0
participants: children.csv
exclude: {include: no}
levels: [a, b+c, d]
labels: [easy, hard, new]
correlate: [CDI]
min_trials: 2
"""


def report_of(acorns, settings, *options):
    """Give a study's page, and what can be downloaded from it."""
    Path("study.yml").write_text(settings)
    command = ["report", "your-infants", "--settings", "study.yml", *options, "-o", "study.html"]
    status, _, messages = acorns(*command)
    assert status == 0, messages
    page = BeautifulSoup(Path("study.html").read_text("utf-8"), "html.parser")
    files = {
        link["download"]: base64.b64decode(link["href"].partition(",")[2]).decode()
        for link in page.select("a[download]")
    }
    return page, files


@pytest.mark.slow
def test_one_settings_file_gives_the_results_and_keeps_her_sheet_private(acorns):
    write_ichart(conditions="abcd")
    sheet = pd.DataFrame({"Sub Num": range(11), "CDI": [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5]})
    sheet = sheet.assign(include=["no"] + ["yes"] * 10, birthday="2024-02-29", health="otitis")
    sheet.to_csv("children.csv", index=False)
    page, files = report_of(acorns, STUDY, "--set", "alpha=0.01")
    everything = str(page) + "".join(files.values())
    assert [x for x in ("otitis", "2024-02-29") if x in everything] == []

    trials, children = (pd.read_csv(io.StringIO(files[f"{x}.csv"])) for x in ("trials", "children"))
    assert (len(trials), len(children)) == (9 * 12, 9 * 3)
    assert not {"birthday", "health", "include"} & {*trials, *children}
    means = children.pivot(index="child", columns="condition", values="fuzzy")
    overall = trials.groupby("child")[["fuzzy", "CDI"]].mean()
    text = page.article.get_text()
    for expected in [
        "No trial is left of 0, after the step “include is no”",
        f"(M = {means.hard.mean():.3f}, SD = {means.hard.std():.3f})",
        f"t(8) = {scipy.stats.ttest_rel(means.easy, means.new).statistic:.2f}",
        f"t(8) = {scipy.stats.ttest_1samp(means.easy, 0.5).statistic:.2f}",
        f"\n9\n{overall.corr().iloc[0, 1]:.2f}\n".replace("-", "−"),
        "hard (b with c)",
        "needed 2 usable trials",
        "two-sided, at 0.01",
    ]:
        assert expected in text
    figures = [svg for name, svg in files.items() if name.endswith(".svg")]
    assert len(figures) == len(page.select("figure.chart")) == 5
    assert all(svg.startswith("<svg") for svg in figures)


@pytest.mark.slow
def test_a_report_shows_nothing_that_her_design_lacks(acorns):
    """One condition, one age, and every trial starts at the centre."""
    write_ichart([""])
    chart = pd.read_csv("ichart.txt", sep="\t").assign(F0=0.5)
    chart.to_csv("ichart.txt", sep="\t", index=False)
    page, _ = report_of(acorns, "gaze: '*.txt'\nonset_ms: 0\n")
    for code in page.select("pre.code"):
        code.decompose()
    text = page.article.get_text().lower()
    assert "was above chance" in text
    lacking = ["reaction time", "correlation", "paired", "welch", "peekbank", "papermill"]
    assert [word for word in lacking if word in text] == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("window: [0, 1]", "Did you mean 'window_ms'"),
        ("exclude: a=b\nexclude: c=d", "has 'exclude' twice"),
        ("- gaze", "must hold keys"),
        ("gaze: [a", "not valid YAML"),
    ],
)
def test_a_fault_in_the_settings_is_named(acorns, settings, message):
    Path("study.yml").write_text(settings)
    status, _, messages = acorns(
        "report", "your-infants", "--settings", "study.yml", "-o", "a.html"
    )
    assert (status, message in messages) == (2, True)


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
