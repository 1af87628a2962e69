"""What must hold for every study, where examples would miss it. All is seeded."""

import numpy as np
import pandas as pd
import pytest

from acornslib import compare, read_gaze, stats
from acornslib._book import export
from acornslib.plot import figure

pytestmark = pytest.mark.filterwarnings("ignore::acornslib.Notice")
CONTRAST = {"between": "condition", "levels": ["a", "b"]}


def visits_of(design):
    """List each visit's child, its conditions, and how widely its children differ."""
    both, two_groups = [(c, "ab", 1) for c in range(12)], [(c, "ab"[c % 2], 1) for c in range(24)]
    return {
        "paired": both,
        "two groups": two_groups,
        "unbalanced": [(c, "a", 2) for c in range(8)] + [(c, "b", 1) for c in range(8, 32)],
        "repeated visits": two_groups * 3,
        "a visit for each condition": [(c, x, 1) for c in range(12) for x in "ab"],
        "one stray ID": [*two_groups, (0, "b", 1)],
        "some incomplete": [*both, *((c, "a", 1) for c in range(12, 18))],
    }[design]


def null_studies(design, n_studies):
    rng, visits = np.random.default_rng(0), visits_of(design)
    cells = [(v, c, x, sd) for v, (c, met, sd) in enumerate(visits) for x in met for _ in range(4)]
    rows = pd.DataFrame(cells * n_studies, columns=["participant", "child", "condition", "sd"])
    rows["study"] = np.repeat(range(n_studies), len(cells))
    liking = rng.normal(size=(n_studies, 32))[rows.study, rows.child] * rows.sd
    odds = np.exp(liking + rng.normal(size=len(rows)))
    return rows.assign(keyword="target", act_target=odds, act_distractor=1.0)


@pytest.mark.parametrize(
    "design",
    [
        *("paired", "two groups", "unbalanced", "repeated visits"),
        *("a visit for each condition", "one stray ID", "some incomplete"),
    ],
)
def test_with_no_effect_the_default_test_errs_in_one_study_of_twenty(design):
    """Of 400 studies, a true 5% gives 8 to 34 in 99.8% of runs. Counting visits gives about 90."""
    rows = null_studies(design, 400).eval("fuzzy = act_target / (1 + act_target)")
    assert 8 <= (stats.contrast(rows, "fuzzy", by="study", **CONTRAST).p < 0.05).sum() <= 34


@pytest.mark.slow
def test_so_does_each_rule_of_compare_and_counting_visits_does_not():
    rows = null_studies("repeated visits", 400)
    for over, least, most in [(None, 8, 34), ("participant", 50, 400)]:
        tests = compare(rows, by="study", over=over, **CONTRAST)
        assert (tests.p < 0.05).groupby(tests.rule).sum().between(least, most).all()


