import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlwt

from acornslib import InputError, Notice, read_activations, read_gaze, read_looks, score
from acornslib.files import batches

pytestmark = pytest.mark.filterwarnings("ignore::acornslib.Notice")

HEADER = "Sub Num,Months,Order,Tr Num,Prescreen Notes,L-image,R-image,Target Side,Target Image,"
HEADER += "Condition,F-33,F0,F33,F67,F100,F133"
ROWS = [
    "07,18,A,1,,dog,cup,l,dog,Easy,1,0,.,1,1,0",
    "07,18,A,2,Fussy,dog,cup,r,cup,hard,0,0,0,0,0,0",
    "07,18,A,3,,hat,cup,r,cup,hard,,1,0.5,-,0,",
    "12,24.5,B,1,,dog,cup,l,dog,easy,0,-,0,0,0,1",
    "12,24.5,B,2,,dog,hat,r,hat,easy,0,0,0,0,.,1",
]
CHART = "\n".join([HEADER, *ROWS]) + "\n"
EXPECTED = pd.DataFrame(
    {
        "participant": ["07", "07", "12", "12"],
        "trial": ["1", "3", "1", "2"],
        "item": ["dog", "cup", "dog", "hat"],
        "child": ["07", "07", "12", "12"],
        "age_months": [18, 18, 24.5, 24.5],
        "condition": ["easy", "hard", "easy", "easy"],
        "act_target": [2.0, 1, 0, 0],
        "act_distractor": [1.0, 1, 3, 3],
        "track_loss": [0.25] * 4,
        "first_look": ["distractor", "target", "missing", "distractor"],
        "rt_ms": [67, np.nan, np.nan, 133],
    }
)


