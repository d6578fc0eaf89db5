"""A saved policy, for programs that bring their own sensors and motors."""

from __future__ import annotations

import math
import os
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from td_robot.api.agent import checked_state
from td_robot.api.runs import Location, Settings, plain_settings
from td_robot.base import outcomes
from td_robot.base.errors import InputError
from td_robot.base.jit import Floats
from td_robot.base.planar import quaternion
from td_robot.control.assembly import new_controller, profile_mount
from td_robot.control.policy import read_policy
from td_robot.control.scene import Scene, policy_scene
from td_robot.control.setting_off import centre_fence, configure
from td_robot.control.tick import resident_tick
from td_robot.learning.learner import OUTCOME
from td_robot.safety import reasons
from td_robot.sensing.reading import ScanLayout, set_layout, set_odometry
from td_robot.tasks.lidar import LidarTask, give_goal


class Scan(NamedTuple):
    """The fields of a `LaserScan`. The robot profile says where the lidar is mounted."""

    ranges_m: ArrayLike
    angle_min_rad: float
    angle_increment_rad: float
    range_min_m: float
    range_max_m: float


class Command(NamedTuple):
    linear_m_s: float
    angular_rad_s: float
    reason: str  # "clear", or why the safety filter slowed or stopped the robot
    outcome: str  # "running", or "goal", "collision" or "timeout" as an episode ends


class Policy:
    """`act` serves grids and Gymnasium tasks, and `drive` the lidar tasks. Neither learns."""

    def __init__(self, scene: Scene) -> None:
        assert scene.policy is not None
        self._scene = scene
        self.q: Floats = scene.policy.q
        self.period_s = scene.settings.period_s

    def act(self, state: int) -> int:
        """The best action in a state. On a grid, 0 to 3 are up, right, down and left."""
        if self._scene.settings.uses_lidar:
            raise InputError("this policy steers by lidar; call drive with a scan and a pose")
        return int(self.q[checked_state(state, len(self.q))].argmax())

    def drive(
        self,
        scan: Scan,
        pose: tuple[float, float, float],
        goal: tuple[float, float] | None = None,
        velocity: tuple[float, float] | None = None,
    ) -> Command:
        """One tick, through the safety filter. Call it every `period_s` with fresh readings.

        `pose` is x, y and yaw, in the frame of `goal`. `velocity` is the measured linear and
        angular speed, by default the last command. The geofence is around the first pose.
        """
        return self._pilot.drive(scan, pose, goal, velocity)

    def reset(self) -> None:
        """Forget the drive so far, after a pause or when the robot has been moved."""
        self.__dict__.pop("_pilot", None)

    @cached_property
    def _pilot(self) -> _Pilot:
        if not self._scene.settings.uses_lidar:
            raise InputError("this policy is a table of states; call act with a state")
        return _Pilot(self._scene)


def load_policy(source: Location, settings: Settings | None = None) -> Policy:
    """From a `policy.npz` or a run folder. `settings` may change the robot, lidar and safety."""
    overrides = plain_settings(settings, mode="drive") | {"task.goals": "topic"}
    return Policy(policy_scene(read_policy(os.fspath(source)), overrides))


class _Pilot:
    def __init__(self, scene: Scene) -> None:
        self._controller = controller = new_controller(scene, real_time=True)
        configure(controller, scene, simulated=False)
        assert isinstance(controller.task, LidarTask)
        self._task, self._mount = controller.task, profile_mount(scene.settings)
        self._wanders = scene.settings.task.kind == "wander"
        self._tick, self._period_ns = resident_tick(controller), scene.settings.period_ns
        self._layout: ScanLayout | None = None
        self._goal: tuple[float, float] | None = None
        self._command = Command(0.0, 0.0, "clear", "running")
        self._is_fenced = self._is_lost = False

    def drive(
        self,
        scan: Scan,
        pose: tuple[float, float, float],
        goal: tuple[float, float] | None,
        velocity: tuple[float, float] | None,
    ) -> Command:
        if (goal is None) != self._wanders or (goal is not None and not math.isfinite(sum(goal))):
            wanted = "no goal, since it wanders" if self._wanders else "a finite goal (x, y)"
            raise InputError(f"the goal is {goal}; this policy takes {wanted}")
        if self._is_lost:
            return self._command
        self._take(scan)
        x_m, y_m, yaw_rad = pose
        if not self._is_fenced and math.isfinite(x_m + y_m):
            centre_fence(self._controller, x_m, y_m)
            self._is_fenced = True
        turn = quaternion(float(yaw_rad)) if math.isfinite(yaw_rad) else (math.nan, math.nan)
        reading, _, learner, (_, verdict, _) = self._controller
        linear_m_s, angular_rad_s = self._command[:2] if velocity is None else velocity
        reading.motion.stamp_ns += self._period_ns
        position, speeds = (float(x_m), float(y_m)), (float(linear_m_s), float(angular_rad_s))
        set_odometry(reading, reading.motion.stamp_ns, position, (0.0, 0.0, *turn), speeds)
        if goal is not None and (tuple(goal) != self._goal or self._command.outcome == "timeout"):
            self._goal = goal[0], goal[1]
            give_goal(self._task, *self._goal)
        learner.tally.logged = 0
        self._tick.resume()
        linear_m_s, angular_rad_s, reason = (
            verdict.linear_m_s,
            verdict.angular_rad_s,
            verdict.reason,
        )
        outcome = int(learner.log[0, OUTCOME]) if learner.tally.logged else outcomes.RUNNING
        if self._command.outcome == "goal" and not self._task.errand.has_goal:
            outcome = outcomes.GOAL
        self._is_lost = reason == reasons.ODOMETRY_JUMP
        self._command = Command(
            float(linear_m_s), float(angular_rad_s), reasons.NAMES[reason], outcomes.NAMES[outcome]
        )
        return self._command

    def _take(self, scan: Scan) -> None:
        ranges, reading = np.asarray(scan.ranges_m, np.float64), self._controller.reading
        if ranges.ndim != 1:
            raise InputError(f"the ranges have the shape {ranges.shape}; give one for each beam")
        if (layout := ScanLayout(len(ranges), *scan[1:])) != self._layout:
            set_layout(reading, layout, self._mount)
            self._layout, self._beams = layout, int(reading.lidar.beams)
        reading.ranges[: self._beams] = ranges[: self._beams]
