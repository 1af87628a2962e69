import re
from pathlib import Path

import pytest
from praatio import textgrid

from acornslib import InputError, Notice
from acornslib.files.corpora.textgrids import read_intervals

INTERVALS = [(0, 1.25, "de bal"), (1.25, 2.5, 'item [1]:\n"koe"'), (2.5, 3.75, "een kop")]
both_forms = pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])


def read(form, edit=str):
    grid, path = textgrid.Textgrid(), Path("a.TextGrid")
    grid.addTier(textgrid.PointTier("punten", [(1, "x"), (2, "y")], 0, 3.75))
    grid.addTier(textgrid.IntervalTier("zin_2", [(0, 3.75, "alles")], 0, 3.75))
    grid.addTier(textgrid.IntervalTier("zin", INTERVALS, 0, 3.75))
    grid.save(str(path), form, includeBlankSpaces=True)
    path.write_bytes(edit(path.read_text("utf-8")).encode())
    return read_intervals(path, "zin")


@both_forms
@pytest.mark.parametrize(
    "edit",
    [
        str,
        str.rstrip,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("1.25", "125e-2"),
    ],
)
def test_every_interval_is_read(form, edit):
    assert read(form, edit) == INTERVALS


@both_forms
def test_a_negative_start_becomes_zero_aloud(form):
    with pytest.warns(Notice, match="the first at -0.5 s"):
        found = read(
            form, lambda text: text.replace("= 0 ", "= -0.5 ").replace("\n0\n", "\n-0.5\n")
        )
    assert found == INTERVALS


@both_forms
@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[: text.index('koe"""') + 7], "is cut off"),
        (lambda text: text.replace("2.5", "1", 1), "1 labelled intervals do not end after"),
        (lambda text: re.sub(r"(?s)(.*\s)3(?=\s)", r"\g<1>2", text), "declared size"),
        (lambda text: text.replace("zin_2", "ZIN"), "more than once"),
    ],
)
def test_no_interval_is_lost_in_silence(form, edit, message):
    with pytest.raises(InputError, match=message):
        read(form, edit)


def test_an_overlap_matters_only_beyond_rounding_and_in_the_tier_that_is_read():
    def tier(name, end):
        return f'"IntervalTier"\n"{name}"\n0\n3\n2\n0\n{end!r}\n"one"\n2\n3\n"two"\n'

    head = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n3\n<exists>\n2\n'
    Path("a.TextGrid").write_text(head + tier("words", 2 + 4e-16) + tier("phones", 2.0001))
    assert [each.label for each in read_intervals(Path("a.TextGrid"), "words")] == ["one", "two"]
    with pytest.raises(InputError, match=r"'phones', two intervals overlap from 2 to 2\.0001"):
        read_intervals(Path("a.TextGrid"), "phones")
