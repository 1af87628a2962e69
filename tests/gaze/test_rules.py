"""`Looks`, and the rules that score them."""

import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import acornslib
from acornslib import InputError, Looks, Notice, by_rule, read_gaze, score, score_trials

from ..conftest import write_ichart

LETTERS = {"T": "target", "D": "distractor", "o": "other", ".": "missing"}
# A letter is 100 ms, from 200 ms before the word.
TRIALS = ["DDDD.oTTTT", "TTTTTTDDDD", "TD..oooo..", "..DoD.TDTT"]
WINDOW = (0, 800)


def samples(trials=TRIALS):
    rows = [
        ("anna", trial, 100 * n - 200, LETTERS[letter])
        for trial, letters in enumerate(trials)
        for n, letter in enumerate(letters)
    ]
    return pd.DataFrame(rows, columns=["participant", "trial", "time_ms", "look"])


def run_lengths():
    rows = samples()
    is_new = (rows.look != rows.look.shift()) | (rows.trial != rows.trial.shift())
    runs = rows[is_new].assign(length=rows.groupby(is_new.cumsum()).size().to_numpy())
    return runs.set_axis(["administration_id", "trial_id", "t_norm", "aoi", "length"], axis=1)


FORMS = {
    "samples": samples,
    "run lengths": run_lengths,
    "shuffled": lambda: (
        samples().sample(frac=1, random_state=0).sort_values("trial", kind="stable")
    ),
    "sorted by time": lambda: samples().sort_values("time_ms", kind="stable"),
}


@pytest.fixture(params=FORMS)
def looks(request):
    return Looks.read(FORMS[request.param](), onset_ms=0)


def scores_by(rule, looks, window_ms=WINDOW, **options):
    scores = score_trials(looks, rule, window_ms=window_ms, **options)
    return dict(zip(scores.trial.astype(int), scores.score, strict=True))


def late(looks, window_ms):
    return looks.share(window_ms[0] + 500, window_ms[1])


def test_shares_times_and_losses_by_hand(looks):
    np.testing.assert_allclose(looks.share(*WINDOW), [4 / 6, 0.5, np.nan, 0.5])
    assert looks.time_on("other", *WINDOW).tolist() == [100, 0, 400, 100]
    assert looks.time_on("target", 450, 700).tolist() == [200, 0, 0, 100]
    assert looks.track_loss(*WINDOW).tolist() == [1 / 8, 0, 0.5, 1 / 8]
    assert looks.share(500, 500).isna().all()


def test_stretches_are_the_unbroken_looks(looks):
    assert looks.stretches().query("row == 0").to_numpy().tolist() == [
        [0, "distractor", -200, 200],
        [0, "missing", 200, 300],
        [0, "other", 300, 400],
        [0, "target", 400, 800],
    ]
    assert looks.stretches().groupby("row").size().tolist() == [4, 2, 5, 8]


def test_each_trial_has_its_own_rate_and_a_gap_is_not_looking():
    slow, quick = samples(["TTTTTTTT"]).drop(index=[3, 4]), samples(["T" * 31]).assign(trial=1)
    quick["time_ms"] = (np.arange(31) * 100 / 3).round()
    looks = Looks.read(pd.concat([slow, quick]), onset_ms=0)
    assert looks.time_on("target", -200, 1000).tolist() == pytest.approx([600, 1000])
    assert looks.stretches().end_ms.tolist() == pytest.approx([100, 600, 1000 + 100 / 3])


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("fuzzy", {0: 2 / 3, 1: 0.5, 3: 0.5}),
        ("Crisp", {0: 1, 1: 0, 3: 0}),
        ("threshold", {0: 0, 1: 0, 3: 0}),
        ("threshold 0.6", {0: 1, 1: 0, 3: 0}),
        ("logit", {0: np.log(4.5 / 2.5), 1: 0, 3: 0}),
        ("baseline", {0: 2 / 3, 1: -0.5}),
        ("rt", {0: 400, 3: 400}),
        ("shift", {0: 200, 3: 300}),
        (late, {0: 1, 1: 0, 3: 2 / 3}),
        (lambda looks, window: [True, False, None, True], {0: 1, 1: 0, 3: 1}),
        (lambda looks, window: looks.share(*window)[::-1], {0: 2 / 3, 1: 0.5, 3: 0.5}),
    ],
)
def test_each_rule_by_hand(looks, rule, expected):
    assert scores_by(rule, looks) == pytest.approx(expected)


