import copy
import pickle
from dataclasses import asdict, replace

import pytest
import yaml

from acornslib import Notice, Settings, model, run_cohort, run_experiment
from acornslib.experiments.options import sort_options


def passes(settings):
    return settings.train_iterations, settings.joint_iterations, settings.test_iterations


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, (8, 2, "converged")),
        ({"rank": 20}, (8, 2, "converged")),
        ({"train_iterations": 2}, (2, 2, "converged")),
        ({"joint_iterations": "0", "test_iterations": 2}, (8, 0, 2)),
    ],
)
def test_what_is_set_outweighs_a_reading_and_a_default_does_not(given, expected, toy):
    earlier = Settings(**given)
    for settings in [
        Settings(learner="joint", **given),
        replace(Settings(), learner="joint", **given),
        replace(earlier, learner="joint"),
        replace(pickle.loads(pickle.dumps(copy.deepcopy(earlier))), learner="joint"),
        sort_options({"learner": "joint", **given}).settings,
        Settings(**run_experiment(toy, settings=earlier, learner="joint").attrs["settings"]),
        Settings(**run_cohort(toy, seeds=[0], settings=earlier, learner="joint").attrs["settings"]),
    ]:
        assert passes(settings) == expected


@pytest.mark.parametrize(("first", "second"), [("calibrated", "joint"), ("joint", "calibrated")])
def test_a_later_reading_replaces_an_earlier_one(first, second):
    earlier = Settings(learner=first)
    assert replace(earlier, learner=second) == Settings(learner=second)
    assert passes(replace(earlier, rank=9)) == passes(earlier)


def test_a_value_that_is_taken_from_other_settings_counts_as_set():
    given = {"learner": "joint", "test_iterations": Settings().test_iterations}
    assert passes(Settings(**given)) == passes(sort_options(given).settings) == (8, 2, 2)


def test_a_reading_that_sets_nothing_gets_a_notice():
    with pytest.warns(Notice, match="joint has no effect"):
        assert passes(Settings(**asdict(Settings()) | {"learner": "joint"})) == (2, 0, 2)


@pytest.mark.parametrize("settings", [Settings(learner="joint"), model.Settings(rank=9)])
def test_provenance_holds_plain_values(toy, settings):
    recorded = run_experiment(toy, settings=settings).attrs["settings"]
    assert yaml.safe_load(yaml.safe_dump(recorded)) == asdict(settings) | {"learner": "nmf"}
