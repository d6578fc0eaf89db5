"""A scene: a scenario with its world loaded, and the policy that it starts from, if any."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from td_robot.base.errors import InputError
from td_robot.base.planar import Pose
from td_robot.control.policy import FILE_NAME, PolicyFile, read_policy
from td_robot.settings.scenario import (
    Overrides,
    Scenario,
    dotted,
    load_scenario,
    saved_scenario,
    shipped_names,
    world_path,
)
from td_robot.settings.schema import Settings
from td_robot.worlds import grids
from td_robot.worlds.free_space import default_start
from td_robot.worlds.loading import load_world, world_from_arrays
from td_robot.worlds.world import World

DEFAULT_SCENARIO = "cliff"
OPEN_CELL_M = 0.3
STEERING_ROOM_M = 0.04  # how far from a cell's centre line the robot may stray

# A resumed run may differ from its checkpoint in these sections and keys only.
_MAY_CHANGE_ON_RESUME = ("run", "robot", "lidar", "safety", "sim", "task.plugin", "task.goals")


@dataclass(frozen=True, eq=False)
class Scene:
    scenario: Scenario
    overrides: dict[str, Any]
    policy: PolicyFile | None = None
    world_is_saved: bool = False  # take the world from the policy, not from world.file

    @property
    def settings(self) -> Settings:
        return self.scenario.settings

    @cached_property
    def world(self) -> World:
        cell_size_m = self.settings.world.cell_size_m or self._roomy_cell_m
        world = self._load_world(cell_size_m)
        if world.grid is None:
            return world
        if self.settings.task.kind == "grid" and (
            self.settings.task.start or self.settings.task.goal
        ):
            raise InputError(f"{world.name} has its own S and G; remove task.start and task.goal")
        if (world.grid.kinds == grids.WALL).any():
            if cell_size_m < (least_m := 2 * (self.settings.keep_clear_m + STEERING_ROOM_M)):
                raise InputError(
                    f"world.cell_size_m is {cell_size_m:g}, too narrow for the robot to pass "
                    f"between walls; give at least {least_m:.2f}"
                )
        elif self.settings.world.cell_size_m is None:
            # Without walls, only the ring around the grid has to leave the robot room.
            return self._load_world(max(OPEN_CELL_M, round(cell_size_m / 3, 2)))
        return world

    @cached_property
    def grid(self) -> grids.Grid:
        """The cells of a grid task."""
        settings = self.settings
        return self.world.grid or grids.cut_into_cells(
            self.world,
            settings.world.cell_size_m or self._roomy_cell_m,
            settings.keep_clear_m + STEERING_ROOM_M,
            settings.task.start,
            settings.task.goal,
        )

    @cached_property
    def start(self) -> Pose:
        """Where the robot stands at first. On hardware, wherever it stands is taken to be this."""
        if self.settings.task.kind == "grid":
            grid = self.grid
            row, column = divmod(grid.start, grid.kinds.shape[1])
            x_m = grid.left_m + (column + 0.5) * grid.cell_size_m
            return Pose(x_m, grid.top_m - (row + 0.5) * grid.cell_size_m, 0.0)
        if self.settings.task.start:
            return Pose(*self.settings.task.start, 0.0)
        clearance_m = max(self.settings.task.start_clearance_m, self.settings.keep_clear_m)
        return default_start(self.world, clearance_m)

    @property
    def _roomy_cell_m(self) -> float:
        return math.ceil(40 * (self.settings.keep_clear_m + STEERING_ROOM_M) - 1e-9) / 20

    def _load_world(self, cell_size_m: float) -> World:
        if self.policy and self.world_is_saved:
            return world_from_arrays(self.policy.world, str(self.policy.path), cell_size_m)
        return load_world(world_path(self.settings.world.file), cell_size_m)


def open_scene(source: str | None, overrides: Overrides | None = None) -> Scene:
    """The scene of a scenario. Without one it is that of `run.policy`, or else the cliff."""
    overrides = dict(overrides or {})
    if not source and overrides.get("run.policy"):
        return policy_scene(read_policy(str(overrides["run.policy"])), overrides)
    checkpoint = Path(os.path.expanduser(str(overrides.get("run.out"))), FILE_NAME)
    if overrides.get("run.resume") is True and os.path.isfile(checkpoint):
        return _resumed_scene(source, overrides, read_policy(checkpoint, with_state=True))
    scenario = load_scenario(source or DEFAULT_SCENARIO, overrides)
    if not scenario.settings.run.policy:
        return Scene(scenario, overrides)
    return _matching(Scene(scenario, overrides, read_policy(scenario.settings.run.policy)))


def policy_scene(policy: PolicyFile, overrides: Overrides | None = None) -> Scene:
    """The scene in which a policy was learned, with `overrides` on top."""
    overrides = {"run.policy": str(policy.path), **(overrides or {})}
    scenario = _saved(policy, overrides)
    return _matching(Scene(scenario, overrides, policy, "world.file" not in overrides))


def _saved(policy: PolicyFile, overrides: Overrides | None = None) -> Scenario:
    about = policy.about
    return saved_scenario(about["name"], about["settings"], overrides, str(policy.path))


def _resumed_scene(source: str | None, overrides: dict[str, Any], policy: PolicyFile) -> Scene:
    """What was set the first time still holds, unless it is set again."""
    earlier = {k: v for k, v in policy.about["overrides"].items() if k not in overrides}
    latest = {key: value for key, value in overrides.items() if key != "run.policy"}
    overrides = earlier | latest
    if not source or (source == policy.about["name"] and source in shipped_names()):
        scenario = _saved(policy, latest)
    else:
        scenario = load_scenario(source, {**overrides, "run.policy": ""})
    before, now = dotted(_saved(policy).saved()), dotted(scenario.saved())
    for key in [*before, *now]:
        fixed = key == "run.seed" or not key.startswith(_MAY_CHANGE_ON_RESUME)
        if fixed and before.get(key) != now.get(key):
            raise InputError(
                f"{policy.path} cannot be resumed: {key} was {before.get(key)}, and is now "
                f"{now.get(key)}; to go on with other settings, start a new run with run.policy"
            )
    return Scene(scenario, overrides, policy, world_is_saved=True)


def _matching(scene: Scene) -> Scene:
    """Refuse a policy whose weights mean something else than they would in this scene."""
    assert scene.policy is not None
    learned = Scene(_saved(scene.policy), {}, scene.policy, world_is_saved=True)
    before, now = _meaning(learned), _meaning(scene)
    for key in [*before, *now]:
        if before.get(key) != now.get(key):
            raise InputError(
                f"{scene.policy.path} was made for {key} = {before.get(key, 'none')}, not "
                f"{now.get(key, 'none')}; use the scenario.yaml beside it, or train a new policy"
            )
    return scene


def _meaning(scene: Scene) -> dict[str, Any]:
    settings = scene.settings
    meaning: dict[str, Any] = {"task.kind": settings.task.kind}
    if settings.task.kind == "grid":
        grid = scene.grid
        goals = np.flatnonzero(grid.kinds == grids.GOAL).tolist()
        return meaning | {"the grid's rows and columns": grid.kinds.shape, "goal cells": goals}
    plain = settings.plain()
    meaning |= {"task.environment": settings.task.environment, "actions": plain["actions"]}
    return meaning | dotted(plain["features"], "features.") | {"tilings": settings.tiling_names}
