import copy
import pickle
from dataclasses import replace

import pytest

from acornslib import Settings, run_cohort, run_experiment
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
