"""Whole runs: the shipped scenarios, checkpoints of every method, divergence and refusals."""

import itertools

import numpy as np
import pytest

from td_robot.base.errors import InputError, RunError
from td_robot.control.policy import read_policy
from td_robot.learning.agent import ALGORITHMS
from td_robot.learning.learner import RETURN
from td_robot.training.drivers import CellDriver
from td_robot.training.studies.grid_runs import greedy_episode, learn
from td_robot.training.trainer import train, training_scene


@pytest.mark.parametrize("algorithm", sorted(ALGORITHMS))
@pytest.mark.parametrize(("scenario", "best"), [("cliff", -12), ("gridworld", -21)])
def test_shipped_grids_reach_the_goal_for_20_seeds_of_20(scenario, best, algorithm):
    for seed in range(20):
        given = {"learning.algorithm": algorithm, "run.seed": seed}
        driver = CellDriver(training_scene(scenario, given))
        learn(driver.learner, driver.cells)
        earned = greedy_episode(driver.learner, driver.cells, 100)[RETURN]
        assert earned == best if algorithm == "q_learning" else earned >= best - 10


METHODS = [
    *({"learning.algorithm": algorithm} for algorithm in sorted(ALGORITHMS)),
    {"learning.algorithm": "sarsa_lambda", "learning.trace": "accumulating", "learning.alpha": 0.1},
    {"learning.algorithm": "sarsa_lambda", "learning.alpha": "1/n^0.7"},
    {"exploration.epsilon": "1/t"},
    {"exploration.strategy": "softmax", "exploration.temperature": {"start": 2, "end": 0.1}},
    {"exploration.initial_value": 5},
    {"exploration.bonus": 2},
    {"learning.algorithm": "q_learning", "learning.planning_steps": 3},
]


@pytest.mark.parametrize("method", METHODS, ids=lambda method: "-".join(map(str, method.values())))
@pytest.mark.parametrize(
    ("scenario", "task"),
    [("cliff", {"task.slip": 0.1}), ("tb3_stage1", {})],
    ids=["table", "tilings"],
)
def test_a_resumed_run_equals_an_unbroken_one(scenario, task, method, tmp_path):
    given = {**task, **method, "run.steps": 1_500}
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    train(training_scene(scenario, given | {"run.out": str(whole)}))
    calls = itertools.count()
    first = train(
        training_scene(scenario, given | {"run.out": str(broken)}),
        should_stop=lambda: next(calls) == 3,
    )
    assert 0 < first["steps"] < 1_500
    train(training_scene(scenario, {"run.out": str(broken), "run.resume": True}))
    assert read_policy(broken).q.tobytes() == read_policy(whole).q.tobytes()
    assert (broken / "episodes.csv").read_text() == (whole / "episodes.csv").read_text()


def test_divergence_stops_the_run_and_keeps_the_good_checkpoint(tmp_path):
    unstable = {"algorithm": "sarsa_lambda", "trace": "accumulating", "alpha": 1, "lambda": 1}
    given = {"learning": unstable, "exploration.epsilon": 1, "run.out": str(tmp_path)}
    calls = itertools.count()
    train(training_scene("cliff", given), should_stop=lambda: next(calls) == 1)
    good = (tmp_path / "policy.npz").read_bytes()
    with pytest.raises(RunError, match=r"diverged.*learning\.alpha"):
        train(training_scene("cliff", {"run.out": str(tmp_path), "run.resume": True}))
    assert (tmp_path / "policy.npz").read_bytes() == good
    assert np.isfinite(read_policy(tmp_path).q).all()


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"learning.algorithm": "double_q", "exploration.bonus": 1}, "changes the target"),
        ({"learning.algorithm": "true_online_sarsa", "exploration.bonus": 1}, "changes the target"),
        ({"learning.algorithm": "double_q", "learning.planning_steps": 5}, "behind the back"),
        ({"learning.algorithm": "true_online_sarsa", "learning.alpha": "1/n"}, "dutch trace"),
        ({"exploration.epsilon": "1/n"}, "only learning.alpha can"),
        ({"exploration.epsilon": {"start": 1, "end": 0, "shape": "exponential"}}, "linear"),
        ({"exploration.temperature": 0}, "above 0"),
        ({"reward.function": "mine"}, "no meaning"),
    ],
)
def test_a_combination_without_meaning_is_refused_with_the_reason(given, reason):
    with pytest.raises(InputError, match=reason):
        training_scene("cliff", given)
