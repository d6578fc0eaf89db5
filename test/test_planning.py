"""Prioritized sweeping and replay."""

import numpy as np
import pytest

import td_robot
from td_robot.base.outcomes import GOAL, RUNNING
from td_robot.base.streams import new_stream
from td_robot.learning.agent import new_agent
from td_robot.learning.learner import RETURN, decide, new_learner, reflect
from td_robot.learning.schedules import constant
from td_robot.training.drivers import CellDriver
from td_robot.training.studies.grid_runs import greedy_episode, learn
from td_robot.training.trainer import training_scene


def median_greedy_return(planning_steps):
    returns = []
    for seed in range(20):
        given = {"learning.planning_steps": planning_steps, "run.steps": 400, "run.seed": seed}
        driver = CellDriver(training_scene("cliff", given))
        learn(driver.learner, driver.cells)
        returns.append(greedy_episode(driver.learner, driver.cells, 100)[RETURN])
    return np.median(returns)


@pytest.mark.parametrize("planning_steps", [5, 20, 50])
def test_planning_finds_the_cliffs_best_path_within_400_steps(planning_steps):
    assert median_greedy_return(planning_steps) == -12


def test_400_steps_are_too_few_without_planning():
    assert median_greedy_return(0) < -20


def test_sweeping_solves_the_model_that_it_has_seen_when_moves_slip():
    rng, states, end = np.random.default_rng(0), 6, 6
    agent = td_robot.Agent(states, 2, {"learning.planning_steps": 10_000, "learning.gamma": 0.9})
    counts, rewards = np.zeros((states, 2, states + 1)), np.zeros((states, 2))
    for _ in range(30):
        state = 0
        action = agent.begin(state)
        while action is not None:
            after, reward = max(state + rng.choice([-1, 0, 1, 1]), 0), rng.normal(action - 1)
            counts[state, action, after] += 1
            rewards[state, action] += reward
            state, action = after, agent.step(after % end, reward, after == end)
    q = np.zeros((states, 2))
    for _ in range(500):
        q = (rewards + 0.9 * counts[..., :end] @ q.max(axis=1)) / counts.sum(axis=2)
    np.testing.assert_allclose(agent.q, q, atol=1e-6)


def walk_corridor(tilings, planning_steps):
    """The values along a corridor after one pass, with a reward of 1 at its end."""
    agent = new_agent(7 * tilings, 1, new_stream(0, "agent"), tilings=tilings, gamma=0.5)
    learner = new_learner(agent, constant(0.5), constant(0.0), planning_steps=planning_steps)
    for state in range(7):
        ending = (1.0, GOAL) if state == 6 else (0.0, RUNNING)
        decide(learner, state + 7 * np.arange(tilings), *ending)
        reflect(learner)
    return agent.q.reshape(tilings, 7).sum(axis=0)[:6]


def test_each_planning_step_carries_a_reward_one_state_back():
    assert walk_corridor(1, 3).tolist() == [0, 0, 1 / 8, 1 / 4, 1 / 2, 1]


def test_replay_carries_a_reward_back_through_tilings():
    assert walk_corridor(2, 0).tolist() == [0, 0, 0, 0, 0, 0.5]
    assert walk_corridor(2, 1_000) == pytest.approx(0.5 ** np.arange(5, -1, -1))
