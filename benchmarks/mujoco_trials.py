"""The unchanged learner and guard nodes drive the MuJoCo robot, and its true pose is the judge.

To the nodes it is hardware: they run in real time, with a geofence and without teleporting.
"""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from live_nodes import Diagnostics
from mujoco_bridge import Bridge
from mujoco_robot import Burger, Pose, Room
from std_msgs.msg import String

from td_robot.nodes.testing import Ros

STAGE_2 = Room(2.35, [(x, y, 0.15) for x in (-1, 1) for y in (-1, 1)])
GOALS_WITHIN_M, GOAL_CLEARANCE_M, LEAST_TRIP_M = 2.1, 0.3, 0.5
REACHED_WITHIN_M, MAX_STEPS, STOPPING_STEPS = 0.2, 300, 5

CLIFF_ROOM, CLIFF_START = Room(2.5), Pose(-1.4, -0.9, 0.3)
CELL_M, GOAL_COLUMN, HOME_WITHIN_M = 0.3, 11, 0.05
CLIFF_EPSILON, MAX_SCANS_PER_EPISODE = 0.3, 10_000

LOCALISED = {"robot.pose_frame": "map"}


class Trial:
    """A robot behind a guard, and a learner that has heard enough from it to drive."""

    def __init__(self, ros: Ros, robot: Burger, settings: Mapping[str, Any]) -> None:
        self.robot, self.bridge, self._ros = robot, Bridge(ros.node, robot), ros
        self.reasons = Diagnostics(ros).reasons
        self.episodes = ros.listen(String, "learner/episodes")
        ros.start("guard")
        ros.start("learner", None, settings, remaps={"cmd_vel": "cmd_vel_raw"})
        ros.wait_for(self.bridge.is_heard)
        ros.wait_for(lambda: self.reasons["not_started"])
        ros.call("learner/start")
        ros.wait_for(self._is_ready)
        self.reasons.clear()

    def step(self) -> Pose:
        self.bridge.advance()
        self.bridge.publish_scan()
        self._ros.wait_for(self.bridge.is_answered)
        return self.robot.truth

    def _is_ready(self) -> bool:
        self.bridge.advance()
        self.bridge.publish_scan()
        self._ros.spin(0.05)
        return bool(self.reasons["no_goal"] or any(self.bridge.command))


@dataclass
class Goals:
    robot: Burger
    reasons: Counter[str]
    steps: list[int] = field(default_factory=list)  # of each goal that was reached
    missed_by_m: list[float] = field(default_factory=list)


def reach_goals(
    ros: Ros, policy: str, count: int, settings: Mapping[str, Any] | None = None
) -> Goals:
    """One goal after another in stage 2, each from wherever the last one left the robot."""
    random = np.random.default_rng(0)
    robot = Burger(STAGE_2, Pose(0.0, 0.0, random.uniform(-math.pi, math.pi)), seed=0)
    trial = Trial(ros, robot, {"run.policy": policy, **(settings or {})})
    result = Goals(robot, trial.reasons)
    for _ in range(count):
        goal = _draw_goal(random, robot.truth)
        trial.bridge.send_goal(*goal)
        for step in range(1, MAX_STEPS + 1):
            if (away_m := math.dist(trial.step()[:2], goal)) <= REACHED_WITHIN_M:
                result.steps.append(step)
                break
        else:
            result.missed_by_m.append(away_m)
        for _ in range(STOPPING_STEPS):
            trial.step()
    return result


def _draw_goal(random: np.random.Generator, robot: Pose) -> list[float]:
    while True:
        goal = random.uniform(-GOALS_WITHIN_M, GOALS_WITHIN_M, 2).tolist()
        is_clear = STAGE_2.clearance_m(*goal) >= GOAL_CLEARANCE_M
        if is_clear and math.dist(goal, robot[:2]) >= LEAST_TRIP_M:
            return goal


@dataclass
class CliffWalks:
    robot: Burger
    falls: list[int] = field(default_factory=list)  # in each episode, by the true pose
    reported_falls: list[int] = field(default_factory=list)  # by the learner's returns


def walk_cliff(
    ros: Ros, policy: str, episodes: int, settings: Mapping[str, Any] | None = None
) -> CliffWalks:
    """Go on learning on a cliff taped out on the floor, for longer if need be to see a fall.

    A fall counts, and an episode ends, only once the robot is back on the start.
    """
    exploring = {"run.policy": policy, "run.mode": "learn", "exploration.epsilon": CLIFF_EPSILON}
    robot = Burger(CLIFF_ROOM, CLIFF_START, seed=0)
    trial = Trial(ros, robot, {**exploring, **LOCALISED, **(settings or {})})
    result, falls, homeward_from = CliffWalks(robot), 0, ""
    for _ in range(episodes * MAX_SCANS_PER_EPISODE):
        x_m, y_m, _ = CLIFF_START.inverse().then(trial.step())
        column, row = round(x_m / CELL_M), round(y_m / CELL_M)
        if not homeward_from and row == 0 and column > 0:
            homeward_from = "goal" if column == GOAL_COLUMN else "cliff"
        elif homeward_from and math.hypot(x_m, y_m) <= HOME_WITHIN_M:
            if homeward_from == "goal":
                result.falls.append(falls)
            falls, homeward_from = falls + 1 if homeward_from == "cliff" else 0, ""
        if len(result.falls) >= episodes and any(result.falls):
            break
    result.reported_falls = [_falls_in(json.loads(message.data)) for message in trial.episodes]
    return result


def _falls_in(episode: dict[str, Any]) -> int:
    """The last step earns 0, a fall -100, and any other step -1."""
    return round((-episode["return"] - (episode["steps"] - 1)) / 99)
