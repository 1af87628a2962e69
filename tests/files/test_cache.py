from pathlib import Path

import numpy as np
import pytest

from acornslib.files.cache import cache_path, cached, source_digest

MODULES = {
    "ours/top/maker.py": "from ..deep import helper, eager, lazy\ndef f(): from .near import x",
    "ours/top/near.py": "x = 1",
    "ours/deep/__init__.py": "from .first import eager\nfrom .unused import other",
    "ours/deep/__init__.pyi": "from .second import late as lazy",
    "ours/deep/first.py": "eager = 1",
    "ours/deep/second.py": "late = 2",
    "ours/deep/unused.py": "other = 3",
    "ours/deep/helper.py": "from ..far import y\nfrom ..top import maker",
    "ours/far.py": "y = 2",
    "ours/unrelated.py": "z = 3",
}


def key(**edits):
    for name, source in MODULES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(source + edits.get(Path(name).stem, ""))
    source_digest.cache_clear()
    return cache_path("runs", str(Path("ours/top/maker.py").absolute()), "inputs")


@pytest.mark.parametrize("module", ["maker", "near", "helper", "far", "first", "second"])
def test_the_key_covers_every_module_that_is_imported_wherever_it_lies(module):
    assert key(**{module: "\nchanged = True"}) != key()


def test_the_key_ignores_other_modules():
    assert key(unrelated="\nchanged = True", unused="\nchanged = True") == key()


def test_a_damaged_entry_is_made_again():
    entry = Path("entry")
    cached(entry, lambda: {"x": np.arange(3)})
    assert cached(entry, lambda: {"x": np.arange(5)})["x"].size == 3
    entry.write_bytes(entry.read_bytes()[:-9])
    assert cached(entry, lambda: {"x": np.arange(5)})["x"].size == 5
