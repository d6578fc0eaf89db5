"""A saved policy let loose for a short while, to see what it does and where it goes wrong.

Rollouts step the loop that training compiled, so they need no kernel of their own.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from td_robot.base import outcomes
from td_robot.base.jit import COMPILED, Floats, Ints
from td_robot.control.scene import Scene
from td_robot.learning.agent import NO_ACTION
from td_robot.learning.learner import UNLIMITED, collect_episodes
from td_robot.training.drivers import CellDriver, Driver, RobotDriver
from td_robot.training.evaluation import Judge, judged_driver
from td_robot.worlds import grids

EXPLORING_EPSILON = 0.2


class Budget(NamedTuple):
    """An episode that has begun runs to its end, so the step counts are not exact."""

    traces: int  # episodes recorded step by step, which costs a call from Python for each step
    traced_steps: int
    episodes: int  # in all; of the others only the end is kept
    steps: int


BY_LIDAR = Budget(60, 2_500, 300, 40_000) if COMPILED else Budget(8, 400, 8, 400)
ON_GRIDS = Budget(30, 1_000, 100, 1_000_000 if COMPILED else 20_000)


class Trace(NamedTuple):
    """One episode. Arrays have a row for each decision."""

    places: Floats  # x and y in metres, with one more row for the end
    features: Ints
    actions: Ints
    rewards: Floats
    blocked: Floats  # the share of the action's speed that the safety filter took away
    outcome: int  # RUNNING if the recording stopped first
    goal: list[float] | None


class Rollouts(NamedTuple):
    traces: list[Trace]
    ends: Ints  # the outcome of each episode that ended, traced or not
    mishaps: Floats  # x and y of each collision, or of each fall from a cliff in the traces


def roll_out(scene: Scene) -> tuple[Rollouts, Rollouts]:
    """Greedy and exploring episodes in an evaluation scene. On a grid they go cell by cell."""
    driver: Driver
    if scene.settings.task.kind == "grid":
        driver, budget = CellDriver(scene, "evaluation "), ON_GRIDS
    else:
        driver, budget = judged_driver(scene), BY_LIDAR
    learner = driver.learner
    learner.limits.steps = UNLIMITED
    learner.limits.episode_steps = min(learner.limits.episode_steps, budget.steps)
    greedy = _batch(scene, driver, budget)
    learner.epsilon.start = learner.epsilon.end = learner.agent.rule.epsilon = EXPLORING_EPSILON
    return greedy, _batch(scene, driver, budget._replace(traced_steps=budget.traced_steps // 2))


def driving(scene: Scene) -> Iterator[dict[str, Any]]:
    """Without end, the view after each tick of a robot that drives an evaluation scene's policy.

    `outcome` names how the episode ended at that tick, and is "running" if it did not.
    """
    driver = RobotDriver(scene, "evaluation ")
    driver.learner.limits.steps = driver.learner.limits.episodes = UNLIMITED
    driver.begin(set())
    driver.advance(1)
    view = driver.view()
    while True:
        driver.advance(1)
        if len(ended := collect_episodes(driver.learner)):
            # The robot is already at its next start, so the last picture is the one before.
            yield view | {"outcome": outcomes.NAMES[int(ended[0, 2])]}
        else:
            view = driver.view()
            yield view | {"outcome": "running"}


def greedy_route(grid: grids.Grid, q: Floats) -> list[int]:
    """The cells that the best moves pass, up to a goal, a cliff or the first cell met twice."""
    kinds, route, seen = grid.kinds.ravel(), [grid.start], set()
    while (cell := route[-1]) not in seen and kinds[cell] == grids.FLOOR:
        seen.add(cell)
        route.append(int(grid.neighbours[cell, q[cell].argmax()]))
    return route


def centres(grid: grids.Grid, cells: Any) -> Floats:
    """The x and y of each cell's centre."""
    rows, columns = np.divmod(np.asarray(cells, np.int64), grid.kinds.shape[1])
    size_m = grid.cell_size_m
    return np.column_stack(
        [grid.left_m + (columns + 0.5) * size_m, grid.top_m - (rows + 0.5) * size_m]
    )


def _batch(scene: Scene, driver: Driver, budget: Budget) -> Rollouts:
    learner, tally = driver.learner, driver.learner.tally
    first_step = int(tally.steps)
    traces: list[Trace] = []
    ends: list[int] = []
    mishaps: list[Any] = []
    while len(ends) < budget.episodes and (steps := tally.steps - first_step) < budget.steps:
        judge = Judge(driver) if isinstance(driver, RobotDriver) else None
        goal = driver.view().get("goal")
        learner.limits.episodes = tally.episodes + 1
        traced = len(traces) < budget.traces and steps < budget.traced_steps
        rows = _record(driver, 2 * budget.traced_steps) if traced else []
        if not tally.logged:
            driver.advance(2 * budget.steps)
        if not tally.logged:
            break  # the safety filter never lets the robot set off
        length, total_reward, claimed = collect_episodes(learner)[0].tolist()
        ends.append(outcome := judge.verdict(int(claimed))[0] if judge else int(claimed))
        if outcome == outcomes.COLLISION:
            mishaps.append(_place(driver))
        if len(rows) == length:
            rows.append((total_reward, 0, 0.0, *_place(driver), *rows[-1][5:]))
        else:
            outcome = outcomes.RUNNING
        if len(rows) > 1:
            traces.append(_trace(scene, np.array(rows), outcome, goal))
        if isinstance(driver, CellDriver):
            entered = [int(row[3]) for row in rows[: int(length)]]
            falls = [cell for cell in entered if driver.cells.kinds[cell] == grids.CLIFF]
            mishaps.extend(centres(scene.grid, falls))
    return Rollouts(traces, np.array(ends, np.int64), np.array(mishaps, float).reshape(-1, 2))


def _record(driver: Driver, ticks: int) -> list[tuple[Any, ...]]:
    """For each decision: the return so far, the action, the filter's share, place, features."""
    agent, tally = driver.learner.agent, driver.learner.tally
    rows: list[tuple[Any, ...]] = []
    for _ in range(ticks):
        driver.advance(1)
        if tally.logged:
            break
        if (action := agent.memory.last_action) != NO_ACTION and tally.episode_steps == len(rows):
            blocked = 0.0
            if isinstance(driver, RobotDriver):
                blocked = driver.controller.safety.verdict.blocked
            features = agent.last_features.tolist()
            rows.append((tally.episode_return, action, blocked, *_place(driver), *features))
    return rows


def _place(driver: Driver) -> tuple[float, float]:
    """Where the robot truly is. On a grid, the cell that it is entering, and no second number."""
    if isinstance(driver, RobotDriver):
        return driver.referee.x_m, driver.referee.y_m
    assert isinstance(driver, CellDriver)
    return driver.cells.walk.target, math.nan


def _trace(scene: Scene, rows: Floats, outcome: int, goal: list[float] | None) -> Trace:
    places, decisions = rows[:, 3:5], rows[:-1]
    if scene.settings.task.kind == "grid":
        places = centres(scene.grid, [scene.grid.start, *decisions[:, 3]])
    features, actions = decisions[:, 5:].astype(np.int64), decisions[:, 1].astype(np.int64)
    return Trace(places, features, actions, np.diff(rows[:, 0]), decisions[:, 2], outcome, goal)
