"""Known decision processes, held sparsely for the exact solvers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from td_robot.base.jit import Floats, Ints
from td_robot.tasks.cells import Cells
from td_robot.worlds import grids

END = -1  # in place of a next state: the episode ends


class Unsolved(ArithmeticError):
    """A model has no finite values, or they are out of reach. The message says which."""


@dataclass(frozen=True, eq=False)
class Model:
    """The states that a start can lead to, renumbered so that those nearest to an end come first.

    Undiscounted, going round for ever at no cost is worth 0, which Bellman's equation alone does
    not say. Where that is possible, one extra action stands for it by ending the episode.
    """

    states: Ints  # the original number of each state
    transitions: Any  # sparse, (state * actions + action) x next state
    endings: Floats  # state x action: the chance that the episode ends
    rewards: Floats  # state x action, expected
    starts: Floats  # the chance of starting in each state
    gamma: float


def new_model(
    next_states: Ints, chances: Floats, rewards: Floats, starts: Floats, gamma: float
) -> Model:
    """`next_states` and `chances` are state x action x outcome. `rewards` is state x action."""
    if gamma == 1.0:
        next_states, chances, rewards = _with_idling(next_states, chances, rewards)
    count, actions, _ = next_states.shape
    goes_on = (next_states != END) & (chances > 0.0)
    endings = (chances * (next_states == END)).sum(axis=2)
    row_starts = np.concatenate([[0], goes_on.sum(axis=2).cumsum()])
    targets, weights = next_states[goes_on], chances[goes_on]
    links = sparse.csr_matrix((weights, targets, row_starts[::actions]), (count, count))
    reached = np.zeros(count, bool)
    reached[spread_from(links, np.flatnonzero(starts))] = True
    order = spread_from(links.T.tocsr(), np.flatnonzero(endings.any(axis=1)))
    states = order[reached[order]]
    reached[states] = False
    if reached.any() and gamma == 1.0:
        raise Unsolved("some states lead to no end, and learning.gamma is 1")
    states = np.concatenate([states, np.flatnonzero(reached)])
    numbers = np.zeros(count, np.int64)
    numbers[states] = np.arange(len(states))
    shape = (count * actions, len(states))
    transitions = sparse.csr_matrix((weights, numbers[targets], row_starts), shape)
    rows = (states[:, None] * actions + np.arange(actions)).ravel()
    return Model(states, transitions[rows], endings[states], rewards[states], starts[states], gamma)


def grid_model(cells: Cells, gamma: float) -> Model:
    """The process that `aim` and `enter` sample."""
    slip, start = float(cells.walk.slip), int(cells.walk.start)
    turns, odds = ([0, 1, 3], [1.0 - slip, slip / 2, slip / 2]) if slip else ([0], [1.0])
    entered = cells.neighbours[:, (np.arange(4)[:, None] + turns) % 4]
    leads_to = np.select(
        [cells.kinds == grids.GOAL, cells.kinds == grids.CLIFF],
        [END, start],
        np.arange(len(cells.kinds)),
    )
    starts = np.zeros(len(cells.kinds))
    starts[start] = 1.0
    chances = np.broadcast_to(odds, entered.shape)
    return new_model(leads_to[entered], chances, cells.rewards[entered] @ odds, starts, gamma)


def table_model(table: Any, starts: Floats, gamma: float) -> Model:
    """From Gymnasium's `P[state][action]`, a list of (chance, next state, reward, terminated)."""
    count, actions = len(table), len(table[0])
    width = max(len(table[s][a]) for s in range(count) for a in range(actions))
    next_states = np.full((count, actions, width), END, np.int64)
    chances, rewards = np.zeros(next_states.shape), np.zeros((count, actions))
    for state, action in np.ndindex(count, actions):
        for index, (chance, after, reward, terminated) in enumerate(table[state][action]):
            next_states[state, action, index] = END if terminated else after
            chances[state, action, index] = chance
            rewards[state, action] += chance * reward
    return new_model(next_states, chances, rewards, np.asarray(starts, np.float64), gamma)


def spread_from(links: Any, sources: Ints) -> Ints:
    """All that a square sparse matrix links to `sources`, breadth first."""
    count = links.shape[0]
    indices = np.concatenate([links.indices, sources])
    rooted = sparse.csr_matrix(
        (np.ones(len(indices)), indices, np.append(links.indptr, len(indices))),
        (count + 1, count + 1),
    )
    return csgraph.breadth_first_order(rooted, count, return_predecessors=False)[1:].astype(
        np.int64
    )


def _with_idling(
    next_states: Ints, chances: Floats, rewards: Floats
) -> tuple[Ints, Floats, Floats]:
    free_states, free_actions = np.nonzero(rewards == 0.0)
    while True:
        idles = np.zeros(len(rewards) + 1, bool)  # the last is END's
        idles[free_states] = True
        move = free_states, free_actions
        stays = (idles[next_states[move]] | (chances[move] == 0.0)).all(axis=1)
        if stays.all():
            break
        free_states, free_actions = free_states[stays], free_actions[stays]
    if not len(free_states):
        return next_states, chances, rewards
    # Elsewhere the extra action repeats the first, so it changes nothing.
    columns = [*range(rewards.shape[1]), 0]
    next_states, chances, rewards = (
        next_states[:, columns],
        chances[:, columns],
        rewards[:, columns],
    )
    next_states[free_states, -1], rewards[free_states, -1] = END, 0.0
    return next_states, chances, rewards
