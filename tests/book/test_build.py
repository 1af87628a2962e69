"""Executing chapters: in which order, in which folders, and under nbval."""

import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import nbformat
import pytest

from acornslib import InputError
from acornslib._book import build
from acornslib.files.disk import shipped
from acornslib.notebook import stored

from ..notebooks import outputs

CHAPTERS = build.shipped_chapters()


def test_chapters_that_share_their_runs_go_one_after_another(monkeypatch):
    threads = {}
    monkeypatch.setattr(
        build, "execute", lambda path, _: threads.setdefault(path.stem, threading.current_thread())
    )
    sharing = ["crisp-and-fuzzy", "keywords", "thresholds"]
    build.execute_all([CHAPTERS[name] for name in [*sharing, "order"]], {})
    assert [name for name in threads if threads[name] is threads["keywords"]] == sharing
    assert "order" in threads


def test_a_chapters_error_reaches_the_caller(monkeypatch):
    def execute(path, _):
        if path.stem == "order":
            raise InputError("No such corpus.")

    monkeypatch.setattr(build, "execute", execute)
    with pytest.raises(InputError, match="No such corpus"):
        build.execute_all([CHAPTERS["keywords"], CHAPTERS["order"]], {})


@pytest.mark.parametrize(
    ("outdated", "given", "stops"),
    [
        ("talkers", [], True),
        ("talkers", ["--corpus", "synthetic"], False),
        ("learner", ["--corpus", "synthetic"], True),
    ],
)
def test_a_build_stops_at_once_for_an_outdated_table_that_it_shows(
    acorns, monkeypatch, outdated, given, stops
):
    monkeypatch.setattr(stored, "why_outdated", lambda x: stored.CODE_CHANGED * (x == outdated))
    monkeypatch.setattr(build, "execute", lambda *_: None)
    monkeypatch.setattr(build, "render_html", lambda *_: None)
    status, _, messages = acorns("book", *given)
    assert (status, Path("_build").exists()) == ((2, False) if stops else (0, True))
    assert (f'make samples ONLY="{outdated}"' in messages) == stops


def test_the_sources_of_a_build_hold_its_configuration_and_can_be_checked():
    build.copy_sources(Path("source"))
    for name in ("_config.yml", "book/conftest.py", "book/index.ipynb"):
        assert Path("source", name).read_bytes() == shipped(name).read_bytes()


def write_notebook(path, code, printed=""):
    output = nbformat.v4.new_output("stream", text=printed)
    cell = nbformat.v4.new_code_cell(code, execution_count=1, outputs=[output])
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernel}), path)


@pytest.mark.slow
def test_braces_in_the_working_and_the_temporary_folder_are_only_text(acorns, monkeypatch):
    folder = Path("study {draft} {theta_abs} }{").absolute()
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    assert acorns("report", "scoring", "--set", "theta_abs=0.4", "-o", "mine.ipynb")[0] == 0
    before = outputs("mine.ipynb")
    build.execute_all([folder / "mine.ipynb"], {"theta_abs": 0.9})
    assert outputs("mine.ipynb") != before


@pytest.mark.slow
def test_nbval_allows_for_rounding_in_a_copy_of_the_book_and_nowhere_else():
    for name, now in [("book/rounded", 8.2), ("book/changed", 9.1), ("other/rounded", 8.2)]:
        write_notebook(f"{name}.ipynb", f"print({now})", "8.1\n")
    shutil.copy(shipped("book", "conftest.py"), "book")
    command = [sys.executable, "-m", "pytest", "--nbval", "-rA"]
    report = subprocess.run(command, capture_output=True, text=True).stdout
    assert "PASSED book/rounded.ipynb" in report
    assert "FAILED book/changed.ipynb" in report
    assert "FAILED other/rounded.ipynb" in report
