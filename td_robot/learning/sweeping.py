"""Prioritized sweeping on a learned model of a table (Moore and Atkeson 1993).

The model counts where each move has led, so backups are expected values and stay right when
moves slip. States wait in a heap, by how far their value has moved since they were last swept.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from td_robot.base.jit import Floats, Ints, inlined, kernel
from td_robot.base.records import Record
from td_robot.learning.agent import Agent, Features, demote_untried, look_at, state_value
from td_robot.learning.rules import watch_for_divergence

NEGLIGIBLE = 1e-9
MAX_LINKS = 8_000_000
LINKS_PER_MOVE = 32

# A move is a state and an action. A link is one state that a move has led to.
# Link 0 ends a list, and heap position 0 means "not waiting".
TRIES, FIRST_LINK = range(2)  # columns of `moves`
MOVE, STATE, TIMES, NEXT_OF_MOVE, NEXT_OF_STATE = range(5)  # columns of `links`
INCOMING, HEAP_POSITION, HEAP = range(3)  # columns of `states`; HEAP is indexed by position
SWEPT_VALUE, PRIORITY = range(2)  # columns of `urgency`


class SweepCount(Record):
    steps: int
    links: int
    waiting: int
    pending_move: int


class Sweeper(NamedTuple):
    counts: SweepCount
    moves: Ints
    reward_sums: Floats
    links: Ints
    states: Ints
    urgency: Floats


def new_sweeper(states: int, actions: int, steps: int, initial_value: float = 0.0) -> Sweeper:
    moves = states * actions
    urgency = np.zeros((states, 2))
    urgency[:, SWEPT_VALUE] = initial_value
    return Sweeper(
        SweepCount(steps=steps, pending_move=-1),
        np.zeros((moves, 2), np.int64),
        np.zeros(moves),
        np.zeros((min(moves * LINKS_PER_MOVE, MAX_LINKS) + 1, 5), np.int64),
        np.zeros((states + 1, 3), np.int64),
        urgency,
    )


@inlined
def count_move(
    model: Sweeper, agent: Agent, features: Features, reward: float, terminated: bool
) -> None:
    """Add the move under way to the model. A full model learns no new outcomes."""
    move = agent.last_features[0] * agent.q.shape[1] + agent.memory.last_action
    if not terminated:
        link = _link_between(model, move, features[0])
        if link == 0:
            return
        model.links[link, TIMES] += 1
    model.moves[move, TRIES] += 1
    model.reward_sums[move] += reward
    model.counts.pending_move = move


@inlined
def sweep(model: Sweeper, agent: Agent) -> None:
    """Back up the newest move, then the moves into the most changed states."""
    if model.counts.pending_move < 0:
        return
    _back_up(model, agent, model.counts.pending_move)
    model.counts.pending_move = -1
    for _ in range(model.counts.steps):
        if model.counts.waiting == 0:
            break
        state = _take_most_urgent(model)
        model.urgency[state, SWEPT_VALUE] = _value_of(agent, state)
        link = model.states[state, INCOMING]
        while link != 0:
            _back_up(model, agent, model.links[link, MOVE])
            link = model.links[link, NEXT_OF_STATE]


@inlined
def _link_between(model: Sweeper, move: int, state: int) -> int:
    links = model.links
    link = model.moves[move, FIRST_LINK]
    while link != 0 and links[link, STATE] != state:
        link = links[link, NEXT_OF_MOVE]
    if link == 0 and model.counts.links + 1 < len(links):
        model.counts.links += 1
        link = model.counts.links
        links[link, MOVE], links[link, STATE] = move, state
        links[link, NEXT_OF_MOVE] = model.moves[move, FIRST_LINK]
        links[link, NEXT_OF_STATE] = model.states[state, INCOMING]
        model.moves[move, FIRST_LINK] = model.states[state, INCOMING] = link
    return link


@inlined
def _value_of(agent: Agent, state: int) -> float:
    look_at(agent, (state,))
    return state_value(agent)


@kernel
def _back_up(model: Sweeper, agent: Agent, move: int) -> None:
    total = model.reward_sums[move]
    link = model.moves[move, FIRST_LINK]
    while link != 0:
        next_value = _value_of(agent, model.links[link, STATE])
        total += model.links[link, TIMES] * agent.rule.gamma * next_value
        link = model.links[link, NEXT_OF_MOVE]
    state, action = divmod(move, agent.q.shape[1])
    agent.q[state, action] = total / model.moves[move, TRIES]
    if agent.rule.wary:
        demote_untried(agent, state)
    change = abs(_value_of(agent, state) - model.urgency[state, SWEPT_VALUE])
    watch_for_divergence(agent, change)
    if change > max(NEGLIGIBLE, model.urgency[state, PRIORITY]):
        _raise_priority(model, state, change)


@inlined
def _raise_priority(model: Sweeper, state: int, priority: float) -> None:
    model.urgency[state, PRIORITY] = priority
    position = model.states[state, HEAP_POSITION]
    if position == 0:
        model.counts.waiting += 1
        position = model.counts.waiting
    while position > 1 and _priority_at(model, position // 2) < priority:
        _put(model, model.states[position // 2, HEAP], position)
        position //= 2
    _put(model, state, position)


@inlined
def _take_most_urgent(model: Sweeper) -> int:
    first, last = model.states[1, HEAP], model.states[model.counts.waiting, HEAP]
    model.counts.waiting -= 1
    position, child = 1, 2
    while child <= model.counts.waiting:
        if child < model.counts.waiting and (
            _priority_at(model, child + 1) > _priority_at(model, child)
        ):
            child += 1
        if _priority_at(model, child) <= model.urgency[last, PRIORITY]:
            break
        _put(model, model.states[child, HEAP], position)
        position, child = child, 2 * child
    _put(model, last, position)
    model.states[first, HEAP_POSITION] = 0
    model.urgency[first, PRIORITY] = 0.0
    return first


@inlined
def _priority_at(model: Sweeper, position: int) -> float:
    return model.urgency[model.states[position, HEAP], PRIORITY]


@inlined
def _put(model: Sweeper, state: int, position: int) -> None:
    model.states[position, HEAP] = state
    model.states[state, HEAP_POSITION] = position
