"""Runs the manual's commands and examples, page by page, on a small study.

A block is left out only if a line `% not run: REASON` stands above it.
"""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from acornslib import read_activations
from acornslib.files.disk import shipped

from ..conftest import needs, write_ichart
from ..examples import record_study, write_a_session, write_children, write_samples


def blocks(page):
    text = shipped("book", "manual", f"{page}.md").read_text("utf-8")
    found = re.findall(r"(% not run: [^\n]+\n)?```(\w+)\n(.*?)```", text, re.DOTALL)
    return [(language, code) for skipped, language, code in found if not skipped]


def follow(page):
    """Run a page's blocks in order. One whose first line names a file is saved as that."""
    session = {}
    for language, code in blocks(page):
        if file := re.match(r"# (\w+\.(py|yml))\n", code):
            Path(file[1]).write_text(code)
        elif language == "python":
            exec(code, session)
        elif language == "bash":
            done = subprocess.run(["bash", "-e", "-c", code], capture_output=True, text=True)
            assert done.returncode == 0, f"{code}\n{done.stderr[-3000:]}"
    return session


pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("bash"), reason="the manual's commands need bash"),
]


def test_your_own_recordings():
    record_study()
    follow("recordings")

    def text_of(page):
        html = Path("my-study/_build/html/book", f"{page}.html").read_text("utf-8")
        return BeautifulSoup(html, "html.parser").article.get_text()

    assert "your recordings (recordings.csv), with 5 keywords" in text_of("your-book")
    assert "only with nine keywords" in text_of("scorecard")
    assert "n/a" not in text_of("thresholds")


def test_front_ends():
    record_study()
    textgrids = next(code for _, code in blocks("recordings") if "import textgrids" in code)
    subprocess.run(["bash", "-e", "-c", textgrids], check=True)
    follow("front-ends")
    assert read_activations("spectra.csv").attrs["front_end"]["features"] == "spectra:log_spectrum"


def test_infants_gaze():
    write_ichart()
    write_children()
    session = follow("gaze")
    assert pd.read_csv("kept.csv").child.unique().tolist() == list(range(1, 10))
    assert list(pd.read_csv("scored.csv"))[-2:] == ["logit", "late"]
    assert session["tests"].rule.tolist() == ["fuzzy", "rt"]
    assert session["clusters"].p.min() < 0.05
    starts = [["centre", "distractor", "target"], ["distractor", "target", "target"]]
    rows = [("a", n, 300 * k, look) for n, x in enumerate(starts) for k, look in enumerate(x)]
    rows = pd.DataFrame(rows, columns=["participant", "trial", "time_ms", "look"])
    looks = session["Looks"].read(rows, onset_ms=0)
    assert session["from_centre"](looks, (300, 1800)).fillna(0).tolist() == [600, 0]


def test_trackers_and_video_coding():
    Path("order.csv").write_text("Target,WordOnset\nL,3000\nR,9000\n")
    write_a_session()
    write_samples()
    session = follow("trackers")
    assert len(pd.read_csv("trials.csv")) == 6
    for trials, n in [("tracked.csv", 75), ("coded.csv", 45), (session["trials"], 75)]:
        trials = pd.read_csv(trials) if isinstance(trials, str) else trials
        assert trials[["act_target", "act_distractor"]].to_numpy().tolist() == [[n, 0]] * 2


def test_the_worked_example_gives_the_numbers_that_it_quotes():
    needs("pomper")
    follow("study")
    page = BeautifulSoup(Path("study.html").read_text("utf-8"), "html.parser").article.get_text()
    manual = shipped("book/manual/study.md").read_text("utf-8").replace("*", "")
    quoted = re.findall(r"(?:M|SD|p|t\(\d+\)) = −?[\d.]+", manual)
    assert len(quoted) == 10
    assert [x for x in quoted if x not in page] == []
    assert "Of 957 trials from 60 children" in page
    assert "877 trials from 56 children" in page
    assert pd.read_csv("tests.csv").t.round(3).tolist() == [2.515, -1.257]


