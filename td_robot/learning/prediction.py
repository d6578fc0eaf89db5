"""Prediction: the state values of a given policy. Equations are Sutton and Barto's.

TD(λ) is Sarsa(λ) with a single action, so it has no rule of its own. The returns of the forward
view are plain functions, to hold it against.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from td_robot.base.jit import Floats, Ints, inlined
from td_robot.base.records import Record
from td_robot.base.streams import new_stream
from td_robot.learning.agent import NO_ACTION, Agent, Features, new_agent
from td_robot.learning.rules import forget, step

KEPT_STARTS = 10_000


def new_predictor(
    features: int, *, tilings: int = 1, trace: str = "replacing", **rule: float
) -> Agent:
    """An agent whose `q[:, 0]` estimates V. `trace` may also be "dutch", for true online TD(λ).

    `rule` takes `alpha`, `gamma`, `lambda_` and the other numbers that `new_agent` does.
    """
    dutch = trace == "dutch"
    return new_agent(
        features,
        1,
        new_stream(0, "predictor"),
        tilings=tilings,
        algorithm="true_online_sarsa" if dutch else "sarsa_lambda",
        trace="replacing" if dutch else trace,
        **rule,
    )


@inlined
def predict(predictor: Agent, features: Features, reward: float, terminated: bool) -> None:
    """Arrive in a state and learn from the move that led there (6.2, 12.7)."""
    step(predictor, features, reward, terminated, False, 0)


def n_step_returns(rewards: Floats, next_values: Floats, gamma: float, n: int) -> Floats:
    """The n-step return from each step of an episode (7.1).

    Step t earns `rewards[t]` and leads to a state worth `next_values[t]`, or 0 if terminal.
    """
    if n < 1:
        raise ValueError(f"n is {n}; a return spans at least one step")
    returns = rewards + gamma * next_values
    for _ in range(min(n, len(rewards)) - 1):
        returns[:-1] = rewards[:-1] + gamma * returns[1:]
    return returns


def lambda_returns(rewards: Floats, next_values: Floats, gamma: float, lambda_: float) -> Floats:
    """The λ-return from each step (12.2), truncated where the steps end (12.9)."""
    returns = np.zeros(len(rewards))
    ahead = next_values[-1] if len(rewards) else 0.0
    for t in reversed(range(len(rewards))):
        ahead = returns[t] = rewards[t] + gamma * ((1 - lambda_) * next_values[t] + lambda_ * ahead)
    return returns


class Account(Record):
    episodes: int
    discount: float  # of the next reward, as seen from its episode's start
    discounted_total: float


class Critic(NamedTuple):
    """A predictor that rides along with an acting agent, and the returns that it really saw."""

    predictor: Agent
    account: Account
    starts: Ints  # the features of the latest first states, in a ring


def new_critic(predictor: Agent) -> Critic:
    return Critic(
        predictor, Account(), np.zeros((KEPT_STARTS, len(predictor.last_features)), np.int64)
    )


@inlined
def judge_move(
    critic: Critic, agent: Agent, features: Features, reward: float, terminated: bool
) -> None:
    predictor, account = critic.predictor, critic.account
    if predictor.memory.last_action == NO_ACTION:
        for tiling in range(len(features)):
            critic.starts[account.episodes % KEPT_STARTS, tiling] = agent.last_features[tiling]
        predict(predictor, agent.last_features, 0.0, False)
        account.episodes += 1
        account.discount = 1.0
    account.discounted_total += account.discount * reward
    account.discount *= predictor.rule.gamma
    predict(predictor, features, reward, terminated)


@inlined
def follow_episodes(critic: Critic, agent: Agent) -> None:
    """When the agent's episode breaks off, so does the predictor's."""
    if agent.memory.last_action == NO_ACTION:
        forget(critic.predictor)
