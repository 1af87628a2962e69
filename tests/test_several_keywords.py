"""Utterances with several keywords, from a manifest to a saved model and its scores."""

import numpy as np
import pandas as pd
import pytest

from acornslib import (
    Design,
    InputError,
    Model,
    Notice,
    Settings,
    Speech,
    confusion,
    load_corpus,
    read_activations,
    responses,
    run_experiment,
    score,
    scorecard,
    sweep,
    training_order,
)

from .conftest import load, needs

WORKED = pd.DataFrame(
    [
        ["a|b", 4, 3, 2, 1],  # both lead
        ["a|d", 4, 3, 2, 1],  # one of two does
        ["a|b", 4, 2, 2, 2],  # the second place is tied
        ["c", 1, 1, 6, 2],
    ],
    columns=["keyword", "act_a", "act_b", "act_c", "act_d"],
)


def test_scores_by_hand():
    found = score(WORKED.assign(row=range(4)), by="row")
    assert found.fuzzy.tolist() == pytest.approx([0.7, 0.5, 0.6, 0.6])
    assert found.crisp.tolist() == found.correct.tolist() == [1, 0.5, 0.5, 1]
    assert found.incorrect.tolist() == [0, 0.5, 0, 0]
    assert found.undecided.tolist() == [0, 0, 0.5, 0]
    assert found.chance.tolist() == [0.5, 0.5, 0.5, 0.25]
    assert responses(WORKED).outcome.tolist() == ["correct", "mixed", "mixed", "correct"]


def test_candidates_narrow_the_race():
    found = score(WORKED[1:2].assign(candidates="a|c|d")).iloc[0]
    assert found[["fuzzy", "crisp", "chance"]].tolist() == pytest.approx([5 / 7, 0.5, 2 / 3])
    assert score(WORKED[1:2].assign(candidates="a|d", act_d=0)).crisp.item() == 1


def test_random_answers_score_at_chance():
    table = pd.DataFrame(np.random.default_rng(0).random((20_000, 5)), columns=list("abcde"))
    found = score(table.add_prefix("act_").assign(keyword="b|d|e")).iloc[0]
    assert found[["crisp", "fuzzy", "chance"]].tolist() == pytest.approx([0.6] * 3, abs=0.005)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: score(WORKED, theta_abs=0.3), "Thresholds .* need one keyword"),
        (lambda: responses(WORKED, theta_rel=0.1), "Thresholds .* need one keyword"),
        (lambda: confusion(WORKED), "needs one keyword"),
        (lambda: scorecard(WORKED.assign(condition="mixed", n_trained=1, speaker="A")), "need one"),
        (lambda: score(WORKED.assign(keyword="a|e")), "whose 'e' has no act_ column"),
        (lambda: score(WORKED.assign(candidates="a|c")), "not among the row's candidates"),
    ],
)
def test_what_cannot_be_scored_says_why(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_file_may_spell_and_order_them_as_it_likes():
    WORKED.assign(keyword=["B | a", "a|D|a", "a|b|", "c"]).to_csv("a.csv", index=False)
    with pytest.warns(Notice, match="read as one"):
        table = read_activations("a.csv")
    pd.testing.assert_frame_equal(score(table), score(WORKED))


@pytest.fixture(scope="module")
def pairs():
    """Each utterance holds two of six words, which are never heard alone."""
    rng, words = np.random.default_rng(0), np.array(list("abcdef"))
    said = np.array([rng.permutation(6)[:2] for _ in range(400)])
    rates = 0.1 + 8 * (np.arange(60) // 10 == said[:, :, None]).any(axis=1)
    rows = pd.DataFrame({"speaker": "A", "keyword": ["|".join(words[each]) for each in said]})
    return Speech(rows, rng.poisson(rates))


@pytest.mark.parametrize("learner", ["converged", "joint", "naive-bayes", "nearest-centroid"])
def test_words_that_are_never_heard_alone_are_learned(pairs, learner):
    assert pairs.keywords == list("abcdef")
    end = len(training_order(pairs))
    run = run_experiment(pairs, condition=Design(checkpoints=[end]), learner=learner)
    assert score(run).crisp.item() > (0.75 if learner == "naive-bayes" else 0.95)


def test_a_saved_model_remembers_several_keywords(pairs):
    model = Model.train(pairs, settings=Settings(memory=3, rank=12))
    model.save("model.zip")
    again = Model.load("model.zip").learn(pairs).learner
    np.testing.assert_array_equal(again.components_, model.learn(pairs).learner.components_)


def test_a_split_is_drawn_even_if_no_two_utterances_have_the_same_keywords():
    cells = [f"w{a}|w{b}" for a in range(10) for b in range(a)]
    speech = Speech(pd.DataFrame({"speaker": "A", "keyword": cells}), np.ones((45, 3)))
    assert 9 <= (speech.utterances.split == "test").sum() <= 15


def test_a_manifest_is_counted_by_word_and_swept(recordings):
    recordings.loc[[0, 1, 8], "keyword"] = ["koe | Bal", "bal|koe", "bal|koe"]
    with pytest.warns(Notice, match="read as one"):
        corpus = load(recordings)
    assert corpus.utterances.keyword[:3].tolist() == ["bal|koe", "bal|koe", "bal"]
    assert corpus.counts_table().sum().to_dict() == {"bal": 8, "koe": 11}
    load(recordings.assign(keyword=corpus.utterances.keyword, split=["test", *["train"] * 3] * 4))
    spec = {"corpus": "recordings.csv", "set": {"codebook_sizes": [4, 4, 4]}}
    assert sweep(spec, "out", n_jobs=1).error.tolist() == [""]
    assert set(pd.read_parquet("out/thresholds.parquet").theta_abs) == {0}


def test_the_full_caregiver_corpus_tests_no_sentence_that_it_trains():
    needs("caregiver-y2")
    corpus = load_corpus("caregiver-y2-full")
    rows = corpus.utterances
    train, test = (set(rows.text[rows.split == split]) for split in ("train", "test"))
    assert (len(test), train & test) == (250, set())
    assert corpus.counts_table().shape[1] == 50
    assert set(rows.keyword.str.count(r"\|")) == {0, 1, 2, 3}
    assert (rows.text.str.count(" ") == rows.onsets_ms.str.count(" ")).all()
