"""An agent's weights and rule, and the action values that follow from them.

A state is a list of active features, one for each tiling. An action's value is the sum of
their weights, so a table is the case of one tiling.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from td_robot.base.jit import Floats, Ints, inlined, spliced, unsigned
from td_robot.base.records import Record
from td_robot.base.streams import Stream
from td_robot.learning.exploration import (
    best_value,
    epsilon_greedy_mean,
    exploration_bonus,
    softmax_mean,
)
from td_robot.learning.traces import Traces, new_traces

Features = Any  # an int64 array, or a tuple, whose length is then known at compile time
NO_ACTION = -1

# How a rule values the next state.
TAKEN, BEST, EXPECTED, CROSSED = range(4)
# What a visit does to a trace.
REPLACING, ACCUMULATING, DUTCH = range(3)


class Algorithm(NamedTuple):
    target: int
    uses_lambda: bool


ALGORITHMS = {
    "sarsa": Algorithm(TAKEN, False),
    "sarsa_lambda": Algorithm(TAKEN, True),
    "q_learning": Algorithm(BEST, False),
    "q_lambda": Algorithm(BEST, True),
    "expected_sarsa": Algorithm(EXPECTED, False),
    "double_q": Algorithm(CROSSED, False),
    "true_online_sarsa": Algorithm(TAKEN, True),
}


class Rule(Record):
    target: int
    trace_kind: int
    gamma: float
    decay: float  # gamma * lambda
    trace_cutoff: float
    visit_power: float  # the step size is alpha / visits ** visit_power
    bonus: float
    softmax: bool
    frozen: bool  # acts without learning
    wary: bool  # never rates an untried action above a tried one
    alpha: float
    epsilon: float
    temperature: float


class Memory(Record):
    last_action: int
    old_value: float  # true online Sarsa's Q_old
    diverged: bool


class Agent(NamedTuple):
    rule: Rule
    memory: Memory
    q: Floats  # features x actions
    spread: Floats  # Double Q's two tables are q + spread and q - spread
    visits: Ints
    values: Floats  # of each action, in the state last looked at
    last_features: Ints
    traces: Traces
    stream: Stream


def new_agent(
    features: int,
    actions: int,
    stream: Stream,
    *,
    tilings: int = 1,
    algorithm: str = "q_learning",
    gamma: float = 1.0,
    lambda_: float = 0.0,
    trace: str = "replacing",
    initial_value: float = 0.0,
    **rule: float,
) -> Agent:
    """An agent that has learned nothing. `rule` sets further fields of `Rule`."""
    target, uses_lambda = ALGORITHMS[algorithm]
    decay = gamma * lambda_ if uses_lambda else 0.0
    kind = {"replacing": REPLACING, "accumulating": ACCUMULATING}[trace]
    q = np.zeros((features, actions))
    if initial_value:
        q.fill(initial_value / tilings)
    return Agent(
        Rule(
            target=target,
            trace_kind=DUTCH if algorithm == "true_online_sarsa" else kind,
            gamma=gamma,
            decay=decay,
            **rule,
        ),
        Memory(last_action=NO_ACTION),
        q,
        np.zeros((features if target == CROSSED else 0, actions)),
        np.zeros((features, actions), np.int64),
        np.zeros(actions),
        np.zeros(tilings, np.int64),
        new_traces(q.size if decay else 0),
        stream,
    )


@inlined
def summed(weights: Floats, features: Features, action: int, tilings: int) -> float:
    total = weights[unsigned(features[0]), unsigned(action)]
    for tiling in range(1, tilings):
        total += weights[unsigned(features[tiling]), unsigned(action)]
    return total


@spliced
def look_at(agent: Agent, features: Features) -> None:
    """Fill `agent.values` for a state, exploration bonus included."""
    count = agent.q.shape[1]
    for action in range(count):
        agent.values[action] = summed(agent.q, features, action, len(features))
    if agent.rule.bonus != 0.0:
        for action in range(count):
            visits = agent.visits[features[0], action]
            for tiling in range(1, len(features)):
                visits = min(visits, agent.visits[features[tiling], action])
            agent.values[action] += exploration_bonus(agent.rule.bonus, visits)


@spliced
def state_value(agent: Agent) -> float:
    """The value of the state looked at: greedy for off-policy rules, else as the agent acts."""
    rule, count = agent.rule, agent.q.shape[1]
    if rule.target == BEST or rule.target == CROSSED:
        return best_value(agent.values, count)
    if rule.softmax:
        return softmax_mean(agent.values, count, rule.temperature)
    return epsilon_greedy_mean(agent.values, count, rule.epsilon)


@inlined
def step_size(agent: Agent, feature: int, action: int, tilings: int) -> float:
    """Alpha for one weight. It is shared among the tilings, so that 1 closes the whole error."""
    alpha = agent.rule.alpha / tilings
    if agent.rule.visit_power != 0.0:
        alpha /= float(max(agent.visits[feature, action], 1)) ** agent.rule.visit_power
    return alpha


@inlined
def demote_untried(agent: Agent, feature: int) -> None:
    """Keep actions that nobody demonstrated below all that somebody did."""
    worst = np.inf
    for action in range(agent.q.shape[1]):
        if agent.visits[feature, action] > 0:
            worst = min(worst, agent.q[feature, action])
    for action in range(agent.q.shape[1]):
        if agent.visits[feature, action] == 0 and worst < np.inf:
            agent.q[feature, action] = worst - 1e-3 * (1.0 + abs(worst))
