"""The temporal-difference step. Equations are Sutton and Barto's, second edition.

Rules differ only in how they value the next state and in how they spread the error.
"""

from __future__ import annotations

from td_robot.base.jit import inlined, spliced, unsigned
from td_robot.base.streams import uniform
from td_robot.learning.agent import (
    ACCUMULATING,
    BEST,
    CROSSED,
    DUTCH,
    NO_ACTION,
    TAKEN,
    Agent,
    Features,
    demote_untried,
    look_at,
    state_value,
    step_size,
    summed,
)
from td_robot.learning.exploration import epsilon_greedy, greedy, softmax
from td_robot.learning.traces import clear, credit, slot_of

# No honest error comes near this, and it is far enough from overflow to stop in time.
DIVERGED_ABOVE = 1e15


@inlined
def td_error(value: float, reward: float, discount: float, next_value: float) -> float:
    return reward + discount * next_value - value


@spliced
def step(
    agent: Agent, features: Features, reward: float, terminated: bool, truncated: bool, given: int
) -> int:
    """Arrive in a state: choose an action, then learn from the move that led here.

    `given` is the action to take, or NO_ACTION to let the agent choose. The first step of an
    episode has nothing to learn from. The last returns NO_ACTION. A truncated episode still
    bootstraps; a terminated one does not.
    """
    rule, count = agent.rule, agent.q.shape[1]
    action = given
    if not terminated:
        look_at(agent, features)
        if given == NO_ACTION and rule.softmax:
            action = softmax(agent.values, count, rule.temperature, agent.stream)
        elif given == NO_ACTION:
            action = epsilon_greedy(agent.values, count, rule.epsilon, agent.stream)
    if agent.memory.last_action != NO_ACTION and not rule.frozen:
        _learn(agent, features, action, reward, terminated)
    if terminated or truncated:
        forget(agent)
        return NO_ACTION
    for tiling in range(len(features)):
        agent.last_features[tiling] = features[tiling]
    agent.memory.last_action = action
    return action


@inlined
def forget(agent: Agent) -> None:
    """Drop the move under way and all traces, so that nothing is learned across a break."""
    agent.memory.last_action = NO_ACTION
    agent.memory.old_value = 0.0
    clear(agent.traces)


@spliced
def nudge(agent: Agent, features: Features, action: int, error: float, tilings: int) -> None:
    """The one-step update: move one estimate by alpha times its error."""
    for tiling in range(tilings):
        feature = unsigned(features[tiling])
        agent.q[feature, unsigned(action)] += step_size(agent, feature, action, tilings) * error
        if agent.rule.wary:
            demote_untried(agent, feature)
    watch_for_divergence(agent, error)


@inlined
def watch_for_divergence(agent: Agent, error: float) -> None:
    if not abs(error) < DIVERGED_ABOVE:
        agent.memory.diverged = True


@spliced
def _learn(agent: Agent, features: Features, action: int, reward: float, terminated: bool) -> None:
    rule, last_action, tilings = agent.rule, agent.memory.last_action, len(features)
    for tiling in range(tilings):
        agent.visits[unsigned(agent.last_features[tiling]), unsigned(last_action)] += 1
    value = summed(agent.q, agent.last_features, last_action, tilings)
    if rule.target == CROSSED:
        _learn_crossed(agent, features, value, reward, terminated)
        return
    next_value = 0.0
    if not terminated:
        next_value = agent.values[unsigned(action)] if rule.target == TAKEN else state_value(agent)
    error = td_error(value, reward, rule.gamma, next_value)
    if rule.decay == 0.0:
        nudge(agent, agent.last_features, last_action, error, tilings)
        return
    watch_for_divergence(agent, error)
    # The cutoff is a share of a fresh trace, which is small where it carries the step size.
    if rule.trace_kind == DUTCH:
        amount = error + _mark_dutch(agent, value, next_value, tilings)
        fresh = rule.alpha / tilings
    else:
        fresh = _mark(agent, tilings)
        amount = rule.alpha / tilings * error
    credit(agent.traces, agent.q, amount, rule.decay, rule.trace_cutoff * fresh)
    if rule.target == BEST and not terminated and agent.values[action] != next_value:
        clear(agent.traces)  # Watkins: what follows an exploratory action says nothing of greed


@inlined
def _mark(agent: Agent, tilings: int) -> float:
    """Raise the traces of the move just made, and return the least rise.

    A step size by visits rides on the trace.
    """
    rule, action, levels = agent.rule, agent.memory.last_action, agent.traces.levels
    least = 1.0
    for tiling in range(tilings):
        feature = agent.last_features[tiling]
        slot = slot_of(agent.traces, feature * agent.q.shape[1] + action)
        level = 1.0
        if rule.visit_power != 0.0:
            level /= float(agent.visits[feature, action]) ** rule.visit_power
            least = min(least, level)
        levels[slot] = levels[slot] + level if rule.trace_kind == ACCUMULATING else level
    return least


@inlined
def _mark_dutch(agent: Agent, value: float, next_value: float, tilings: int) -> float:
    """True online Sarsa (van Seijen et al. 2016), in the form whose trace includes alpha.

    Returns Q - Q_old, which joins the error in the update along the traces.
    """
    action, traces, count = agent.memory.last_action, agent.traces, agent.q.shape[1]
    alpha = agent.rule.alpha / tilings
    drift = value - agent.memory.old_value
    agent.memory.old_value = next_value
    overlap = 0.0
    for tiling in range(tilings):
        overlap += traces.levels[slot_of(traces, agent.last_features[tiling] * count + action)]
    for tiling in range(tilings):
        feature = agent.last_features[tiling]
        traces.levels[slot_of(traces, feature * count + action)] += alpha * (1.0 - overlap)
        agent.q[feature, action] -= alpha * drift
    return drift


@inlined
def _learn_crossed(
    agent: Agent, features: Features, mean_value: float, reward: float, terminated: bool
) -> None:
    """Double Q-learning (6.10): a coin picks the table that learns, and the other judges."""
    last_action, tilings, count = agent.memory.last_action, len(features), agent.q.shape[1]
    side = 1.0 if uniform(agent.stream) < 0.5 else -1.0
    next_value = 0.0
    if not terminated:
        for action in range(count):
            agent.values[action] += side * summed(agent.spread, features, action, tilings)
        best = greedy(agent.values, count, agent.stream)
        next_value = agent.values[best] - 2.0 * side * summed(agent.spread, features, best, tilings)
    value = mean_value + side * summed(agent.spread, agent.last_features, last_action, tilings)
    error = td_error(value, reward, agent.rule.gamma, next_value)
    watch_for_divergence(agent, error)
    for tiling in range(tilings):
        feature = agent.last_features[tiling]
        half = 0.5 * step_size(agent, feature, last_action, tilings) * error
        agent.q[feature, last_action] += half
        agent.spread[feature, last_action] += side * half