def test_a_reaction_time_counts_within_the_window(looks):
    assert scores_by("shift", looks, (300, 800)) == {3: 300}
    assert scores_by("shift", looks, (0, 300)) == {0: 200}


def test_gaze_and_the_model_are_scored_alike():
    write_ichart()
    looks, keys = Looks.read("ichart.txt", onset_ms=0), ["rule", "participant", "trial"]
    ours = score_trials(looks, window_ms=(300, 1300), theta_abs=0.7).set_index(keys).score
    trials = read_gaze("ichart.txt", onset_ms=0, window_ms=(300, 1300))
    models = by_rule(score(trials, by=keys[1:], theta_abs=0.7)).set_index(keys).score
    assert {0.5, 0.7} <= set(ours.fuzzy.round(9))  # a tie, and just the threshold
    assert ours.to_dict() == models.to_dict()


def test_stats_and_plot_take_the_scores_as_they_are():
    write_ichart()
    scores = score_trials(Looks.read("ichart.txt", onset_ms=0), window_ms=(300, 1800))
    contrast = {"between": "condition", "levels": ["easy", "hard"], "over": "participant"}
    ours = acornslib.stats.contrast(scores, "score", by="rule", **contrast)
    trials = read_gaze("ichart.txt", onset_ms=0, window_ms=(300, 1800))
    np.testing.assert_allclose(ours.t, acornslib.compare(trials, **contrast).t)
    means = acornslib.stats.mean_ci(scores, "score", by="rule", over="participant")
    assert "Accuracy (%)" in acornslib.plot.dots(means, x="score", y="rule").to_json()
    assert (
        "(%)" not in acornslib.plot.dots(means.assign(rule=[*"abc"]), x="score", y="rule").to_json()
    )


def test_excluded_and_lossy_trials_get_no_score():
    with pytest.warns(Notice, match="1 trial of 1 child: marked as excluded"):
        looks = Looks.read(samples().eval("excluded = trial == 0"), onset_ms=0, max_track_loss=0.1)
    assert looks.trials.trial.tolist() == ["1", "2", "3"]
    assert scores_by("fuzzy", looks) == {1: 0.5}
    assert looks.activations(WINDOW, max_track_loss=1).trial.tolist() == ["1", "3"]


def test_some_trials_can_be_kept_and_the_pictures_swapped(looks):
    looks.trials["mine"] = [1, 2, 3, 4]
    some = looks.select(looks.trials.mine % 3 == 1)
    assert some.trials.mine.tolist() == [1, 4]
    assert some.swapped().share(*WINDOW).tolist() == pytest.approx([1 / 3, 0.5])
    with pytest.raises(InputError, match="True or False for each of the 4"):
        looks.select([0, 3])


def test_a_rule_cannot_change_what_the_next_one_sees(looks):
    def greedy(looks, window):
        counts = looks.n_samples("target", *window)
        counts[:] = 0
        return counts

    assert score_trials(looks, [greedy, "fuzzy"], window_ms=WINDOW).score.max() == 2 / 3


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda looks, window: 1 / 0, "failed from 0 to 800 ms: ZeroDivisionError"),
        (lambda looks: 1, "failed .*argument"),
        (lambda looks, window: looks.time_on("cow", 0, 1), "failed .*no look 'cow'"),
        (lambda looks, window: looks.share(window, 1), "failed .*numbers of ms"),
        (lambda looks, window: None, "gave None. It must give a number for each of the 4"),
        (lambda looks, window: 0.5, "gave 0.5"),
        (lambda looks, window: looks.share(*window).dropna(), "gave 3 values"),
        (lambda looks, window: np.ones((4, 2)), "gave 4 by 2 values"),
        (lambda looks, window: looks.trials.participant, "gave values that are no numbers"),
        (lambda looks, window: pd.Series(1, [*"abcd"]), "gave a Series whose index"),
        (lambda looks, window: 1 / looks.time_on("other", *window), "gave an infinity for 1 "),
    ],
)
def test_a_faulty_rule_is_named(rule, message):
    with pytest.raises(InputError, match=f"The rule mine {message}"):
        score_trials(Looks.read(samples(), onset_ms=0), {"mine": rule}, window_ms=WINDOW)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("fuzy", "Did you mean 'fuzzy'"),
        ("threshold 70", "must be a number from 0 to 1"),
        ("nowhere:late", "The rule nowhere:late failed to load"),
        ("math:pi", "must be a function"),
        ([3], "function or a name"),
        ([], "one or more"),
        ([lambda looks, window: 1, lambda looks, window: 2], "Two rules would both be called"),
    ],
)
def test_a_rule_that_cannot_be_found_is_refused(rules, message):
    with pytest.raises(InputError, match=message):
        score_trials(Looks.read(samples(), onset_ms=0), rules, window_ms=WINDOW)


