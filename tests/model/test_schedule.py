"""The schedule on arrays. `experiments/test_order.py` has the designs, on encoded speech."""

import numpy as np
import pytest

from acornslib import InputError, model, run_cohort, training_order


def test_arrays_give_the_order_of_a_run(toy):
    said, design = toy.utterances, model.Design(mixed=True, shuffle_labels=True)
    arrays = said.speaker.tolist(), said.keyword.tolist(), (said.split == "train").tolist()
    schedule = model.make_schedule(*arrays, design=design, seed=4)
    order = training_order(toy, condition=design, seed=4)
    assert said.utterance[schedule.rows].tolist() == order.utterance.tolist()
    assert schedule.keywords.tolist() == order.keyword.tolist()
    assert (
        run_cohort(toy, conditions=design, seeds=[4]).n_trained.unique().tolist()
        == schedule.checkpoints
    )


@pytest.mark.parametrize("is_train", [["train", "test"], [True], np.array([0, 1])])
def test_each_utterance_is_for_training_or_not(is_train):
    with pytest.raises(InputError, match="is_train true or false"):
        model.make_schedule(["A", "A"], ["ball", "cow"], is_train, design=model.Design())


@pytest.mark.parametrize("rows", [[0, 1], [True, False], []])
def test_given_rows_are_training_utterances(rows):
    with pytest.raises(InputError, match="positions of training utterances"):
        model.make_schedule(["A", "A"], [7, 8], [True, False], design=model.Design(), rows=rows)


def test_keywords_come_back_as_they_were_given():
    schedule = model.make_schedule(["A", "A"], [7, 8], [True, True], design=model.Design())
    assert sorted(schedule.keywords) == [7, 8]
