"""One session, as trackers and coders save it. Every form must give the same trials."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from acornslib import InputError, read_gaze
from acornslib.files import batches

pytestmark = pytest.mark.filterwarnings("ignore::acornslib.Notice")

SHEET = pd.DataFrame({"trial": [1, 2], "Target": ["L", "R"], "onset": [3000, 9000]})
LOOKS = pd.DataFrame(
    [(0, "right"), (3400, "away"), (3600, "left"), (9200, "right"), (9800, "left")],
    columns=["time", "look"],
).assign(end=[3400, 3600, 9200, 9800, 12_000])
TIMES = np.arange(0, 12_000, 20)
SAMPLES = pd.DataFrame({"trial": TIMES // 6000 + 1, "time": TIMES})
SAMPLES["look"] = LOOKS.look[LOOKS.time.searchsorted(TIMES, "right") - 1].to_numpy()
AREAS = {"left": [0, 0, 0.4, 1], "right": [1, 1, 0.6, 0]}
XY = {"columns": "time:time,x:lx+rx,y:ly+ry", "areas": AREAS, "lost": -1}


def coordinates():
    """The eyes' mean lies on an area's edge, and so does the left one wherever it is alone."""
    x, is_alone = SAMPLES.look.map({"left": 0.4, "right": 0.6}), TIMES % 100 == 0
    eyes = pd.DataFrame({"lx": x.where(is_alone, x + 0.1), "rx": (x - 0.1).mask(is_alone)})
    eyes = eyes.assign(ly=eyes.lx * 0 + 0.5, ry=eyes.rx * 0 + 0.5).round(3).fillna(-1)
    return SAMPLES.drop(columns="look").join(eyes)


def read(rows, sheet=SHEET, **options):
    rows.to_csv("anna.csv", index=False)
    sheet.to_csv("order.csv", index=False)
    usual = {"trials": "order.csv", "onset_ms": "onset", "columns": "time:time"}
    return read_gaze("anna.csv", window_ms=(0, 1000), **usual | options)


CHANGES = pd.concat([LOOKS[["time", "look"]], pd.DataFrame({"time": [12_000], "look": "away"})])
FORMS = {
    "samples": (SAMPLES, {}),
    "one session": (SAMPLES.drop(columns="trial"), {}),
    "letters": (SAMPLES.replace({"left": "L", "right": "r"}), {}),
    "mirrored": (SAMPLES.replace({"left": "right", "right": "left"}), {"mirror": True}),
    "frames": (SAMPLES.assign(time=TIMES // 20), {"time_unit": "50fps"}),
    "onsets in frames": (
        SAMPLES.assign(time=TIMES // 20).drop(columns="trial"),
        {"time_unit": "50fps", "sheet": SHEET.assign(at_frame=[150, 450]), "onset_ms": "at_frame"},
    ),
    "seconds": (SAMPLES.assign(time=TIMES / 1000), {"time_unit": "s"}),
    "jitter": (SAMPLES.assign(time=TIMES - 20 * (TIMES % 1000 == 140)), {}),
    "coordinates": (coordinates(), XY),
    "empty cells for no eye": (coordinates().replace(-1, np.nan), XY | {"lost": None}),
    "a point for no eye": (coordinates().astype(object).replace(-1, "."), XY | {"lost": None}),
    "one session, and a sheet for all": (
        SAMPLES.drop(columns="trial"),
        {"sheet": pd.concat([SHEET.assign(child=name) for name in ("bram", "Anna")])},
    ),
    "a row for each look": (LOOKS, {"columns": "time:time,end:end"}),
    "durations": (LOOKS.eval("end = end - time"), {"columns": "time:time,duration:end"}),
    "a row for each change": (CHANGES, {"columns": "time:time,end:next"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_trials(form):
    rows, options = FORMS[form]
    trials = read(rows, **options)
    assert trials[["participant", "trial"]].to_numpy().tolist() == [["anna", "1"], ["anna", "2"]]
    assert (trials.act_target / (trials.act_target + trials.act_distractor)).tolist() == [0.5, 0.6]
    assert trials.track_loss.tolist() == pytest.approx([0.2, 0])
    times = trials[["shift_ms", "rt_ms", "gap_ms"]].to_numpy().tolist()
    assert times == [[400, 600, 200], [200, 200, 0]]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (coordinates(), XY | {"lost": None}, "both -1 in .* give --lost -1"),
        (coordinates(), XY | {"areas": None}, "Missing: areas"),
        (coordinates(), XY | {"areas": AREAS | {"top": [0, 0, 1, 0.1]}}, "left and top overlap"),
        (coordinates(), XY | {"columns": "time:time,x:lx+rx,y:ly"}, "a column for each eye"),
        (SAMPLES, {"sheet": SHEET[:1]}, "no row for Trial '2'"),
        (SAMPLES, {"sheet": SHEET.assign(onset=[3, 9])}, "same clock, and in which unit"),
        (SAMPLES, {"sheet": SHEET.assign(onset=[3000, None])}, "no number for trial 2 of anna"),
        (
            SAMPLES.assign(time=TIMES // 20).drop(columns="trial"),
            {"time_unit": "50fps", "sheet": SHEET.assign(onset=[150, 450])},
            "end the column's name in _ms",
        ),
        (SAMPLES, {"sheet": SHEET.assign(Target=["L", ""])}, "^order.csv, row 3: Target[^\n]*$"),
        (
            SAMPLES.drop(columns="trial"),
            {"sheet": SHEET.assign(trial=["", "2"])},
            "^order.csv, row 2: Trial is ''",
        ),
        (SAMPLES.set_axis([1, 0, "left"], axis=1), {}, "add a first row that names the columns"),
        (SAMPLES, {"onset_ms": "onest"}, "Did you mean 'onset'"),
        (SAMPLES.assign(Subject=TIMES // 6000), {}, "--columns participant:Subject"),
        (SAMPLES.drop(columns="trial").assign(time=TIMES % 6000), {}, "The clock goes back"),
        (SAMPLES.loc[SAMPLES.index.repeat(2)], {}, "twice in one trial"),
        (
            SAMPLES.replace({"left": "cup", "right": "dog"}),
            {"sheet": SHEET.assign(Target=["cup", "dog"]), "mirror": True},
            "mirror swaps the looks left and right",
        ),
    ],
)
def test_what_would_be_a_guess_is_refused(rows, options, message):
    with pytest.raises(InputError, match=message):
        read(rows, **options)


def test_a_file_in_pieces_reads_as_a_whole_one_and_keeps_its_row_numbers(monkeypatch):
    rows = coordinates().assign(site="a, b")
    whole = read(rows, **XY)
    monkeypatch.setattr(batches, "PIECE_BYTES", 2000)
    assert batches.is_long(Path("anna.csv"))
    pd.testing.assert_frame_equal(read(rows, **XY), whole)
    with pytest.raises(InputError, match="row 502: lx is 'oops'"):
        read(rows.assign(lx=rows.lx.astype(object).mask(rows.index == 500, "oops")), **XY)
    with pytest.raises(InputError, match=r"Trial '' \(row 502\)"):  # found after they are joined
        read(rows.assign(trial=rows.trial.astype(object).mask(rows.index == 500, "")), **XY)