def in_r(page, package):
    """Run a page's last commands, and then its R."""
    asks = ["Rscript", "-e", f"library({package})"]
    if not shutil.which("Rscript") or subprocess.run(asks, capture_output=True).returncode:
        pytest.skip(f"R with {package} is not installed")
    *_, (_, export), (_, code) = blocks(page)
    subprocess.run(["bash", "-e", "-c", export], check=True)
    done = subprocess.run(["Rscript", "-e", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_mixed_model_of_trials():
    needs("pomper")
    summary = in_r("study", "lmerTest")
    assert "obs: 877" in summary
    assert re.search(r"switch +-0\.04", summary)


def test_scoring_other_data():
    follow("other-data")
    assert set(pd.read_csv("responses.csv").speaker_status) == {"unheard", "current", "past"}


def test_the_export_in_r():
    assert re.search(r"speaker_statusunheard +-\d", in_r("other-data", "lme4"))


def test_running_chapters():
    shutil.copytree(shipped("book"), "book")
    follow("chapters")
    assert len(list(Path("figures").glob("*.pdf"))) == 4


def test_the_readmes_questions():
    needs("peekbank")
    readme = shipped("README.md").read_text("utf-8")
    subprocess.run(
        [
            "bash",
            "-e",
            "-c",
            re.search(r"(?s)acorns report crisp-and-fuzzy .*?(?=```)", readme)[0],
        ],
        check=True,
    )
    assert "Proportion looking to target" in Path("infants.html").read_text("utf-8")
    assert "forgetting = 0.999" in Path("model.html").read_text("utf-8")
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")


def test_the_model_page(monkeypatch, capsys):
    monkeypatch.syspath_prepend(Path.cwd())
    shutil.copytree(shipped("data", "synthetic"), "data/synthetic")
    assert follow("model")["scores"].crisp.iloc[-1] > 0.8
    printed = np.reshape(re.findall(r"(\d+)%", capsys.readouterr().out), (3, 3)).astype(int)
    _, (crisp, fuzzy, sure), (last_crisp, last_fuzzy, last_sure) = printed
    assert min(crisp, last_crisp) > 95
    assert min(last_fuzzy - fuzzy, last_sure - sure) > 5


def test_a_subclass_of_nmf_goes_through_a_chapter():
    """This one always gives the first keyword, and so is right for one word in nine."""
    Path("deaf.py").write_text(
        "from acornslib.model import NMF\n"
        "class Deaf(NMF):\n"
        "    def activate(self, Wk, h):\n"
        "        return [1] + [0] * (len(Wk) - 1)\n"
    )
    command = "acorns report crisp-and-fuzzy --learner deaf:Deaf -o deaf.html"
    subprocess.run([*command.split(), "--set", "n_seeds=1", "--set", "checkpoints=90"], check=True)
    page = BeautifulSoup(Path("deaf.html").read_text("utf-8"), "html.parser").get_text()
    assert "With forgetting turned off, accuracy on A ends at 11%" in " ".join(page.split())


def test_choosing_a_learner():
    follow("learners")
    checks = pd.read_csv("claims.csv")
    assert checks.query("claim == 1").ours.item() > 0.3
    assert not checks.verdict.str.contains("not testable").any()


def test_many_words_time_and_noise():
    session = follow("listening")
    assert session["noisy"].crisp.item() < session["clean"].crisp.item()
    assert pd.read_csv("moments.csv").time_ms.min() == 50


def test_sweeps():
    assert len(follow("sweeps")["runs"]) == 4


def test_the_api_example():
    session = follow("api")
    assert session["gains"][["speaker", "n"]].to_numpy().tolist() == [[s, 5] for s in "ABCD"]
    assert Path("ranks.png").read_bytes().startswith(b"\x89PNG")
