"""Our scenarios as Gymnasium environments: the tick's own stages, with your agent in between."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar

import gymnasium
from gymnasium import spaces

from td_robot.base import outcomes
from td_robot.base.errors import InputError
from td_robot.base.jit import Floats, Ints, kernel
from td_robot.base.resident import Resident, pinned
from td_robot.base.streams import new_stream
from td_robot.control.assembly import episode_step_limit, scene_cells
from td_robot.control.scene import Scene
from td_robot.settings.scenario import Overrides
from td_robot.tasks.cells import MOVES, Cells, aim, enter
from td_robot.training.trainer import training_scene

RESTART = -1  # in place of an action

Answer = tuple[Any, float, int]  # an observation, a reward and an outcome


class Environment(gymnasium.Env[Any, Any]):
    """Episodes, seeds and time limits. A subclass supplies `_seed` and `_answer`."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": []}  # type: ignore[misc]

    def __init__(self, scene: Scene, actions: int) -> None:
        self.action_space = spaces.Discrete(actions)
        self._actions, self._limit = actions, episode_step_limit(scene) or 0
        self._steps_left = 0
        self._is_seeded = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or not self._is_seeded:
            self._seed(int(self.np_random.integers(2**63)) if seed is None else seed)
        self._steps_left, self._is_seeded = self._limit, True
        return self._answer(RESTART)[0], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._steps_left:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset")
        if not 0 <= action < self._actions or action != int(action):
            raise InputError(f"the action is {action}; expected one from 0 to {self._actions - 1}")
        observation, reward, outcome = self._answer(int(action))
        self._steps_left = 0 if outcome else self._steps_left - 1
        if self._steps_left:
            return observation, reward, False, False, {}
        name = outcomes.NAMES[outcome or outcomes.TIMEOUT]
        info = {"outcome": name, "is_success": outcome == outcomes.GOAL}
        return observation, reward, bool(outcome), not outcome, info

    def _seed(self, seed: int) -> None:
        """Draw from now on as a run with this `run.seed` would."""
        raise NotImplementedError

    def _answer(self, action: int) -> Answer:
        raise NotImplementedError


class GridEnvironment(Environment):
    """The observation is the cell, and the actions are up, right, down and left."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, len(MOVES))
        self.observation_space = spaces.Discrete(scene.grid.kinds.size)
        self._cells = scene_cells(scene, new_stream(0, "task"))
        self._walk = Resident(_moves, self._cells, 1)

    def _seed(self, seed: int) -> None:
        self._cells.stream[:] = new_stream(seed, "task")

    def _answer(self, action: int) -> Answer:
        self._walk.inputs[0] = action
        cell, reward, outcome = self._walk.resume()
        return int(cell), float(reward), outcome


@kernel
def _moves(pin: Ints, copy: Cells, inputs: Floats) -> Iterator[Answer]:
    while True:
        cells, action = pinned(pin, copy), int(inputs[0])
        reward, outcome = 0.0, outcomes.RUNNING
        aim(cells, action)
        if action != RESTART:
            reward, outcome = enter(cells, cells.walk.target)
        yield cells.walk.cell, reward, outcome


def make_environment(
    scenario: str, settings: Overrides | None = None, render_mode: None = None
) -> Environment:
    """The environment of a shipped scenario or a YAML file, with dotted `settings` on top."""
    scene = training_scene(scenario, settings)
    if scene.settings.task.kind == "gym":
        raise InputError(f"{scenario} is Gymnasium's own; make it with gymnasium.make")
    if scene.settings.task.kind == "grid":
        return GridEnvironment(scene)
    from td_robot.training.lidar_environment import LidarEnvironment

    return LidarEnvironment(scene)