def read(*texts, **options):
    files = [Path(f"chart{n}.txt") for n in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_bytes(text.encode())
    return read_gaze(files, **{"onset_ms": 0, "window_ms": (0, 120), **options})


def as_frame(text=CHART):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def long_form(text=CHART):
    names = {"Order": "Trial Order", "Tr Num": "Trial Number"}
    names |= {"L-image": "Left Image", "R-image": "Right Image"}
    wide = as_frame(text).rename(columns=names).drop(columns="Target Image")
    about = [name for name in wide if not name.startswith("F")]
    rows = wide.melt(about, var_name="Time Centered", value_name="Accuracy", ignore_index=False)
    rows["Time Centered"] = rows["Time Centered"].str[1:] + ".00"
    return rows.query("Accuracy != ''").sort_index(kind="stable").to_csv(index=False)


def shifted(lines):
    """Another child's frames may start in another column."""
    return [",".join([*line.split(",")[:10], *line.split(",")[11:], ""]) for line in lines]


SAVED = {
    "clean": CHART,
    "tabs and bare CRs": CHART.replace(",", "\t").replace("\n", "\r"),
    "decimal commas": CHART.replace(",", ";").replace(".5", ",5"),
    "a title": "Study 4\n\n" + CHART,
    "plain headings": CHART.replace(",F-", ",-").replace(",F0", ",0").replace(",F1", ",1"),
    "lower case": CHART.replace(HEADER, HEADER.lower()),
    "by R": CHART.replace(HEADER, HEADER.replace(" ", ".").replace("-", "."))
    .replace(",,", ",NA,")
    .replace(",\n", ",NA\n"),
    "by R, with plain headings": CHART.replace(
        HEADER, HEADER.replace("F-", "X.").replace("F", "X")
    ),
    "as floats": CHART.replace(",0,0,0,", ",0.0,0.00,0,").replace("0.5", ".5"),
    "a header for each child": "\n".join([HEADER, *ROWS[:3], "," * 15, HEADER, *ROWS[3:]]),
    "frames a millisecond apart": "\n".join(
        [HEADER, *ROWS[:3], "", HEADER.replace("F100", "F99"), *ROWS[3:]]
    ),
    "a header that stops short": "\n".join(
        [HEADER, *ROWS[:3], HEADER.replace("F100,F133", "F99,"), *ROWS[3:]]
    ),
    "no heading before F0": CHART.replace("F-33", " "),
    "as DataWiz writes it": "\n".join(
        [HEADER, *ROWS[:3], HEADER.replace("F100,F133", ","), *ROWS[3:]]
    ).replace("F-33", " "),
    "frames in other columns": "\n".join([HEADER, *ROWS[:3], *shifted([HEADER, *ROWS[3:]])]),
    "trial numbers as floats": CHART.replace(",A,1,", ",A,1.0,").replace(",B,2,", ",B,2.0,"),
    "full-width digits": CHART.replace(",18,", ",\uff11\uff18,"),
    "an age left out": CHART.replace("07,18,A,3", "07,,A,3"),
    "a blank within a trial": CHART.replace("0.5,-", "0.5,"),
    "the long form": long_form(),
}


@pytest.mark.slow
@pytest.mark.parametrize("how", SAVED)
def test_a_chart_reads_the_same_however_it_was_saved(how):
    trials = read(SAVED[how])
    pd.testing.assert_frame_equal(trials[list(EXPECTED)], EXPECTED)
    assert trials.attrs["n_excluded_by_lab"] == 1


def test_a_workbook_a_dataframe_and_a_file_for_each_child_read_alike():
    book = xlwt.Workbook()
    sheet = book.add_sheet("chart")
    for r, line in enumerate(CHART.replace(",F-", ",-").replace(",F0", ",0").splitlines()):
        for c, cell in enumerate(line.split(",")):
            sheet.write(
                r, c, float(cell) if c > 9 and cell[-1:].isdigit() and "F" not in cell else cell
            )
    book.save("chart.xls")
    typed = pd.read_csv(io.StringIO(CHART), dtype={"Sub Num": str})
    each = [read_gaze(x, onset_ms=0, window_ms=(0, 120)) for x in ("chart.xls", as_frame(), typed)]
    two = read("\n".join([HEADER, *ROWS[:3]]), long_form("\n".join([HEADER, *ROWS[3:]])))
    for trials in [*each, two]:
        pd.testing.assert_frame_equal(trials[list(EXPECTED)], EXPECTED)
    assert two.file.tolist() == ["chart0.txt"] * 2 + ["chart1.txt"] * 2


def test_excluded_trials_can_be_kept_and_are_then_marked(acorns):
    Path("chart.csv").write_text(CHART)
    window = ["--onset-ms", 0, "--window-ms", 0, 120]
    assert acorns("gaze", "chart.csv", *window, "--keep-excluded", "-o", "trials.csv")[0] == 0
    assert pd.read_csv("trials.csv").excluded.tolist() == [False, True, False, False, False]
    assert read_activations("trials.csv").child.tolist()[0] == "07"


def test_a_visit_is_named_by_its_age_or_order_only_where_a_child_has_several():
    later = [ROWS[0].replace("07,18", "07,24"), ROWS[3].replace(",B,", ",C,"), "9" + ROWS[0]]
    expected = ["07 at 18 months"] * 2 + ["12 in B"] * 2 + ["07 at 24 months", "12 in C", "907"]
    for trials in (
        read("\n".join([HEADER, *ROWS, *later])),
        read(CHART, "\n".join([HEADER, *later])),
    ):
        assert trials.participant.tolist() == expected
        assert trials.child.nunique() == 3


def test_a_labs_own_code_is_counted_and_then_taken_as_it_says():
    own = CHART.replace("easy,0,-,0,0", "easy,2,2,2.0,0")
    with pytest.raises(InputError, match=r"'2' \(3 frames, first in row 5\).*--codes 2:other"):
        read(own)
    trial = read(own, codes="2:other").iloc[2]
    assert (trial.first_look, trial.act_distractor, trial.track_loss) == ("other", 2, 0)
    assert read(CHART, codes={"0.5": "missing"}).track_loss[1] == 0.5


def with_frames(*headings):
    return CHART.replace("F-33,F0,F33,F67,F100,F133", ",".join(headings))


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([with_frames(*[""] * 6)], "6 columns hold data and have no heading.*F300"),
        ([with_frames("X", "X.1", "X.2", "F0", "F33", "F67")], "frames with no headings"),
        ([with_frames(*(f"V{n}" for n in range(6)))], "frames with no headings"),
        ([with_frames(*"abcdef")], "frames with no headings"),
        ([with_frames(*(f"F{n}" for n in range(6)))], "cannot be headed in ms"),
        (
            [with_frames("F-33", "F0", "0", "F67", "F100", "F133")],
            "row 2: two frames have the same",
        ),
        ([CHART + ROWS[0]], "row 2 and chart0.txt, row 7. This visit has that trial already"),
        ([CHART, long_form()], "'1' of participant '07' is in both chart0.txt, row 2 and chart1"),
        ([CHART.replace("Tr Num", "Nr")], "no column 'Tr Num'.*--columns trial:NAME"),
        ([CHART.replace("24.5", "\u0662")], "row 5: Months is.*plain number"),
        ([CHART.replace("24.5", "-3")], "row 5: Months is '-3'. That is no age"),
        ([CHART.replace("24.5", "two")], "row 5: Months is 'two'"),
        ([long_form().replace("Easy,0.00", "hard,0.00")], "Other rows of its trial say otherwise"),
    ],
)
def test_bad_charts(texts, message):
    with pytest.raises(InputError, match=message):
        read(*texts)


