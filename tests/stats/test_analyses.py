import io

import numpy as np
import pandas as pd
import pytest
import scipy

from acornslib import InputError, Settings, compare, onset_contingent, run_cohort, time_course


def trials_of(shares, **columns):
    shares = np.array(shares)
    table = pd.DataFrame(columns).assign(keyword="target")
    return table.assign(act_target=shares, act_distractor=1 - shares)


TRIALS = trials_of(
    [0.9, 0.5, 0.8, 0.6, 0.6, 0.4, 0.75, 1.0, 0.1],
    participant=["a", "a", "b", "c", "a", "b", "c", "d", "a"],
    Condition=["easy"] * 4 + ["hard"] * 4 + ["filler"],
)


def test_the_command_tests_each_units_means_under_each_rule(acorns):
    TRIALS.to_csv("trials.csv", index=False)
    command = "compare", "trials.csv", "--between", "condition", "Easy", "hard"
    status, out, err = acorns(*command, "--paired")
    tests = pd.read_csv(io.StringIO(out))
    tests = tests.iloc[:, :8]
    assert (status, list(tests)) == (0, ["rule", "n", "difference", "low", "high", "t", "p", "d"])
    by_hand = {"fuzzy": [0.1, 0.4, -0.15], "crisp": [-0.5, 1, 0], "threshold": [0.5, 1, -1]}
    for row, (rule, each) in zip(tests.values, by_hand.items(), strict=True):
        test = scipy.stats.ttest_1samp(each, 0)
        d = np.mean(each) / np.std(each, ddof=1)
        expected = [3, np.mean(each), *test.confidence_interval(), *test, d]
        assert (row[0], list(row[1:])) == (rule, pytest.approx(expected))
    assert "paired t-test" in err
    assert "only one of the two: 1" in err
    assert "The test is fuzzy. The rows for crisp and threshold only check it" in err
    assert pd.read_csv(io.StringIO(out)).verdict.tolist() == ["not significant", "check", "check"]


def crossed(effects, n_words=6, shared=False):
    """Twelve children hear each level's words, and a word adds its effect to their noise."""
    rows = [
        (child, level, f"{'' if shared else level} word {'abcdef'[word]}", effect[word])
        for child in range(12)
        for level, effect in effects.items()
        for word in range(n_words)
    ]
    table = pd.DataFrame(rows, columns=["child", "condition", "item", "x"])
    return table.assign(x=table.x + np.random.default_rng(0).normal(0, 0.1, len(table)))


def test_every_pair_of_levels_is_tested_and_corrected_by_holm():
    table = crossed({"a": [0] * 6, "b": [0.03] * 6, "c": [0.06] * 6}, shared=True)
    tests = compare(table, between="condition", levels=list("abc"), measure="x")
    means = table.groupby(["condition", "child"]).x.mean()
    pairs = [list("ab"), list("ac"), list("bc")]
    assert tests[["level_first", "level_second"]].values.tolist() == pairs
    p = np.array([scipy.stats.ttest_rel(means[a], means[b]).pvalue for a, b in pairs])
    assert tests.p.tolist() == pytest.approx(p)
    by_hand = np.maximum.accumulate(np.sort(p) * [3, 2, 1])
    assert sorted(tests.p_holm) == pytest.approx(by_hand)
    between_the_two = np.sqrt(p.min() * by_hand[0])
    strict = compare(
        table, between="condition", levels=list("abc"), measure="x", alpha=between_the_two
    )
    assert set(strict.verdict) == {"not significant"}
    assert tests.n_words.isna().all()


@pytest.mark.parametrize(
    ("effect", "options", "verdict"),
    [
        ([1] * 6, {}, "significant"),
        ([3, 0, 0, 0, 0, 0], {}, "significant for these words"),
        ([3, 0, 0, 0, 0, 0], {"shared": True}, "significant"),
        ([1] * 6, {"n_words": 1}, "significant for these words"),
    ],
)
def test_levels_with_different_words_are_tested_over_words_too(effect, options, verdict):
    table = crossed({"a": effect, "b": [0] * 6}, **options)
    test = compare(table, between="condition", levels=list("ab"), measure="x").iloc[0]
    assert test.verdict == verdict
    if not options:
        means = table.groupby(["condition", "item"]).x.mean()
        welch = scipy.stats.ttest_ind(means["a"], means["b"], equal_var=False)
        assert [test.t_words, test.p_words, test.n_words] == pytest.approx([*welch, 12])


def test_the_numbers_of_trials_are_no_words():
    table = crossed({"a": [3, 0, 0, 0, 0, 0], "b": [0] * 6})
    table["item"] = table["trial"] = (table.index % 12).astype(str)
    test = compare(table, between="condition", levels=list("ab"), measure="x").iloc[0]
    assert (test.verdict, np.isnan(test.n_words)) == ("significant", True)


