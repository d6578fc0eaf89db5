"""The work of one worker: train and score some seeds of a combination, all in memory."""

from __future__ import annotations

import dataclasses
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from td_robot.base.errors import RunError
from td_robot.base.jit import Floats
from td_robot.control.policy import Arrays, PolicyFile
from td_robot.control.scene import Scene
from td_robot.learning.learner import RETURN, STEPS, Learner, collect_episodes, is_finished
from td_robot.training.drivers import new_driver
from td_robot.training.evaluation import SLICE, score_policy
from td_robot.training.sweeps.plan import Combination
from td_robot.worlds.loading import world_from_arrays
from td_robot.worlds.world import World

CURVE_POINTS = 20
SCORES = ("mean_return", "success_rate", "collision_rate", "mean_steps")
MEASURES = (*SCORES, "online_return", "steps", "episodes")

# `combination` and `seed`, which count from 0, then `error`, or else `curve` and the measures.
Result = dict[str, Any]


class Batch(NamedTuple):
    number: int  # the combination's
    combination: Combination
    seeds: list[int]
    episodes: int

    def failed(self, why: str) -> list[Result]:
        return [{"combination": self.number, "seed": seed, "error": why} for seed in self.seeds]


@dataclasses.dataclass(frozen=True, eq=False)
class _PackedScene(Scene):
    arrays: Arrays = dataclasses.field(default_factory=dict)

    def _load_world(self, cell_size_m: float) -> World:
        return world_from_arrays(self.arrays, self.settings.world.file, cell_size_m)


def run_batch(batch: Batch) -> list[Result]:
    combination, results = batch.combination, []
    scene: Scene = _PackedScene(
        combination.scenario, {}, combination.policy, False, combination.world
    )
    first_seed = scene.settings.run.seed
    with tempfile.TemporaryDirectory(prefix="td_robot-") as folder:
        if combination.plugin:
            plugin = Path(folder, "plugin.py")
            plugin.write_text(combination.plugin, encoding="utf-8")
            scene = _changed(scene, "task", plugin=str(plugin))
        for seed in batch.seeds:
            try:
                scene = _changed(scene, "run", seed=first_seed + seed)
                result = _run(scene, batch.episodes)
            except Exception as error:  # whatever it was, the other runs go on
                result = {"error": str(error) if isinstance(error, RunError) else repr(error)}
            results.append({"combination": batch.number, "seed": seed, **result})
    return results


def _run(scene: Scene, episodes: int) -> Result:
    driver = new_driver(scene)
    driver.begin(set())
    learner, totals = driver.learner, np.zeros((2, CURVE_POINTS))
    ended_at = 0.0
    while not is_finished(learner):
        driver.advance(SLICE)
        if learner.agent.memory.diverged:
            raise RunError(f"the values diverged at step {learner.tally.steps:,}")
        ended_at = _add_episodes(learner, ended_at, totals)
    counts, sums = totals
    learned = PolicyFile(Path("sweep"), {}, learner.agent.q, learner.agent.visits, {}, {})
    driving = _changed(scene, "run", learned, mode="drive", teleport=True)
    score = score_policy(driving, episodes)
    return {name: score[name] for name in SCORES} | {
        "online_return": float(sums.sum() / counts.sum()) if counts.any() else None,
        "steps": int(learner.tally.steps),
        "episodes": int(learner.tally.episodes),
        "curve": [total / count if count else None for count, total in totals.T.tolist()],
    }


def _add_episodes(learner: Learner, ended_at: float, totals: Floats) -> float:
    """Count new episodes and their returns by the part of the run that each ended in."""
    rows, limits = collect_episodes(learner), learner.limits
    by_steps = limits.steps < limits.episodes
    ends = ended_at + (rows[:, STEPS] if by_steps else np.ones(len(rows))).cumsum()
    parts = ((ends - 1) * CURVE_POINTS // min(limits.steps, limits.episodes)).astype(np.int64)
    totals[0] += np.bincount(parts, minlength=CURVE_POINTS)
    totals[1] += np.bincount(parts, rows[:, RETURN], CURVE_POINTS)
    return float(ends[-1]) if len(ends) else ended_at


def _changed(scene: Scene, section: str, policy: PolicyFile | None = None, **values: Any) -> Scene:
    """A scene with settings that need no new check, and with the world that is already loaded."""
    part = getattr(scene.settings, section).copy(update=values)
    scenario = dataclasses.replace(
        scene.scenario, settings=scene.settings.copy(update={section: part})
    )
    changed = dataclasses.replace(scene, scenario=scenario, policy=policy or scene.policy)
    vars(changed).update(vars(scene) | vars(changed))
    return changed
