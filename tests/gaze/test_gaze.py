import pandas as pd
import pytest

from acornslib import InputError, Notice, read_gaze, score

from ..conftest import needs

# One letter a sample, every 25 ms from -25: target, distractor, other, missing.
TRIALS = {("01", "1"): "dtttdomt", ("01", "2"): "tmmmmmmt", ("02", "1"): "tddddtmd"}
WORDS = {"t": "target", "d": "distractor", "o": "other", "m": "missing"}
PEEKBANK = pd.DataFrame(
    [
        (*trial, 25 * n - 25, WORDS[look])
        for trial, looks in TRIALS.items()
        for n, look in enumerate(looks)
    ],
    columns=["administration_id", "trial_id", "t_norm", "aoi"],
)
EYETRACKINGR = pd.DataFrame(
    {
        "ParticipantName": PEEKBANK.administration_id,
        "Trial": PEEKBANK.trial_id,
        "TimeFromTrialOnset": PEEKBANK.t_norm + 1000,
        "AOI": PEEKBANK.aoi.map({"target": "Cow", "distractor": "Cup", "other": "Centre"}),
        "TrackLoss": PEEKBANK.aoi == "missing",
    }
)
BY_ITEM = {"onset_ms": 1000, "targets": {"1": "Cow", "2": "Cup"}}


def run_lengths(samples):
    keys = samples.drop(columns="t_norm")
    runs = samples.groupby((keys != keys.shift()).any(axis=1).cumsum())
    return runs.first().assign(length=runs.size())


def flag_columns(true, false):
    flags = {
        name: EYETRACKINGR.AOI.eq(name).map({True: true, False: false}) for name in ("Cow", "Cup")
    }
    flags = {name: column.mask(EYETRACKINGR.TrackLoss, "NA") for name, column in flags.items()}
    return EYETRACKINGR.drop(columns=["AOI", "TrackLoss"]).assign(**flags)


def read(samples, **options):
    samples.to_csv("gaze.csv", index=False)
    return read_gaze("gaze.csv", **{"onset_ms": 0, "window_ms": (0, 150), **options})


@pytest.mark.parametrize(
    ("samples", "options"),
    [
        (PEEKBANK, {}),
        (run_lengths(PEEKBANK), {}),
        (PEEKBANK.rename(columns={"t_norm": "ms"}), {"columns": {"time": "ms"}}),
        (EYETRACKINGR, BY_ITEM),
        (
            EYETRACKINGR.assign(Target=EYETRACKINGR.Trial.map(BY_ITEM["targets"])),
            {"onset_ms": 1000},
        ),
        (flag_columns("TRUE", "FALSE"), BY_ITEM),
        (flag_columns("1", "0"), BY_ITEM),
    ],
)
def test_every_layout_counts_the_half_open_window(samples, options):
    with pytest.warns(Notice) as notices:
        trials = read(samples, **options)
    assert "of 3 trials, 1 were excluded for having no look" in str(notices[-1].message)
    assert trials.participant.tolist() == ["01", "02"]
    assert trials[["act_target", "act_distractor"]].to_numpy().tolist() == [[3, 1], [1, 4]]
    assert trials.track_loss.tolist() == [1 / 6, 1 / 6]
    assert score(trials)[["chance", "crisp", "fuzzy"]].iloc[0].tolist() == [0.5, 0.5, 0.475]


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (pd.concat([PEEKBANK, PEEKBANK[:1]]), {}, "row 26.*twice in one trial"),
        (PEEKBANK.replace("other", "left"), {}, "aoi is 'left'"),
        (PEEKBANK, {"window_ms": (15500, 21000)}, "counts from the onset"),
        (PEEKBANK, {"max_track_loss": 0.1}, "2 for track loss"),
        (PEEKBANK.drop(columns="trial_id"), {}, "no column 'trial_id'"),
        (EYETRACKINGR, {"onset_ms": 1000}, "Say which picture"),
        (EYETRACKINGR, BY_ITEM | {"targets": {"1": "Cow"}}, "no picture for '2'"),
        (EYETRACKINGR, BY_ITEM | {"targets": {"1": "Cow", "2": "Cupp"}}, "Did you mean 'cup'"),
        (EYETRACKINGR.assign(TrackLoss="maybe"), BY_ITEM, "Use TRUE and FALSE"),
    ],
)
def test_bad_gaze(samples, options, message):
    with pytest.raises(InputError, match=message):
        read(samples, **options)


@pytest.mark.filterwarnings("ignore::acornslib.Notice")
@pytest.mark.parametrize(
    ("max_track_loss", "sizes", "fuzzy", "counts"),
    [(1, (155, 28), 0.7147, [125, 93, 5, 57]), (0.25, (122, 27), 0.7081, [95, 73, 5, 44])],
)
def test_the_reference_values_of_the_real_children(max_track_loss, sizes, fuzzy, counts):
    needs("children")
    trials = read_gaze(
        "eyetrackingr:word_recognition",
        onset_ms=15500,
        window_ms=(0, 5500),
        targets={f"Familiar{word}": "Animate" for word in ("Bird", "Cow", "Dog", "Horse")}
        | {f"Familiar{word}": "Inanimate" for word in ("Bottle", "Spoon")},
        max_track_loss=max_track_loss,
    )
    scores = score(trials, theta_abs=0.7).iloc[0]
    assert (len(trials), trials.participant.nunique()) == sizes
    assert scores.fuzzy == pytest.approx(fuzzy, abs=5e-5)
    assert (
        scores[["crisp", "correct", "incorrect", "undecided"]] * scores.n
    ).round().tolist() == counts
