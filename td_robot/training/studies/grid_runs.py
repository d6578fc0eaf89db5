"""Short runs on small grids, for the studies of control."""

from __future__ import annotations

from typing import Any

import numpy as np

from td_robot.base.jit import Floats
from td_robot.base.streams import new_stream
from td_robot.learning.agent import new_agent
from td_robot.learning.learner import UNLIMITED, Learner, collect_episodes, is_finished, new_learner
from td_robot.learning.schedules import Schedule, constant
from td_robot.tasks.cells import MOVES, Cells, aim, new_cells
from td_robot.training.loops import run_cells
from td_robot.worlds.grids import Grid
from td_robot.worlds.text_grids import parse_grid


def grid_of(*rows: str) -> Grid:
    grid = parse_grid("\n".join(rows), "the study's grid", 1.0).grid
    assert grid is not None
    return grid


def cells_of(grid: Grid, *, step: float, goal: float, cliff: float = 0.0) -> Cells:
    return new_cells(grid, new_stream(0, "task"), slip=0.0, step=step, goal=goal, cliff=cliff)


def learner_for(
    cells: Cells, seed: int, alpha: float, epsilon: Schedule, limits: dict[str, Any], **rule: Any
) -> Learner:
    """`limits` are `new_learner`'s, and `rule` is for `new_agent`."""
    agent = new_agent(len(cells.kinds), len(MOVES), new_stream(seed, "agent"), **rule)
    return new_learner(agent, constant(alpha), epsilon, **limits)


def learn(learner: Learner, cells: Cells) -> Floats:
    """Run to the learner's limit. Returns the episodes, as rows of steps, return and outcome."""
    aim(cells, -1)
    episodes = []
    while not (is_finished(learner) or learner.agent.memory.diverged):
        run_cells(learner, cells, UNLIMITED)
        episodes.append(collect_episodes(learner))
    return np.concatenate(episodes)


def greedy_episode(learner: Learner, cells: Cells, max_steps: int) -> Floats:
    """One episode of what has been learned so far, as steps, return and outcome."""
    limits = {"episodes": 1, "episode_steps": max_steps}
    driver = learner_for(cells, 0, 0.0, constant(0.0), limits, frozen=True)
    driver.agent.q[:] = learner.agent.q
    return learn(driver, cells)[0]