def test_a_rule_with_no_score_and_a_users_own_score_column_are_told():
    looks = Looks.read(samples().assign(score=7), onset_ms=0)
    with pytest.warns(Notice) as notices:
        scores = score_trials(looks, ["fuzzy", "fuzzy", late], window_ms=(0, 400))
    assert scores.score_given.tolist() == [7] * 3
    assert "late scores no trial from 0 to 400" in str(notices[1].message)


@pytest.fixture
def mine(monkeypatch):
    samples().to_csv("looks.csv", index=False)
    Path("mine.py").write_text(
        "def item(looks, w):\n    return looks.share(*w)\n"
        "def seen(looks, w):\n    return looks.time_on('target', *w)\n"
    )
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield "gaze", "looks.csv", "--onset-ms", 0, "--window-ms", *WINDOW
    sys.modules.pop("mine", None)


def test_the_command_adds_a_column_for_each_rule(acorns, mine):
    rules = "--rule", "mine:seen", "--rule", "threshold,shift", "--theta-abs", 0.6
    table = pd.read_csv(io.StringIO(acorns(*mine, *rules)[1]))
    assert list(table)[-3:] == ["seen", "threshold", "shift"]
    np.testing.assert_array_equal(
        table.iloc[:, -3:], [[400, 1, 200], [400, 0, np.nan], [300, 0, 300]]
    )
    bins = pd.read_csv(io.StringIO(acorns(*mine, "--rule", "mine:seen", "--bin-ms", 400)[1]))
    assert bins.seen.tolist() == (100 * bins.act_target).tolist()


def test_the_command_refuses_a_rule_that_would_replace_a_column(acorns, mine):
    status, data, messages = acorns(*mine, "--rule", "mine:item")
    assert (status, data) == (2, "")
    assert "a column 'item' of its own" in messages


def test_a_yoked_trial_is_held_against_those_that_name_the_other_picture():
    trials = [
        ("anna", "dog", "cup", "easy", "tttd"),
        ("anna", "Cup", "dog", "easy", "tddd"),
        ("anna", "cup", "dog", "easy", "tttd"),
        ("anna", "cup", "dog", "hard", "tttt"),
        ("anna", "hat", "cup", "easy", "tttt"),
        ("bram", "dog", "cup", "easy", "tttt"),
    ]
    rows = [
        (*about, n, 100 * step, "target" if look == "t" else "distractor")
        for n, (*about, letters) in enumerate(trials)
        for step, look in enumerate(letters)
    ]
    columns = ["participant", "item", "Distractor", "condition", "trial", "time_ms", "look"]
    rows = pd.DataFrame(rows, columns=columns)
    scores = score_trials(Looks.read(rows, onset_ms=0), "yoked", window_ms=(0, 400))
    assert dict(zip(scores.trial, scores.score, strict=True)) == {"0": 0.25, "1": 0, "2": 0.5}
    with pytest.raises(InputError, match="needs each trial's two pictures"):
        without = Looks.read(rows.drop(columns="Distractor"), onset_ms=0)
        score_trials(without, "yoked", window_ms=(0, 400))
