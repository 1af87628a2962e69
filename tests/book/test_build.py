"""The order in which chapters are executed."""

import threading

import pytest

from acornslib import InputError
from acornslib._book import build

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