def study(seed):
    """A sample every 50 ms. Looks last a while, and a fifth of them are lost."""
    rng, times = np.random.default_rng(seed), np.arange(-200, 2000, 50)
    child, trial, step = np.indices((4, 6, len(times))).reshape(3, -1)
    looks = rng.choice(
        ["target", "distractor", "other", "missing"], len(step), p=[0.4, 0.3, 0.1, 0.2]
    )
    return pd.DataFrame(
        {
            "participant": np.array(["ann", "bo", "cy", "di"])[child],
            "trial": trial + 1,
            "condition": np.array(["a", "b"])[trial % 2],
            "time_ms": times[step],
            "look": looks[np.arange(len(step)) // 4],
        }
    )


def as_ichart(rows):
    codes = rows.look.map({"target": "1", "distractor": "0", "other": "0.5", "missing": "-"})
    names = {"participant": "Sub Num", "trial": "Tr Num", "condition": "Condition"}
    wide = rows.assign(look=codes).pivot(index=list(names), columns="time_ms", values="look")
    return wide.add_prefix("F").reset_index().rename(columns=names)


def as_runs(rows):
    is_new = (rows.time_ms.diff() != 50) | (rows.look != rows.look.shift())
    runs = rows[is_new].assign(length=rows.groupby(is_new.cumsum()).size().to_numpy())
    names = {"participant": "administration_id", "trial": "trial_id", "time_ms": "t_norm"}
    return runs.rename(columns=names | {"look": "aoi"})


def as_eyetrackingr(rows):
    names = {"participant": "ParticipantName", "trial": "Trial", "time_ms": "TimeFromTrialOnset"}
    areas = rows.look.map({"target": "left", "distractor": "right", "other": "centre"})
    rows = rows.assign(AOI=areas, Target="left", TrackLoss=rows.look == "missing")
    return rows.drop(columns="look").rename(columns=names)


def as_looks(rows):
    runs = as_runs(rows).rename(columns={"administration_id": "participant", "trial_id": "trial"})
    runs = runs.rename(columns={"t_norm": "time_ms", "aoi": "look"})
    return runs.assign(lasts=50 * runs.pop("length"))


def in_any_case(table, rng):
    text = table.select_dtypes("str").apply(
        lambda x: x.mask(rng.random(len(x)) < 0.3, x.str.upper())
    )
    return table.assign(**text).rename(columns=str.upper if rng.random() < 0.5 else str.lower)


def result(files, **options):
    trials = read_gaze(files, onset_ms=0, window_ms=(300, 1800), max_track_loss=0.25, **options)
    trials["share"] = trials.act_target / (trials.act_target + trials.act_distractor)
    names = trials[["participant", "trial", "condition"]].map(str.lower)
    kept = trials[["share", "track_loss", "first_look", "rt_ms"]].set_index(
        pd.MultiIndex.from_frame(names)
    )
    return kept.sort_index(kind="stable"), compare(trials, paired=True, **CONTRAST).p


@pytest.mark.parametrize("is_marked", [True, False], ids=["marked", "absent"])
@pytest.mark.parametrize("is_one_file", [True, False], ids=["one file", "a file a child"])
@pytest.mark.parametrize("layout", [pd.DataFrame, as_ichart, as_runs, as_eyetrackingr, as_looks])
def test_one_study_gives_one_result_however_it_is_saved(layout, is_one_file, is_marked):
    seed = [is_marked, is_one_file, len(layout.__name__)]
    rows, rng = study(seed), np.random.default_rng(seed)
    expected = result(rows)
    rows, files = rows if is_marked else rows[rows.look != "missing"], []
    for name, part in [("all", rows)] if is_one_file else rows.groupby("participant"):
        files.append(f"{name}.csv")
        in_any_case(layout(part).sample(frac=1, random_state=rng), rng).to_csv(
            files[-1], index=False
        )
    found = result(files, columns={"duration": "lasts"} if layout is as_looks else None)
    assert 0 < len(expected[0]) < 24  # the limit on track loss is at work
    pd.testing.assert_frame_equal(found[0], expected[0])
    pd.testing.assert_series_equal(found[1], expected[1])


def drawn_by_plot(acorns, monkeypatch, *arguments):
    specs = []
    monkeypatch.setattr(figure, "_sized", lambda spec, _: specs.append(spec))
    monkeypatch.setattr(export, "save_chart", lambda *_: None)
    assert acorns("plot", "table.csv", *arguments, "-o", "figure.svg")[0] == 0
    return pd.concat(map(pd.DataFrame, specs[0]["datasets"].values()))


@pytest.mark.parametrize("y", ["fuzzy", "crisp", "rt_ms", "act_target"])
@pytest.mark.parametrize("unit", ["child", "participant", None])
@pytest.mark.parametrize(("x", "colour"), [("age", "condition"), ("word", None)])
def test_every_mean_that_plot_draws_is_that_of_plain_pandas(
    acorns, monkeypatch, x, colour, unit, y
):
    rng = np.random.default_rng(0)
    choices = {
        "age": [18, 24],
        "condition": [*"ab"],
        "word": ["cow", "dog"],
        "rt_ms": [400, 900, np.nan],
    }
    choices |= {"participant": range(8), "act_target": [1, 2, 5], "act_distractor": [1, 3]}
    rows = pd.DataFrame({name: rng.choice(values, 200) for name, values in choices.items()})
    rows = rows.assign(keyword="target", child=rows.participant // 3)
    rows = rows.drop(
        columns={"child": [], "participant": "child", None: ["child", "participant"]}[unit]
    )
    rows.to_csv("table.csv", index=False)
    rows["fuzzy"] = rows.act_target / (rows.act_target + rows.act_distractor)
    rows["crisp"] = rows.act_target > rows.act_distractor
    keys = [x, colour] if colour else [x]
    means = rows.groupby([*keys, unit])[y].mean().reset_index() if unit else rows
    drawn = drawn_by_plot(
        acorns, monkeypatch, "--x", x, "--y", y, *["--colour", colour] * bool(colour)
    )
    drawn = drawn.dropna(subset=y).set_index(keys)[y]
    assert drawn.to_dict() == pytest.approx(means.groupby(keys)[y].mean().to_dict())
