import pytest

from acornslib.notebook.fingerprints import code_digest, library_digest

# Each line has a tree that some Python from 3.11 to 3.14 shapes, dumps or unparses differently.
SOURCE = """
class Box(Base, size=None):
    limit: int = None
    def shown(self, *, digits=2) -> str:
        'Say it.'
        return f"{self.limit!r:>{digits}} {'é'} " "and " f"{digits=:.{digits}f}{{}}"
first, *rest = [lambda: b"", -1.0, (), ...][::2]
"""


def test_a_fingerprint_is_the_same_on_every_python():
    assert code_digest(SOURCE) == "db6896cdc3bd199e9562ae2f6c06bb95"


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("Say it.", "Tell it.", False),
        ("size=None):", "\n    size = None,  # why\n):", False),
        ("\n", "\r\n", False),
        ('b""', "b''", False),
        ('b""', '""', True),
        ("-1.0", "-1", True),
        ("int = None", "int", True),
        (":>", ":<", True),
        ("\nfirst", "\n    first", True),
    ],
)
def test_it_follows_what_the_code_says(old, new, matters):
    assert (code_digest(SOURCE.replace(old, new)) != code_digest(SOURCE)) == matters


@pytest.mark.parametrize(
    ("files", "outdated"),
    [
        ("files/workbooks.py files/corpora/audio.py gaze/files/icharts.py", ""),
        ("plot/series.py cli/commands.py notebook/prose.py __init__.py errors.py", ""),
        ("experiments/sweeps/spec.py", ""),
        ("experiments/learners/kernels.py", "scorecard"),
        ("model/codebooks.py", "scorecard"),
        ("files/corpora/caregiver.py", "scorecard"),
        ("gaze/sequence.py", "read_gaze"),
        ("stats/resampling.py", "stats.bootstrap"),
        ("gaze/rules.py experiments/cohort.py", "scorecard read_gaze"),
    ],
)
def test_a_module_outdates_only_what_it_computes(edit, files, outdated):
    names = ["scorecard", "read_gaze", "stats.bootstrap"]
    before = {name: library_digest([name]) for name in names}
    for file in files.split():
        edit(file)
    assert [name for name in names if library_digest([name]) != before[name]] == outdated.split()
