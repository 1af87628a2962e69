"""What differs between file systems and shells, and what must never be lost on any."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from acornslib._book.build import render_html
from acornslib.files.corpora import importers
from acornslib.files.disk import shipped

TABLE = 'x,who,keyword,act_a,act_b\n500,a\x07,a,0.25,2\n"1,000",a\x07,a,3,2\n'


@pytest.fixture(autouse=True)
def table(isolated):
    Path("a.csv").write_text(TABLE)


@pytest.mark.parametrize("output", ["new/../a.csv", "./x/y/../../a.csv"])
def test_no_detour_leads_over_an_input(acorns, output):
    assert acorns("score", "*.csv", "-o", output)[0] == 2
    assert Path("a.csv").read_text() == TABLE


def test_a_drive_that_numbers_no_file(acorns, monkeypatch):
    stat = Path.stat

    def unnumbered(path, **options):
        mode, _, *rest = stat(path, **options)
        return os.stat_result([mode, 0, *rest])

    monkeypatch.setattr(Path, "stat", unnumbered)
    assert [acorns("score", "a.csv", "-o", name)[0] for name in ("b.csv", "b.csv", "a.csv")] == [
        0,
        0,
        2,
    ]


def test_clearing_the_cache_spares_what_only_looks_like_an_entry(acorns, monkeypatch):
    monkeypatch.setenv("ACORNS_CACHE", "shared")
    files = [Path("shared", folder, "0" * 32) for folder in ("thesis", "thesis/runs", "runs")]
    for file in files:
        file.parent.mkdir(parents=True)
        file.touch()
    acorns("cache", "--clear")
    assert [file.exists() for file in files] == [True, True, False]


def test_recordings_on_another_drive_get_absolute_paths(monkeypatch):
    def across_drives(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    monkeypatch.setattr(os.path, "relpath", across_drives)
    file = Path("a.wav").resolve()
    assert importers._from(Path.cwd(), file) == file.as_posix()


@pytest.mark.slow
def test_thousands_give_a_line_and_a_control_character_a_figure(acorns):
    assert (
        acorns("plot", "a.csv", "--x", "x", "--y", "fuzzy", "--colour", "who", "-o", "a.svg")[0]
        == 0
    )
    assert "mark-line" in Path("a.svg").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the limit is Linux's")
def test_a_limit_on_virtual_memory_is_named():
    command = "ulimit -v 8000000; acorns plot a.csv --x x --y fuzzy -o a.svg"
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    assert (done.returncode, "ulimit -v" in done.stderr) == (2, True)


@pytest.mark.slow
def test_a_book_builds_in_a_folder_with_brackets():
    source = Path("study [2]", "source").absolute()
    source.mkdir(parents=True)
    (source / "_config.yml").write_text("only_build_toc_files: true\n")
    (source / "_toc.yml").write_text("format: jb-book\nroot: index\n")
    (source / "index.md").write_text("# Found\n")
    render_html(source, source.parent / "html")
    assert "Found" in (source.parent / "html/index.html").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="the workflow itself runs them on Windows")
def test_the_workflows_commands_for_windows_and_macos(monkeypatch):
    """All but three run here, in an empty folder. `.ci/run` does the work of those three."""
    workflow = yaml.safe_load(shipped(".github/workflows/book.yml").read_bytes())
    scripts = [step["run"] for step in workflow["jobs"]["systems"]["steps"] if "run" in step]
    install, quick_tests, book, *others = scripts
    assert (install, book) == ("pip install -r requirements.txt", "acorns book")

    def run(script, folder):
        command = ["bash", "-e", "-o", "pipefail", "-c", script]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    run(f"{quick_tests} --collect-only", shipped())
    monkeypatch.delenv("ACORNS_DATA", raising=False)
    run("\n".join(others), ".")
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")
