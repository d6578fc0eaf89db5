"""The tick for learning from another driver: the action is given, and no command comes out."""

from __future__ import annotations

import numpy as np

from td_robot.base.outcomes import RUNNING
from td_robot.control.tick import Controller
from td_robot.learning.agent import NO_ACTION
from td_robot.learning.learner import decide
from td_robot.learning.rules import forget
from td_robot.safety import reasons
from td_robot.safety.filter import halt, inspect
from td_robot.sensing.scan import read_scan
from td_robot.tasks import grid, lidar
from td_robot.tasks.cells import NO_CELL, enter
from td_robot.worlds import grids

STILL_M_S, STILL_RAD_S = 0.01, 0.05


def watch(controller: Controller, command: tuple[float, float] | None) -> None:
    """`command` is the linear and angular velocity that the driver last sent, if any."""
    reading, task, learner, safety = controller
    read_scan(reading)
    reason, follows = inspect(safety, reading, False)
    halt(safety, reason)
    if not follows:
        forget(learner.agent)
    if reason == reasons.CLEAR and isinstance(task, grid.GridTask):
        _watch_cells(controller, task)
    elif reason == reasons.CLEAR and isinstance(task, lidar.LidarTask):
        _watch_velocities(controller, task, command)


def nearest_action(actions: np.ndarray, command: tuple[float, float]) -> int:
    """Speed and turn rate count alike, each as a share of its largest value among the actions."""
    scale = np.maximum(np.abs(actions).max(axis=0), 1e-9)
    return int(np.square((actions - command) / scale).sum(axis=1).argmin())


def _watch_velocities(
    controller: Controller, task: lidar.LidarTask, command: tuple[float, float] | None
) -> None:
    reading, learner, motion = controller.reading, controller.learner, controller.reading.motion
    still = abs(motion.linear_m_s) < STILL_M_S and abs(motion.angular_rad_s) < STILL_RAD_S
    if command is None or still:
        forget(learner.agent)  # a driver who pauses has chosen no action
    elif learner.agent.memory.last_action != NO_ACTION:
        # Q-learning's target does not need the next action, so it can be named in hindsight.
        action = nearest_action(task.actions, command)
        learner.agent.memory.last_action = task.now.last_action = action
    due, reward, outcome = lidar.sense(task, reading, 0.0)
    if due and decide(learner, task.features, reward, outcome) == NO_ACTION:
        lidar.restart(task, reading)


def _watch_cells(controller: Controller, task: grid.GridTask) -> None:
    """On a grid, the driver's action is the way in which the robot leaves its cell."""
    learner, cells, agent = controller.learner, task.cells, controller.learner.agent
    here = grid.cell_under(task, controller.reading.pose)
    if agent.memory.last_action != NO_ACTION and here != cells.walk.cell:
        exits = cells.neighbours[cells.walk.cell].tolist()
        if here in exits:
            agent.memory.last_action = exits.index(here)
            reward, outcome = enter(cells, here)
            task.features[0] = cells.walk.cell
            decide(learner, task.features, reward, outcome)
        if here != cells.walk.cell:
            forget(agent)
    at_large = here == NO_CELL or cells.kinds[here] != grids.FLOOR
    if agent.memory.last_action == NO_ACTION and not at_large:
        task.features[0] = cells.walk.cell = here
        decide(learner, task.features, 0.0, RUNNING)
