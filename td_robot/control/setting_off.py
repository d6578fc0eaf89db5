"""Getting a controller under way: in simulation, on hardware, and after a pause."""

from __future__ import annotations

import math

import numpy as np

from td_robot.base.planar import length
from td_robot.control.scene import Scene
from td_robot.control.tick import Controller, begin_afresh
from td_robot.learning.rules import forget
from td_robot.safety import reasons
from td_robot.safety.filter import LOST_BEYOND_FENCE_M, halt
from td_robot.tasks import grid, lidar
from td_robot.tasks.cells import NO_CELL
from td_robot.worlds import grids

HARDWARE_FENCE_M = 3.0


def configure(controller: Controller, scene: Scene, simulated: bool) -> None:
    """Settle what differs between our simulator and hardware. The tick never asks which it is."""
    settings, task, envelope = scene.settings, controller.task, controller.safety.envelope
    task.course.teleports = simulated and settings.run.teleport and settings.run.mode != "watch"
    envelope.trusts_empty_scans = simulated
    if not simulated:
        # Steering that settles in a tick or two would swing on a base that lags by a tick.
        task.steering.delay_s = envelope.delay_s + envelope.period_s
    fence_m = settings.safety.geofence_m
    if not simulated and scene.world_is_saved:
        # Protection that was switched off for training does not stay off on a real robot.
        envelope.avoids_obstacles |= "safety.avoid_obstacles" not in scene.overrides
        fence_m = fence_m if "safety.geofence_m" in scene.overrides else fence_m or None
    if fence_m is None:
        fence_m = 0.0 if simulated or settings.run.mode == "watch" else _usual_fence_m(scene)
    envelope.fence_m = fence_m
    centre_fence(controller, scene.start.x_m, scene.start.y_m)
    if isinstance(task, lidar.LidarTask):
        waits = not simulated and settings.run.mode in ("drive", "watch") and not settings.task.goal
        waits = waits if settings.task.goals == "auto" else settings.task.goals == "topic"
        task.brief.draws_goals = task.brief.wanders or not waits


def centre_fence(controller: Controller, x_m: float, y_m: float) -> None:
    envelope = controller.safety.envelope
    envelope.fence_x_m, envelope.fence_y_m = x_m, y_m
    if isinstance(controller.task, lidar.LidarTask):
        spacing = controller.task.places.spacing
        spacing.fence_m, spacing.fence_x_m, spacing.fence_y_m = envelope.fence_m, x_m, y_m


def is_lost(controller: Controller) -> bool:
    """Whether the robot is where it could not have driven: well outside its fence, or its grid."""
    pose, envelope, task = controller.reading.pose, controller.safety.envelope, controller.task
    if isinstance(task, grid.GridTask):
        return bool(grid.cell_under(task, pose) == NO_CELL)
    away_m = length(pose.x_m - envelope.fence_x_m, pose.y_m - envelope.fence_y_m)
    return bool(envelope.fence_m and away_m > envelope.fence_m + LOST_BEYOND_FENCE_M)


def pause(controller: Controller, reason: int = reasons.CLEAR) -> None:
    """Stop, and drop the move under way, so that no transition spans the break."""
    forget(controller.learner.agent)
    halt(controller.safety, reason)


def carry_on(controller: Controller) -> None:
    """Go on after a pause or from a checkpoint. The robot may have been moved meanwhile."""
    task = controller.task
    controller.safety.verdict.has_history = False
    if task.course.placing and task.course.teleports:
        task.course.requested = False
    elif isinstance(task, grid.GridTask) and task.course.teleports:
        grid.return_to_state(task)
    else:
        task.course.placing = False
        if isinstance(task, lidar.LidarTask) and task.errand.goal_given:
            pause(controller)
        else:
            begin_afresh(controller)


def _usual_fence_m(scene: Scene) -> float:
    if scene.settings.task.kind != "grid":
        return HARDWARE_FENCE_M
    cells = scene.grid
    rows, columns = np.nonzero(cells.kinds != grids.WALL)
    row, column = divmod(cells.start, cells.kinds.shape[1])
    farthest = math.sqrt(((rows - row) ** 2 + (columns - column) ** 2).max())
    return (farthest + 0.5) * cells.cell_size_m
