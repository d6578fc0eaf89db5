"""Greedy episodes, scored on ground truth, beside two baselines."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from td_robot.base import outcomes
from td_robot.base.errors import InputError
from td_robot.base.jit import Floats
from td_robot.control.assembly import episode_step_limit, goal_path_limit_m
from td_robot.control.policy import PolicyFile, read_policy
from td_robot.control.scene import Scene, policy_scene
from td_robot.learning.learner import UNLIMITED, collect_episodes
from td_robot.sensing.reading import Frame
from td_robot.settings.scenario import Overrides
from td_robot.tasks.grid import GridTask, cell_under
from td_robot.training.baselines import go_to_goal
from td_robot.training.drivers import Driver, RobotDriver, new_driver
from td_robot.worlds import grids

Z_95 = 1.959963984540054
SLICE = 1_000_000  # so that Ctrl-C gets through during a very long episode
MAX_EPISODES = 10_000_000
USUAL_STEP_BUDGET = 10**8  # a huge grid gets fewer episodes, since each may last millions of steps


class Episode(NamedTuple):
    steps: int
    total_reward: float
    outcome: int
    travelled_m: float


def evaluation_scene(policy: str | PolicyFile, overrides: Overrides | None = None) -> Scene:
    """The scene in which a policy drives, always from drawn starts to drawn goals."""
    policy = policy if isinstance(policy, PolicyFile) else read_policy(policy)
    fixed = {"run.mode": "drive", "run.teleport": True, "task.goals": "drawn"}
    return policy_scene(policy, {**(overrides or {}), **fixed})


def judged_driver(scene: Scene) -> Driver:
    """A driver on random streams that training never uses, whose contacts are the true ones."""
    driver = new_driver(scene, "evaluation ")
    driver.learner.limits.steps = driver.learner.limits.episodes = UNLIMITED
    if isinstance(driver, RobotDriver) and not isinstance(driver.controller.task, GridTask):
        driver.referee.judges = True
        driver.controller.task.brief.contact_m = 0.0
    driver.begin(set())
    return driver


def episodes_of(driver: Driver, count: int) -> Iterator[Episode]:
    learner = driver.learner
    last = learner.tally.episodes + count
    while learner.tally.episodes < last:
        judge = Judge(driver) if isinstance(driver, RobotDriver) else None
        learner.limits.episodes = learner.tally.episodes + 1 if judge else last
        while not learner.tally.logged:
            driver.advance(SLICE)
        for steps, total_reward, outcome in collect_episodes(learner).tolist():
            outcome, travelled_m = judge.verdict(int(outcome)) if judge else (outcome, math.nan)
            yield Episode(int(steps), total_reward, int(outcome), travelled_m)


class Judge:
    """Made before an episode, to hold what the learner reports afterwards against the truth."""

    def __init__(self, driver: RobotDriver) -> None:
        self._task, self._referee = driver.controller.task, driver.referee
        self._goal = driver.view().get("goal")
        if self._goal and not isinstance(self._task, GridTask):
            self._referee.goal_x_m, self._referee.goal_y_m = self._goal
            self._referee.goal_tolerance_m = self._task.brief.goal_tolerance_m
        self._contacts, self._travelled_m = self._referee.contacts, self._referee.travelled_m

    def verdict(self, claimed: int) -> tuple[int, float]:
        self._referee.goal_tolerance_m = 0.0
        travelled_m = float(self._referee.travelled_m - self._travelled_m)
        if self._referee.contacts > self._contacts:
            return outcomes.COLLISION, travelled_m
        missed = claimed == outcomes.GOAL and not self._is_at_goal()
        return outcomes.MISSED if missed else claimed, travelled_m

    def _is_at_goal(self) -> bool:
        task, x_m, y_m = self._task, self._referee.x_m, self._referee.y_m
        if isinstance(task, GridTask):
            cell = cell_under(task, Frame(x_m=x_m, y_m=y_m))
            return bool(cell >= 0 and task.cells.kinds[cell] == grids.GOAL)
        assert self._goal is not None
        return math.dist(self._goal, (x_m, y_m)) <= task.brief.goal_tolerance_m + 1e-9


def evaluate(scene: Scene, episodes: int | None = None, baselines: bool = True) -> dict[str, Any]:
    """Rates and means with 95% intervals. A wanderer succeeds by lasting without contact."""
    settings = scene.settings
    if episodes is None:
        affordable = max(USUAL_STEP_BUDGET // (episode_step_limit(scene) or 1), 5)
        episodes = min(1_000 if settings.uses_lidar else 100, affordable)
    if not 1 <= episodes <= MAX_EPISODES:
        raise InputError(f"--episodes is {episodes}; expected a number from 1 to {MAX_EPISODES:,}")
    driver = judged_driver(scene)
    result = _score(scene, driver, episodes)
    if not settings.uses_lidar:
        from td_robot.training.optimality import gap_to_optimum

        result |= gap_to_optimum(scene, driver)
    if limit_m := goal_path_limit_m(scene):
        result["max_goal_path_m"] = limit_m
    if baselines:
        random = judged_driver(scene)
        random.learner.agent.q[:] = 0.0  # ties break at random
        result["baselines"] = {"random": _score(scene, random, episodes)}
        if settings.task.kind != "gym":
            straight = judged_driver(go_to_goal(scene))
            result["baselines"]["go_to_goal"] = _score(scene, straight, episodes)
    return result


def score_policy(scene: Scene, episodes: int) -> dict[str, Any]:
    """The rates and means of `evaluate` alone, for callers with many policies to score."""
    return _score(scene, judged_driver(scene), episodes)


def wilson_interval(hits: int, trials: int) -> list[float]:
    share, weight = hits / trials, Z_95**2 / trials
    half = Z_95 * math.sqrt(share * (1 - share) / trials + weight / (4 * trials))
    return [abs(round((share + weight / 2 + way * half) / (1 + weight), 12)) for way in (-1, 1)]


def mean_interval(values: Floats) -> list[float]:
    half = Z_95 * float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else 0.0
    return [float(values.mean()) - half, float(values.mean()) + half]


def _score(scene: Scene, driver: Driver, count: int) -> dict[str, Any]:
    steps, returns, ends, travelled_m = np.array(list(episodes_of(driver, count))).T
    wanted = outcomes.TIMEOUT if scene.settings.task.kind == "wander" else outcomes.GOAL
    successes, collisions = int((ends == wanted).sum()), int((ends == outcomes.COLLISION).sum())
    score = {
        "episodes": count,
        "success_rate": successes / count,
        "success_interval": wilson_interval(successes, count),
        "collision_rate": collisions / count,
        "collision_interval": wilson_interval(collisions, count),
        "timeout_rate": float(np.mean(ends == outcomes.TIMEOUT)),
        "mean_return": float(returns.mean()),
        "return_interval": mean_interval(returns),
        "mean_steps": float(steps.mean()),
    }
    if isinstance(driver, RobotDriver):
        score["mean_distance_m"] = float(travelled_m.mean())
        score["blocked_share"] = float(driver.referee.blocked / driver.referee.ticks)
    return score
