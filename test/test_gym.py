"""Our learners on Gymnasium's environments, and our scenarios as theirs."""

import itertools
import subprocess
import sys

import numpy as np
import pytest

import td_robot
from td_robot.base.errors import InputError, RunError
from td_robot.control.policy import read_policy
from td_robot.training.drivers import new_driver
from td_robot.training.trainer import train, training_scene

gymnasium = pytest.importorskip("gymnasium")
spaces = gymnasium.spaces
OURS = td_robot.register_environments()
TAXI = max(name for name in gymnasium.registry if name.startswith("Taxi-"))


def start_value(env, gamma, q=None):
    """Plain dynamic programming on the environment's own table: optimal, or greedy in `q`."""
    states, actions = env.observation_space.n, env.action_space.n
    rewards, moves = np.zeros((states, actions)), np.zeros((states, actions, states))
    for state, action in np.ndindex(states, actions):
        for chance, after, reward, ends in env.P[state][action]:
            rewards[state, action] += chance * reward
            moves[state, action, after] += chance * (not ends)
    if q is not None:
        best = q == q.max(axis=1, keepdims=True)
        chances = best / best.sum(axis=1, keepdims=True)
        system = np.eye(states) - gamma * np.einsum("sa,san->sn", chances, moves)
        return env.initial_state_distrib @ np.linalg.solve(system, (chances * rewards).sum(axis=1))
    values, before = np.zeros(states), None
    while before is None or np.abs(values - before).max() > 1e-12:
        values, before = (rewards + gamma * (moves @ values)).max(axis=1), values
    return env.initial_state_distrib @ values


@pytest.mark.parametrize("name", [TAXI, "FrozenLake-v1"])
def test_shipped_settings_come_within_three_percent_of_the_optimum(name, tmp_path):
    td_robot.train(f"gym:{name}", out=tmp_path)
    env = gymnasium.make(name).unwrapped
    optimum, learned = start_value(env, 0.99), start_value(env, 0.99, read_policy(tmp_path).q)
    assert learned >= 0.97 * optimum
    result = td_robot.evaluate(tmp_path, baselines=True)
    assert [result["optimal_value"], result["policy_value"]] == pytest.approx([optimum, learned])
    assert result["success_rate"] > 0.6 > 0.2 > result["baselines"]["random"]["success_rate"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", OURS)
def test_our_environments_pass_check_env(name):
    from gymnasium.utils.env_checker import check_env

    check_env(gymnasium.make(name).unwrapped)


def test_our_cliff_is_gymnasiums_but_for_the_last_reward():
    ours, table = gymnasium.make("td_robot/cliff-v0"), gymnasium.make("CliffWalking-v1").unwrapped.P
    routes, compared = {ours.reset(seed=0)[0]: []}, 0
    for state in (queue := list(routes)):
        for action in range(4):
            ours.reset()
            *_, (after, reward, ends, cut, _) = map(ours.step, [*routes[state], action])
            assert table[state][action] == [(1.0, after, reward - ends, ends)]
            assert not cut
            compared += 1
            if not ends and after not in routes:
                routes[after] = [*routes[state], action]
                queue.append(after)
    assert compared == 37 * 4


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("cliff", {"task.slip": 0.2, "task.max_steps": 50}),
        ("tb3_stage4", {"task.max_steps": 50, "safety.geofence_m": 1.5, "sim.wheel_slip": 0.1}),
    ],
)
def test_an_environment_repeats_what_the_trainer_met(name, given):
    driver = new_driver(training_scene(name, given | {"run.seed": 7}))
    driver.begin(set())
    learner, env = driver.learner, gymnasium.make(f"td_robot/{name}-v0", settings=given)
    env.reset(seed=7)
    for episode in range(6):
        steps, earned, over = 0, 0.0, False
        while learner.agent.memory.last_action < 0:
            driver.advance(1)
        while not over:
            _, reward, ends, cut, _ = env.step(learner.agent.memory.last_action)
            steps, earned, over = steps + 1, earned + reward, ends or cut
            driver.advance(1)
        assert learner.log[episode, :2].tolist() == [steps, earned]
        env.reset()


