"""A go-to-goal controller, written as a policy so that it runs under the same safety filter."""

from __future__ import annotations

import dataclasses

import numpy as np

from td_robot.base.jit import Floats
from td_robot.control.scene import Scene
from td_robot.settings.task import Feature
from td_robot.worlds import grids

BIN_DEG = 5
TURN_GAIN_PER_S = 2.0
DRIVE_WITHIN_DEG = 45.0


def go_to_goal(scene: Scene) -> Scene:
    """`scene` with a policy that heads straight for the goal. A wanderer just keeps going."""
    assert scene.policy is not None
    settings = scene.settings
    if settings.task.kind == "grid":
        q = _nearer_cells(scene.grid)
    else:
        edges = [float(degrees) for degrees in range(BIN_DEG - 180, 180, BIN_DEG)]
        features = {"bearing": Feature(kind="goal_bearing", edges=edges)}
        q = _proportional(np.array(settings.actions), settings.task.kind == "wander")
        settings = settings.copy(update={"features": features, "tilings": []})
    return dataclasses.replace(
        scene,
        scenario=dataclasses.replace(scene.scenario, settings=settings),
        policy=dataclasses.replace(scene.policy, q=q, visits=np.ones(q.shape, np.int64)),
    )


def _nearer_cells(grid: grids.Grid) -> Floats:
    from scipy import ndimage

    return -ndimage.distance_transform_edt(grid.kinds != grids.GOAL).ravel()[grid.neighbours]


def _proportional(actions: Floats, wanders: bool) -> Floats:
    """For each bin of the goal's bearing, how near each action is to the controller's command."""
    bearings_deg = np.arange(BIN_DEG / 2 - 180, 180, BIN_DEG) * (not wanders)
    scale = np.maximum(np.abs(actions).max(axis=0), 1e-9)
    linear = np.where(np.abs(bearings_deg) < DRIVE_WITHIN_DEG, actions[:, 0].max(), 0.0)
    angular = np.clip(TURN_GAIN_PER_S * np.radians(bearings_deg), -scale[1], scale[1])
    wanted = np.column_stack([linear, angular])
    return -np.square((wanted[:, None] - actions) / scale).sum(axis=2)