def test_two_groups_get_welchs_test_and_numbers_may_be_given_as_text():
    groups = trials_of(
        [0.9, 0.7, 0.8, 0.6, 0.2], participant=list("abcde"), age=[24.0] * 3 + [18] * 2
    )
    fuzzy = compare(groups, between="age", levels=["24", "18"]).iloc[0]
    expected = scipy.stats.ttest_ind([0.9, 0.7, 0.8], [0.6, 0.2], equal_var=False)
    assert (fuzzy.test, fuzzy.n, fuzzy.p) == ("Welch", 5, pytest.approx(expected.pvalue))


def test_a_models_table_is_compared_over_seeds(toy, acorns):
    run_cohort(toy, seeds=range(3), settings=Settings(rank=9)).to_csv("runs.csv", index=False)
    command = ["compare", "runs.csv", "--between", "condition", "mixed", "blocked"]
    assert "--unit seed" in acorns(*command)[2]
    assert "pool" in acorns(*command, "--unit", "seed")[2]
    tests = pd.read_csv(io.StringIO(acorns(*command, "--unit", "seed", "--by", "n_trained")[1]))
    assert set(tests.n) == {3}
    assert tests.rule.tolist() == ["fuzzy", "crisp", "threshold"] * tests.n_trained.nunique()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"levels": ["easy", "herd"]}, "Did you mean 'hard'"),
        ({"levels": ["easy", "EASY"]}, "two different values"),
        ({"between": "group"}, "no column 'group'"),
        ({"theta_abs": [0.6, 0.7]}, "theta_abs is"),
    ],
)
def test_bad_comparisons(options, message):
    with pytest.raises(InputError, match=message):
        compare(TRIALS, **{"between": "condition", "levels": ["easy", "hard"], **options})


BINS = trials_of(
    [0, 1, 0, 0.6, 1, 0.75, 0, 0.2, 1],
    participant=["a"] * 6 + ["b"] * 3,
    time_ms=[50, 150] * 4 + [150],
    first_look=["distractor"] * 4 + ["target"] * 2 + ["distractor"] * 2 + ["missing"],
)


def test_a_time_course_counts_each_unit_once():
    assert time_course(BINS).fuzzy.tolist() == pytest.approx([1 / 6, (2.35 / 3 + 0.6) / 2])
    assert time_course(BINS, rule="threshold").correct[1] == pytest.approx((2 / 3 + 1 / 2) / 2)
    with pytest.raises(InputError, match="Give read_gaze a bin_ms"):
        time_course(TRIALS)


def test_onset_contingent_curves_show_the_share_that_has_left_the_first_picture():
    curves = onset_contingent(BINS)[["first_look", "time_ms", "switched", "n"]]
    assert curves.values.tolist() == [
        ["distractor", 50, 0, 2],
        ["distractor", 150, 0.5, 2],
        ["target", 50, 0, 1],
        ["target", 150, 0.25, 1],
    ]


def test_any_column_is_tested_against_chance_or_between_pooled_levels(acorns):
    rows = {"child": np.repeat([1, 2, 3], 3), "block": ["1A", "1B", "2"] * 3}
    rows["rt_ms"] = [500, 700, 800, 400, None, 700, 600, 800, 750]
    pd.DataFrame(rows).to_csv("own.csv", index=False)

    def tested(*options):
        status, out, err = acorns("compare", "own.csv", "--measure", "RT_ms", *options)
        assert status == 0, err
        return pd.read_csv(io.StringIO(out))

    pooled = tested("--between", "block", "1a+1b", "2").iloc[0]
    first, second = [600, 400, 700], [800, 700, 750]
    assert [pooled.t, pooled.p] == pytest.approx(list(scipy.stats.ttest_rel(first, second)))
    assert [pooled.df, pooled.mean_second, pooled.sd_second] == [2, 750, 50]
    each = tested("--between", "block", "1A+1B", "2", "--chance", 500)
    assert each.t.tolist() == pytest.approx(scipy.stats.ttest_1samp([first, second], 500, 1)[0])
    assert tested("--chance", 500).mean_first.item() == pytest.approx((2000 + 1650 + 2150) / 9)
    assert "Did you mean" in acorns("compare", "own.csv", "--measure", "rt_s", "--chance", 0)[2]
    assert acorns("compare", "own.csv", "--measure", "rt_ms")[0] == 2


@pytest.mark.parametrize("by", [(), "site"])
def test_a_word_of_both_levels_is_counted_once(by):
    words = {"a": ["cow", "cup", "dog", "hat"], "b": ["dog", "hat", "key", "pig"]}
    rows = [(child, x, word, 1) for child in range(6) for x in words for word in words[x]]
    trials = pd.DataFrame(rows, columns=["child", "condition", "item", "site"])
    trials["share"] = np.random.default_rng(0).random(len(trials))
    tests = compare(trials, between="condition", levels=["a", "b"], measure="share", by=by)
    assert tests.n_words.tolist() == [6]
