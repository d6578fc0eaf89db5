"""How far a greedy policy is from the optimum, where the task's model is known."""

from __future__ import annotations

from typing import Any

import numpy as np

from td_robot.base.jit import Floats
from td_robot.base.streams import new_stream
from td_robot.control.assembly import scene_cells
from td_robot.control.scene import Scene
from td_robot.training.drivers import Driver
from td_robot.training.models import Model, Unsolved, grid_model, table_model
from td_robot.training.solvers import greedy_chances, policy_values, value_iteration


def known_model(scene: Scene, driver: Driver) -> Model | None:
    """A grid's model with a flawless base, or a Gymnasium environment's own table."""
    gamma = scene.settings.learning.gamma
    if scene.settings.task.kind == "grid":
        return grid_model(scene_cells(scene, new_stream(0, "unused")), gamma)
    table = getattr(driver, "transition_table", None)
    return table and table_model(table[0], table[1], gamma)


def greedy_values(model: Model, q: Floats, from_starts: bool = False) -> Floats:
    """The exact values of the policy that is greedy in `q`, whose rows are the original states."""
    return policy_values(model, greedy_chances(q[model.states]), from_starts)


def gap_to_optimum(scene: Scene, driver: Driver) -> dict[str, Any]:
    """Discounted values of the start, without a time limit. What has no value is None."""
    policy = optimum = None
    reason = "the policy may never reach an end"
    try:
        if (model := known_model(scene, driver)) is None:
            return {}
        optimum = _at_start(model, value_iteration(model))
        policy = _at_start(model, greedy_values(model, driver.learner.agent.q, from_starts=True))
    except Unsolved as error:
        reason = str(error)
    values: dict[str, Any] = {"policy_value": policy, "optimal_value": optimum}
    if policy is None or optimum is None:
        return values | {"optimality_gap": None, "no_gap_because": reason}
    gap = optimum - policy
    return values | {"optimality_gap": gap if gap > 1e-10 * (1.0 + abs(optimum)) else 0.0}


def _at_start(model: Model, values: Floats) -> float | None:
    starts = np.flatnonzero(model.starts)
    value = float(model.starts[starts] @ values[starts])
    return None if np.isnan(value) else value
