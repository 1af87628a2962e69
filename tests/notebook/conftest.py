import shutil

import pytest

from acornslib.notebook import fingerprints


@pytest.fixture
def edit(monkeypatch, tmp_path):
    """Give a function that changes a module, in a copy of the library with Windows' line ends."""
    original, copy = fingerprints.PACKAGE, tmp_path / "edited"

    def edit(file):
        if not copy.exists():
            shutil.copytree(original, copy, ignore=shutil.ignore_patterns("__pycache__"))
            monkeypatch.setattr(fingerprints, "PACKAGE", copy)
            for each in copy.rglob("*.*"):
                each.write_bytes(each.read_bytes().replace(b"\n", b"\r\n"))
        (copy / file).write_bytes((copy / file).read_bytes() + b"LIMIT = 0.1\n")

    return edit