def test_an_environment_refuses_a_wrong_action_and_a_step_past_the_end():
    env = gymnasium.make("td_robot/cliff-v0", settings={"task.max_steps": 1}).unwrapped
    env.reset()
    for action in (4, -1, 0.5):
        with pytest.raises(InputError, match="from 0 to 3"):
            env.step(action)
    assert env.step(0)[2:] == (False, True, {"outcome": "timeout", "is_success": False})
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_gymnasium_finds_our_environments_by_module():
    code = "import gymnasium; print(gymnasium.make('td_robot:td_robot/cliff-v0').reset()[0])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=100) == "36\n"


@pytest.mark.parametrize("name", [TAXI, "Blackjack-v1", "CliffWalking-v1", "td_robot/gridworld-v0"])
def test_a_resumed_run_equals_an_unbroken_one(name, tmp_path):
    given, calls = {"run.steps": 1_000}, itertools.count()
    td_robot.train(f"gym:{name}", given, out=tmp_path / "whole")
    scene = training_scene(f"gym:{name}", given | {"run.out": str(tmp_path / "broken")})
    assert 0 < train(scene, should_stop=lambda: next(calls) == 3)["steps"] < 1_000
    td_robot.train(f"gym:{name}", given, out=tmp_path / "broken", resume=True)
    whole, broken = (read_policy(tmp_path / folder).q for folder in ("whole", "broken"))
    assert whole.any()
    assert np.array_equal(whole, broken)


class Quiz(gymnasium.Env):
    """One step, which pays if the action is the sum of the two numbers shown."""

    def __init__(self, observations, actions=None, lie=0):
        self.observation_space, self.lie = observations, lie
        self.action_space = actions or spaces.Discrete(4, start=1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.shown = self.np_random.integers([-1, 2], [1, 5]) + self.lie
        return self.shown, {}

    def step(self, action):
        return self.shown, float(action == self.shown.sum()), True, False, {}


def quiz(monkeypatch, **keywords):
    spec = gymnasium.envs.registration.EnvSpec("Quiz-v0", lambda: Quiz(**keywords))
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    return "gym:Quiz-v0"


PAIRS = [
    spaces.MultiDiscrete([2, 3], start=[-1, 2]),
    spaces.Tuple([spaces.Discrete(2, start=-1), spaces.Discrete(3, start=2)]),
]


@pytest.mark.parametrize("observations", PAIRS)
def test_compound_observations_and_spaces_that_do_not_start_at_zero(
    observations, monkeypatch, tmp_path
):
    td_robot.train(quiz(monkeypatch, observations=observations), {"run.steps": 500}, out=tmp_path)
    assert (1 + read_policy(tmp_path).q.argmax(axis=1)).tolist() == [1, 2, 3, 2, 3, 4]
    assert td_robot.evaluate(tmp_path)["success_rate"] == 1


def test_an_observation_outside_its_space_stops_the_run(monkeypatch, tmp_path):
    with pytest.raises(RunError, match="outside its observation space"):
        td_robot.train(quiz(monkeypatch, observations=PAIRS[0], lie=5), out=tmp_path)


@pytest.mark.parametrize(
    ("made", "advice"),
    [
        ("gym:CartPole-v1", "Box observations"),
        ("gym:FrozenLak-v1", "FrozenLake"),
        ("gym:not an id!", "cannot be made"),
        ({"observations": PAIRS[0], "actions": spaces.Box(0, 1)}, "must be Discrete"),
        ({"observations": spaces.MultiDiscrete([10**6] * 5)}, "past the limit"),
    ],
)
def test_what_cannot_be_learned_is_refused(made, advice, monkeypatch, tmp_path):
    with pytest.raises(InputError, match=advice):
        td_robot.train(
            made if isinstance(made, str) else quiz(monkeypatch, **made), out=tmp_path / "new"
        )
    assert not (tmp_path / "new").exists()
