"""An agent over a whole run: episodes, limits, schedules and planning."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from td_robot.base.jit import Floats, inlined, kernel, spliced
from td_robot.base.outcomes import RUNNING, TIMEOUT
from td_robot.base.records import Record
from td_robot.learning.agent import NO_ACTION, Agent, Features
from td_robot.learning.planning import Planner, new_planner, plan, remember
from td_robot.learning.rules import forget, step
from td_robot.learning.schedules import Schedule, constant, scheduled

UNLIMITED = 2**62
LOG_ROWS = 1 << 14
STEPS, RETURN, OUTCOME = range(3)  # columns of the log


class Limits(Record):
    steps: int
    episodes: int
    episode_steps: int


class Tally(Record):
    steps: int  # moves whose result has been seen
    episodes: int
    episode_steps: int
    episode_return: float
    logged: int


class Learner(NamedTuple):
    agent: Agent
    planner: Planner
    limits: Limits
    tally: Tally
    log: Floats  # finished episodes that the driver has yet to collect
    alpha: Schedule
    epsilon: Schedule
    temperature: Schedule


def new_learner(
    agent: Agent,
    alpha: Schedule,
    epsilon: Schedule,
    temperature: Schedule | None = None,
    *,
    planning_steps: int = 0,
    steps: int | None = None,
    episodes: int | None = None,
    episode_steps: int | None = None,
) -> Learner:
    learner = Learner(
        agent,
        new_planner(agent, planning_steps),
        Limits(
            steps=steps or UNLIMITED,
            episodes=episodes or UNLIMITED,
            episode_steps=episode_steps or UNLIMITED,
        ),
        Tally(),
        np.zeros((LOG_ROWS, 3)),
        alpha,
        epsilon,
        constant(1.0) if temperature is None else temperature,
    )
    rule = agent.rule
    rule.alpha, rule.epsilon = alpha.start, epsilon.start
    rule.temperature = learner.temperature.start
    return learner


@spliced
def decide(learner: Learner, features: Features, reward: float, outcome: int) -> int:
    """Learn from arriving in a state. Returns the next action, or NO_ACTION at an episode's end."""
    agent, tally = learner.agent, learner.tally
    if agent.memory.last_action != NO_ACTION:
        tally.steps += 1
        tally.episode_steps += 1
        tally.episode_return += reward
        remember(learner.planner, agent, features, reward, outcome > TIMEOUT)
        if outcome == RUNNING and tally.episode_steps >= learner.limits.episode_steps:
            outcome = TIMEOUT
    elif tally.episode_steps == 0:
        outcome = RUNNING  # an episode has at least one step
    action = step(agent, features, reward, outcome > TIMEOUT, outcome == TIMEOUT, NO_ACTION)
    if outcome != RUNNING:
        _close_episode(learner, outcome)
    return action


@kernel
def reflect(learner: Learner) -> None:
    """Do the planning that the last move called for."""
    plan(learner.planner, learner.agent)


@inlined
def progress(limits: Limits, tally: Tally) -> float:
    return max(tally.steps / limits.steps, tally.episodes / limits.episodes)


@inlined
def may_go_on(learner: Learner) -> bool:
    """False at the end of the run, after divergence, and while the log is full."""
    limits, tally = learner.limits, learner.tally
    return (
        tally.steps < limits.steps
        and tally.episodes < limits.episodes
        and tally.logged < len(learner.log)
        and not learner.agent.memory.diverged
    )


def is_finished(learner: Learner) -> bool:
    limits, tally = learner.limits, learner.tally
    return bool(tally.steps >= limits.steps or tally.episodes >= limits.episodes)


def collect_episodes(learner: Learner) -> Floats:
    """The episodes finished since the last call, as rows of steps, return and outcome."""
    rows = learner.log[: learner.tally.logged].copy()
    learner.tally.logged = 0
    return rows


@inlined
def abandon_episode(learner: Learner) -> None:
    """Start afresh, without a record of the episode under way."""
    forget(learner.agent)
    learner.tally.episode_steps = 0
    learner.tally.episode_return = 0.0


@inlined
def _close_episode(learner: Learner, outcome: int) -> None:
    tally, rule = learner.tally, learner.agent.rule
    row = min(tally.logged, len(learner.log) - 1)
    learner.log[row, STEPS] = tally.episode_steps
    learner.log[row, RETURN] = tally.episode_return
    learner.log[row, OUTCOME] = outcome
    tally.logged = row + 1
    tally.episodes += 1
    tally.episode_steps, tally.episode_return = 0, 0.0
    share = progress(learner.limits, tally)
    rule.alpha = scheduled(learner.alpha, share, tally.episodes)
    rule.epsilon = scheduled(learner.epsilon, share, tally.episodes)
    rule.temperature = scheduled(learner.temperature, share, tally.episodes)
