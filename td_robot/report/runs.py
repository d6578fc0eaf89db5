"""All that is known about one saved run: its policy, its history, and fresh rollouts."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from td_robot.base import outcomes
from td_robot.base.jit import Floats, Ints
from td_robot.control.assembly import tiling_rows
from td_robot.control.policy import PolicyFile
from td_robot.control.run_folder import EPISODES
from td_robot.control.scene import Scene
from td_robot.report.history import History, read_history
from td_robot.report.raster import Raster, raster_of
from td_robot.settings.schema import Settings
from td_robot.training.evaluation import evaluation_scene
from td_robot.training.rollouts import Rollouts, roll_out

_NOT_DRIVEN = Rollouts([], np.zeros(0, np.int64), np.zeros((0, 2)))


@dataclass(frozen=True, eq=False)
class Run:
    """Each part is worked out when it is first needed."""

    policy: PolicyFile
    plugin: str = ""  # a policy never brings its own, since that would run code

    @property
    def folder(self) -> Path:
        return self.policy.path.absolute().parent

    @cached_property
    def scene(self) -> Scene:
        return evaluation_scene(self.policy, {"task.plugin": self.plugin} if self.plugin else {})

    @property
    def settings(self) -> Settings:
        return self.scene.settings

    @cached_property
    def history(self) -> History:
        return read_history(self.folder / EPISODES)

    @cached_property
    def raster(self) -> Raster:
        return raster_of(self.scene.world)

    @property
    def lacks_plugin(self) -> bool:
        settings = self.settings
        needed = settings.reward.function or any(f.function for f in settings.features.values())
        return bool(needed and not self.plugin)

    @cached_property
    def _rollouts(self) -> tuple[Rollouts, Rollouts]:
        if self.settings.task.kind == "gym" or self.lacks_plugin:
            return _NOT_DRIVEN, _NOT_DRIVEN
        return roll_out(self.scene)

    @property
    def greedy(self) -> Rollouts:
        return self._rollouts[0]

    @property
    def exploring(self) -> Rollouts:
        return self._rollouts[1]

    @property
    def success(self) -> int:
        """The outcome that counts as one. A wanderer succeeds by lasting without contact."""
        return outcomes.TIMEOUT if self.settings.task.kind == "wander" else outcomes.GOAL

    def score(self) -> dict[str, Any]:
        """How the greedy episodes ended, or nothing if there were none."""
        if not len(ends := self.greedy.ends):
            return {}
        return {
            "episodes": len(ends),
            "success_rate": float(np.mean(ends == self.success)),
            "collision_rate": float(np.mean(ends == outcomes.COLLISION)),
        }

    def action_values(self, features: Ints) -> Floats:
        """Decision x action, for rows of active features."""
        return self.policy.q[features].sum(axis=1)

    @cached_property
    def tilings(self) -> list[tuple[list[str], int, Ints]]:
        """For each: its features' names, its first row, and visits with an axis per feature."""
        settings, visits = self.settings, self.policy.visits.sum(axis=1)
        tilings, first = [], 0
        for names, rows in zip(settings.tiling_names, tiling_rows(settings), strict=True):
            shape = [len(settings.edges(name)) + 1 for name in names]
            tilings.append((names, first, visits[first : first + rows].reshape(shape)))
            first += rows
        return tilings

    def bin_visits(self, name: str) -> Ints:
        """How often training met each bin of a lidar task's feature."""
        names, _, visits = next(tiling for tiling in self.tilings if name in tiling[0])
        return visits.sum(axis=tuple(axis for axis, other in enumerate(names) if other != name))

    def bins(self, name: str, features: Ints) -> Ints:
        """The bin of one feature, for rows of active features."""
        column = next(index for index, tiling in enumerate(self.tilings) if name in tiling[0])
        names, first, visits = self.tilings[column]
        return np.unravel_index(features[:, column] - first, visits.shape)[names.index(name)]


def joined(field: str, *batches: Rollouts) -> Any:
    """One field of all the batches' traces, with a row for each decision."""
    traces = [trace for batch in batches for trace in batch.traces]
    return np.concatenate([getattr(trace, field)[: len(trace.actions)] for trace in traces])