def test_own_headings_and_units():
    own = with_frames("-0.033", "0", "0.033", "0.067", "0.1", "0.133").replace("Sub Num", "Baby")
    trials = read(own, columns="participant:Baby", time_unit="s")
    pd.testing.assert_frame_equal(trials[list(EXPECTED)], EXPECTED)


def test_an_onset_that_is_not_zero_is_queried():
    with pytest.warns(Notice, match="already count from the word's onset"):
        assert read(CHART, onset_ms=33).rt_ms[3] == 100


def test_samples_read_back_as_the_same_trials():
    Path("chart.csv").write_text(CHART)
    looks = read_looks("chart.csv", onset_ms=0)
    assert len(looks) == 22
    trials = read_gaze(looks, onset_ms=0, window_ms=(0, 120))
    pd.testing.assert_frame_equal(trials[list(EXPECTED)], EXPECTED)


def real(name, **options):
    path = Path(os.environ.get("ACORNS_DATA", ""), "icoder", name)
    if not path.is_file():
        pytest.skip(f"icoder/{name} is not under ACORNS_DATA")
    return read_gaze(path, onset_ms=0, window_ms=(300, 1800), **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "codes", "sizes", "fuzzy", "n_crisp"),
    [
        ("sol-ichart-v1.txt", None, (1139, 160, 834, 41), 0.8378, 702),
        ("CueCue_101_peyeData.csv", None, (36, 0, 36, 1), 0.6887, 27),
        ("CueCue_101_peyeData_wide.csv", None, (36, 0, 36, 1), 0.6887, 27),
        ("TrioBullAA26n18orig.xls", "2:other", (357, 0, 344, 16), 0.7398, 282),
    ],
)
def test_the_reference_values_of_real_labs(name, codes, sizes, fuzzy, n_crisp):
    trials = real(name, codes=codes)
    scores, about = score(trials).iloc[0], trials.attrs
    n_visits = trials.participant.nunique()
    assert (about["n_recorded"], about["n_excluded_by_lab"], len(trials), n_visits) == sizes
    assert scores.fuzzy == pytest.approx(fuzzy, abs=5e-5)
    assert round(scores.crisp * scores.n) == n_crisp


def test_peyecoders_two_forms_agree_trial_by_trial():
    long, wide = (real(f"CueCue_101_peyeData{form}.csv")[list(EXPECTED)] for form in ("", "_wide"))
    pd.testing.assert_frame_equal(long, wide, atol=0.5)


def per_child():
    return ["\n".join([HEADER, *rows]) + "\n" for rows in (ROWS[:3], ROWS[3:])]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n\r\n").rstrip(),
        lambda text: text.replace(",dog,cup,", ',"a\nb",cup,'),
        lambda text: text + text.splitlines()[0],
        lambda text: "Study 2\n" + text,
    ],
)
def test_files_with_one_header_give_what_each_gives_alone(saved, monkeypatch):
    texts = [saved(text) for text in per_child()]
    together = read(*texts)
    assert together.file.tolist() == ["chart0.txt"] * 2 + ["chart1.txt"] * 2
    monkeypatch.setattr(batches, "plain_lines", lambda *_: [])
    pd.testing.assert_frame_equal(together, read(*texts))


def test_files_with_one_header_are_parsed_once(monkeypatch):
    monkeypatch.setattr(batches, "read_table", None)
    pd.testing.assert_frame_equal(read(*per_child())[list(EXPECTED)], EXPECTED)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("12,24.5,B,2", "12,-1,B,2", "chart1.txt, row 3: Months"),
        (ROWS[4], ROWS[0], "is in both chart0.txt, row 2 and chart1.txt, row 3"),
        ("\n".join(ROWS[3:]), "", "chart1.txt has a header and no rows"),
    ],
)
def test_a_fault_among_such_files_names_its_own_file_and_row(old, new, message):
    first, second = per_child()
    with pytest.raises(InputError, match=message):
        read(first, second.replace(old, new))
