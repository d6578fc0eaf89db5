"""What a controller is doing, as plain data for displays."""

from __future__ import annotations

from typing import Any

from td_robot.control.tick import Controller
from td_robot.safety import reasons
from td_robot.sensing.reading import pose_of
from td_robot.tasks.grid import GridTask


def view_of(controller: Controller) -> dict[str, Any]:
    """`pose` and `reason`, and also `cell` on a grid, or `goal` while there is one."""
    task = controller.task
    view: dict[str, Any] = {
        "pose": list(pose_of(controller.reading.pose)),
        "reason": reasons.NAMES[controller.safety.verdict.reason],
    }
    if isinstance(task, GridTask):
        view["cell"] = int(task.cells.walk.cell)
    elif task.errand.has_goal and not task.brief.wanders:
        view["goal"] = [float(task.errand.goal_x_m), float(task.errand.goal_y_m)]
    return view
