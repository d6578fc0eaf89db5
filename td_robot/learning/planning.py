"""Extra updates from experience: none, prioritized sweeping for a table, replay for tilings.

`remember` takes a move just before the agent steps. `plan` does the work later, once the
robot has its command. A critic, which evaluates the policy, takes its moves the same way.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from td_robot.base.jit import Floats, Ints, by_type, inlined
from td_robot.base.records import Record
from td_robot.base.streams import below
from td_robot.learning.agent import Agent, Features, look_at, state_value, summed
from td_robot.learning.prediction import Critic, follow_episodes, judge_move
from td_robot.learning.rules import nudge, td_error
from td_robot.learning.sweeping import Sweeper, count_move, new_sweeper, sweep

REPLAY_MOVES = 50_000


class NoPlanner(NamedTuple):
    steps: int = 0


class ReplayCount(Record):
    steps: int
    stored: int
    pending: bool


class Replayer(NamedTuple):
    """The latest moves, in a ring."""

    counts: ReplayCount
    features: Ints  # move, (before, after), tiling
    actions: Ints
    payoffs: Floats  # move, (reward, discount)


Planner = NoPlanner | Sweeper | Replayer | Critic


def new_planner(agent: Agent, steps: int) -> Planner:
    tilings = len(agent.last_features)
    if steps == 0:
        return NoPlanner()
    if tilings == 1:
        return new_sweeper(agent.q.shape[0], agent.q.shape[1], steps, agent.q[0, 0])
    return Replayer(
        ReplayCount(steps=steps),
        np.zeros((REPLAY_MOVES, 2, tilings), np.int64),
        np.zeros(REPLAY_MOVES, np.int64),
        np.zeros((REPLAY_MOVES, 2)),
    )


@inlined
def _store(
    ring: Replayer, agent: Agent, features: Features, reward: float, terminated: bool
) -> None:
    move = ring.counts.stored % len(ring.actions)
    for tiling in range(len(features)):
        ring.features[move, 0, tiling] = agent.last_features[tiling]
        ring.features[move, 1, tiling] = features[tiling]
    ring.actions[move] = agent.memory.last_action
    ring.payoffs[move, 0] = reward
    ring.payoffs[move, 1] = 0.0 if terminated else agent.rule.gamma
    ring.counts.stored += 1
    ring.counts.pending = True


@inlined
def _replay(ring: Replayer, agent: Agent) -> None:
    if not ring.counts.pending:
        return
    ring.counts.pending = False
    for _ in range(ring.counts.steps):
        move = below(agent.stream, min(ring.counts.stored, len(ring.actions)))
        before, action = ring.features[move, 0], ring.actions[move]
        look_at(agent, ring.features[move, 1])
        value = summed(agent.q, before, action, len(before))
        error = td_error(value, ring.payoffs[move, 0], ring.payoffs[move, 1], state_value(agent))
        nudge(agent, before, action, error, len(before))


@inlined
def _discard(
    planner: NoPlanner, agent: Agent, features: Features, reward: float, terminated: bool
) -> None:
    """Without planning, experience is used once."""


@inlined
def _rest(planner: NoPlanner, agent: Agent) -> None:
    """Without planning, there is no more to do."""


remember = by_type({NoPlanner: _discard, Sweeper: count_move, Replayer: _store, Critic: judge_move})
plan = by_type({NoPlanner: _rest, Sweeper: sweep, Replayer: _replay, Critic: follow_episodes})
