from dataclasses import replace

import numpy as np
import pytest

from acornslib import Design, InputError, Notice, training_order
from acornslib.experiments.order import schedule_for
from acornslib.files.tables import write_table

from ..conftest import toy_speech


def turns(order):
    return order.groupby((order.speaker != order.speaker.shift()).cumsum()).speaker.agg(
        ["first", "size"]
    )


def test_the_papers_two_conditions(synthetic):
    blocked, mixed = (training_order(synthetic, condition=c, seed=1) for c in ("blocked", "mixed"))
    assert turns(blocked).to_numpy().tolist() == [[speaker, 540] for speaker in "ABCD"]
    assert mixed.speaker[:40].nunique() == 4
    assert sorted(blocked.utterance) == sorted(mixed.utterance)
    assert blocked.utterance.is_unique
    for order in (blocked, mixed):
        assert (order.groupby(order.index // 9).keyword.nunique() == 9).all()
    assert not blocked.equals(training_order(synthetic, seed=2))


def test_the_papers_checkpoints(synthetic):
    within = [*range(10, 91, 10), 180, 270, 360, 450, 540]
    expected = [start + step for start in (0, 540, 1080, 1620) for step in within]
    assert len(expected) == 56
    for design in (Design(), Design(mixed=True)):
        assert schedule_for(synthetic, design, 0).checkpoints == expected
    assert schedule_for(synthetic, Design(dense_until=100), 0).checkpoints[8:11] == [90, 100, 180]


def test_other_sizes_get_the_positions_that_claims_name(toy):
    assert {6, 18, 36, 54, 60, 72, 108} <= set(schedule_for(toy, Design(), 0).checkpoints)


def test_order_block_length_and_test_only_speakers(toy):
    design = Design(speaker_order="C,A", block_length=20, test_only_speakers="B")
    order = training_order(toy, condition=design)
    assert turns(order).to_numpy().tolist() == [["C", 20], ["A", 20], ["C", 16], ["A", 16]]
    whole = training_order(toy, condition=replace(design, block_length=None))
    assert order.query("speaker == 'A'").utterance.tolist() == whole.utterance[36:].tolist()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"speaker_shares": {"A": 0.6}}, [36, 12, 12]),
        ({"speaker_shares": "A:0.5,B:0.3,C:0.2", "n_train": 20}, [10, 6, 4]),
        ({"n_train": 31}, [11, 10, 10]),
    ],
)
def test_shares(toy, options, expected):
    assert turns(training_order(toy, condition=Design(**options)))["size"].tolist() == expected


def test_unequal_counts_are_dealt_in_rounds_or_spread():
    speech = toy_speech((20, 4, 4), speakers="A")
    with pytest.warns(Notice, match="4 to 20 training tokens"):
        assert set(training_order(speech).keyword[12:]) == {"ball"}
    even = training_order(speech, condition=Design(keyword_spacing="even"))
    assert (even.groupby(even.index // 7).keyword.nunique() == 3).all()


def test_an_exported_order_can_be_given_back(toy):
    order = training_order(toy, condition="mixed", seed=5)
    write_table(order, "order.csv")
    assert training_order(toy, condition=Design(utterance_order="order.csv")).equals(order)


def test_shuffling_labels_keeps_the_utterances(toy):
    plain, shuffled = (
        training_order(toy, condition=Design(shuffle_labels=s)) for s in (False, True)
    )
    assert plain.utterance.equals(shuffled.utterance)
    assert np.mean(plain.keyword == shuffled.keyword) < 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"speaker_order": "A,B"}, "use test_only_speakers"),
        ({"test_only_speakers": "a"}, "Did you mean 'A'"),
        ({"test_only_speakers": "A,B,C"}, "nobody"),
        ({"speaker_shares": {"A": 0.7, "B": 0.7}}, "sum to 1.4"),
        ({"n_train": 500}, "allow 108"),
        ({"checkpoints": [500]}, "ends at 108"),
        ({"utterance_order": ["12"]}, "not a training utterance"),
        ({"mixed": True, "block_length": 3}, "both decide"),
    ],
)
def test_impossible_designs(toy, options, message):
    with pytest.raises(InputError, match=message):
        training_order(toy, condition=Design(**options))
