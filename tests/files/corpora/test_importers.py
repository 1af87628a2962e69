from pathlib import Path

import pandas as pd
import pytest
import soundfile
from praatio import textgrid

from acornslib import load_corpus

from ...conftest import sound

INTERVALS = [
    (0, 0.5, "de Bal!"),
    (0.5, 1, "ballon"),
    (1.5, 2, "bal en koe"),
    (2, 2.5, "één\nkoe [ku\u02d0]"),
]
IMPORT = ["import", "textgrids", "rec", "--keywords", "bal,koe", "-o", "out.csv"]


def annotate(name="anna_1", form="long_textgrid", encoding="utf-8"):
    Path("rec").mkdir(exist_ok=True)
    soundfile.write(f"rec/{name}.wav", sound(seconds=3), 16_000)
    grid, path = textgrid.Textgrid(), Path(f"rec/{name}.TextGrid")
    grid.addTier(textgrid.IntervalTier("zinnen", INTERVALS, 0, 3))
    grid.addTier(textgrid.IntervalTier("wie", [(0, 1, "mama"), (1, 3, "papa")], 0, 3))
    grid.addTier(textgrid.PointTier("punten", [(1, "bal")], 0, 3))
    grid.save(str(path), form, includeBlankSpaces=True)
    path.write_text(path.read_text("utf-8"), encoding)
    return path


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_textgrids(acorns, form, encoding):
    annotate(form=form, encoding=encoding)
    status, _, messages = acorns(
        *IMPORT, "--tier", "Zinnen", "--speaker-pattern", "{speaker}_{session}"
    )
    assert status == 0
    assert "Left out 1 intervals with no keyword" in messages
    assert "Left out 1 intervals with two or more keywords" in messages
    assert pd.read_csv("out.csv").to_numpy().tolist() == [
        ["rec/anna_1.wav", "anna", "bal", 1, 0, 0.5, "de Bal!"],
        ["rec/anna_1.wav", "anna", "koe", 1, 2, 2.5, "één koe [ku\u02d0]"],
    ]


def test_intervals_with_several_keywords_are_kept_if_asked_for(acorns):
    annotate()
    acorns(*IMPORT, "--tier", "zinnen", "--speaker-tier", "wie", "--several-keywords")
    assert sorted(pd.read_csv("out.csv").keyword) == ["bal", "bal|koe", "koe"]


def test_speakers_from_a_tier_and_no_silent_overwriting(acorns):
    annotate()
    command = [*IMPORT, "--tier", "zinnen", "--speaker-tier", "wie"]
    assert [acorns(*command)[0], acorns(*command)[0]] == [0, 0]
    Path("out.csv").write_text(Path("out.csv").read_text("utf-8").replace("papa", "opa"), "utf-8")
    assert [acorns(*command)[0], acorns(*command, "--force")[0]] == [2, 0]
    assert load_corpus("out.csv").utterances.speaker.tolist() == ["mama", "papa"]


@pytest.mark.parametrize(
    ("tier", "problem"),
    [("woorden", "is absent"), ("punten", "holds points"), ("zinnen", "more than once")],
)
def test_a_wrong_tier_lists_the_tiers_of_every_file(acorns, tier, problem):
    for path in (annotate("anna_1"), annotate("bert_1")):
        path.write_text(path.read_text("utf-8").replace('"wie"', '"zinnen"'), "utf-8")
    status, _, messages = acorns(*IMPORT, "--tier", tier, "--speaker-pattern", "{speaker}_{n}")
    assert status == 2
    assert messages.count(problem) == messages.count("Its tiers: zinnen, ") == 2


def test_file_names(acorns, recordings):
    soundfile.write("wav/notes.wav", sound(), 16_000)
    command = ["import", "filenames", "wav", "-o", "lists/out.csv", "--pattern"]
    assert "must hold {speaker}" in acorns(*command, "{keyword}.wav")[2]
    assert "The first: notes.wav" in acorns(*command, "{keyword}_{speaker}_{take}.wav")[2]
    rows = load_corpus("lists/out.csv").utterances
    assert rows.groupby(["speaker", "keyword"])["take"].sum().to_dict() == {
        (speaker, keyword): 6 for speaker in ("01", "anna") for keyword in ("bal", "koe")
    }


def test_caregiver_xml_as_described(acorns):
    for speaker in ("Speaker-01", "Speaker-02"):
        for kind in ("XML", "WAV"):
            Path("Y1", kind, speaker).mkdir(parents=True)
        for n, (tag, word) in enumerate([("vistag", "book"), ("vistags", "shoe")]):
            soundfile.write(f"Y1/WAV/{speaker}/u{n}.wav", sound(n + 1, int(speaker[-1])), 16_000)
            Path(f"Y1/XML/{speaker}/u{n}.xml").write_text(
                f'<doc><utterance><audio-file value="u{n}"/><style value="IDS"/>'
                f"<{tag}>{word}</{tag}><trans>a {word}</trans></utterance></doc>"
            )
    Path("Y1/XML/Speaker-02/bad.xml").write_text("<utterance>")
    assert "bad.xml is not XML" in acorns("import", "caregiver", "Y1", "-o", "out.csv")[2]
    rows = pd.read_csv("out.csv")
    assert len(rows) == 4
    assert rows.iloc[3].tolist() == [
        "Y1/WAV/Speaker-02/u1.wav",
        "Speaker-02",
        "shoe",
        "IDS",
        "a shoe",
    ]


def keywords_of(acorns, labels, keywords):
    """Import one interval for each label. Give the keyword of each that was kept, and messages."""
    path, grid = annotate(), textgrid.Textgrid()
    intervals = [(n / 4, (n + 1) / 4, label) for n, label in enumerate(labels)]
    grid.addTier(textgrid.IntervalTier("said", intervals, 0, 3))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)
    options = ["--tier", "said", "--speaker-pattern", "{speaker}_{n}", "--keywords", keywords]
    status, _, messages = acorns(*IMPORT, *options)
    return None if status else dict(pd.read_csv("out.csv")[["text", "keyword"]].values), messages


@pytest.mark.parametrize(
    ("kept", "others"),
    [
        ({"यह घर है।": "घर", "पानी लो": "पानी"}, ["घरों में", "पानीपत", "सिनेमाघर"]),
        ({"wo ile": "ile"}, ["ile\u0323\u0300", "a\u0323\u0300ile"]),
        ({"دست": "دست"}, ["دست\u200cکش"]),
        ({"这 是 猫": "猫"}, ["看 熊猫"]),
        ({"a shoe [= not the cat] +...": "shoe", "<a cat> [/] cat": "cat"}, ["[% cat]", "&=cat"]),
        ({"ice+cream!": "ice+cream", "cream": "cream"}, ["sun+cream", "cream+cake"]),
    ],
)
def test_a_keyword_is_a_whole_spoken_word(acorns, kept, others):
    found, messages = keywords_of(acorns, [*kept, *others], ",".join(kept.values()))
    assert found == kept
    assert f"Left out {len(others)} intervals with no keyword" in messages


def test_a_script_without_spaces_is_told_to_have_them(acorns):
    found, messages = keywords_of(acorns, ["这是猫吗", "猫!", "球"], "猫,球")
    assert (found, "spelling" in messages) == (None, False)
    assert "set apart by spaces" in messages.splitlines()[-1]
